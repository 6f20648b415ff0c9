"""How fast the approval of a large diff opens and scrolls, in a real pseudo-terminal."""

import statistics
import threading
import time
from itertools import chain

from benchmarks.long_chat import read_for
from benchmarks.sandbox import sandbox
from tests.support.model import ScriptedModel, call, says
from tests.support.terminal import DOWN, ENTER, PAGE_DOWN, Terminal

LINES = 10_000
RUNS = 5
CASES = {"Every 50th line": 50, "Every 10th line": 10, "Every line": 1}


def source(changed_every: int = 0) -> str:
    return "".join(
        f'value_{n} = {"new" if changed_every and n % changed_every == 0 else "old"}({n}, "x")\n'
        for n in range(LINES)
    )


def delay(terminal: Terminal, key: str) -> float:
    """Until the rows are repainted."""
    pressed = time.monotonic()
    terminal.press(key)
    read_for(terminal, 5, until=b"value_")
    took = time.monotonic() - pressed
    read_for(terminal, 0.1)
    return took * 1000


def measure(changed_every: int) -> tuple[float, list[float], list[float]]:
    model, release = ScriptedModel(), threading.Event()
    model.script(says(release, call("write_file", path="big.py", content=source(changed_every))))
    with sandbox(model.url, "scripted", 1_000_000) as (project, env):
        (project / "big.py").write_text(source())
        terminal = Terminal(project, "--trust", size=(120, 40), env=env)
        try:
            terminal.see("· Local")
            terminal.press("go", ENTER)
            read_for(terminal, 2)  # an approval waits for a pause in typing
            sent = time.monotonic()
            release.set()
            read_for(terminal, 30, until=b"value_")
            opened = (time.monotonic() - sent) * 1000
            read_for(terminal, 1)
            lines, pages = ([delay(terminal, key) for _ in range(10)] for key in (DOWN, PAGE_DOWN))
        finally:
            terminal.close()
            model.stop()
    return opened, lines, pages


if __name__ == "__main__":
    print("| Changed | Opens, ms | Scrolls a line, ms | A page, ms |")
    print("|---|---|---|---|")
    for name, every in CASES.items():
        opened, lines, pages = zip(*(measure(every) for _ in range(RUNS)), strict=True)
        medians = (statistics.median(part) for part in (opened, chain(*lines), chain(*pages)))
        print(f"| {name} | {' | '.join(f'{value:.0f}' for value in medians)} |", flush=True)
