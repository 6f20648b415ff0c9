"""How fast a long list of findings opens and scrolls, in a real pseudo-terminal."""

import re
import statistics
from itertools import chain
from pathlib import Path

from benchmarks.sandbox import sandbox
from benchmarks.timed_terminal import TimedTerminal
from bob_tui.core.findings.store import FindingStore, Reported
from bob_tui.core.reviews import SEVERITIES
from bob_tui.core.settings.folders import Folders
from tests.support.model import ScriptedModel
from tests.support.terminal import DOWN, PAGE_DOWN

SIZES = (1_000, 5_000)
RUNS = 3
REVIEWERS = ("Architecture", "Code Quality", "Security")
A_FILE, FILE_LINES = 5, 300
REPEAT_SECONDS = 1 / 30
PRESSES, CLOSINGS = 100, 3
F5 = "\x1b[15~"
OPEN_CARD = re.compile(r"Step [\d.]+:")  # only the chosen card shows its suggestion
CLOSED = "Marked as fixed"


def save_findings(home: Path, project: Path, findings: int) -> None:
    store = FindingStore(Folders(home, home, home).findings_file(project))
    with store.together():
        store.note_branch("", is_own=True, base="", head="")
        for number in range(findings // A_FILE):
            path = f"module_{number}.py"
            text = "".join(f'value_{n} = load({number}, "part {n}")\n' for n in range(FILE_LINES))
            (project / path).write_text(text)
            found = [
                Reported(
                    SEVERITIES[nth % 3],
                    line,
                    f"value_{line - 1} of module {number} is loaded on import",
                    "The call reads from the disk whenever the module is imported. " * 3,
                    f"Step {number}.{nth}: load it on first use.",
                )
                for nth, line in enumerate(range(20, FILE_LINES, FILE_LINES // A_FILE))
            ]
            store.settle("", REVIEWERS[number % 3], path, text, [range(1, FILE_LINES + 1)], found)
    store.close()


def delay(terminal: TimedTerminal, key: str) -> float:
    """Until another card is open. The next key comes as a held one would."""
    before = OPEN_CARD.findall(terminal.text)
    took = terminal.delay(key, lambda: OPEN_CARD.findall(terminal.text) not in ([], before))
    terminal.pause(max(REPEAT_SECONDS - took, 0.005))
    return took * 1000


def closing_delay(terminal: TimedTerminal) -> float:
    """It includes saving the finding and TASKS.md."""
    delay(terminal, DOWN)
    terminal.see_no(CLOSED)
    terminal.pause(1)
    return terminal.delay("m", lambda: CLOSED in terminal.text) * 1000


def measure(findings: int) -> tuple[float, list[float], list[float], list[float]]:
    model = ScriptedModel()
    with sandbox(model.url, "scripted", 100_000) as (project, env):
        save_findings(Path(env["BOB_HOME"]), project, findings)
        terminal = TimedTerminal(project, env)
        try:
            terminal.see("· Local", "Findings")
            terminal.pause(3)
            opened = delay(terminal, F5)
            terminal.pause(1)
            cards = [delay(terminal, DOWN) for _ in range(PRESSES)]
            pages = [delay(terminal, PAGE_DOWN) for _ in range(PRESSES // 2)]
            closed = [closing_delay(terminal) for _ in range(CLOSINGS)]
        finally:
            terminal.close()
            model.stop()
    return opened, cards, pages, closed


def spread(runs: tuple[list[float], ...]) -> str:
    delays = list(chain(*runs))
    return f"{statistics.median(delays):.0f} / {max(delays):.0f}"


if __name__ == "__main__":
    print("| Cards | Opens, ms | Next card, ms: median / worst | Next page | Mark as fixed |")
    print("|---|---|---|---|---|")
    for size in SIZES:
        opened, *delays = zip(*(measure(size) for _ in range(RUNS)), strict=True)
        figures = " | ".join((f"{statistics.median(opened):.0f}", *map(spread, delays)))
        print(f"| {size:,} | {figures} |", flush=True)
