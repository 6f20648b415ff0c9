"""How soon the `@` picker answers a key among 100,000 files, in a real pseudo-terminal.

A letter is timed to the last byte that it causes, which covers its echo and the new list. The `@`
is timed to the list.
"""

import os
import random
import select
import statistics
import time
from pathlib import Path

from benchmarks.long_chat import read_for
from benchmarks.sandbox import sandbox
from tests.support.model import ScriptedModel
from tests.support.terminal import Terminal, ctrl

FILES = 100_000
QUIET_SECONDS = 0.2
WORDS = (
    *("account", "billing", "cache", "client", "config", "export", "gateway", "handler", "index"),
    *("invoice", "layout", "metrics", "model", "order", "parser", "queue", "report", "router"),
    *("schema", "search", "session", "storage", "stream", "user", "view", "widget", "worker"),
)
TYPED = {
    "A name": ("invoice_parser", "worker_cache.py"),
    "A path": ("billing/order/view", "storage/user/"),
    "Scattered letters": ("blgordprsr", "wdgtstrmxprt"),
    "No match": ("zzzzzz", "sessionzzzz"),
}


def make_files(project: Path) -> None:
    choose = random.Random(0)
    for number in range(FILES // 20):
        folder = project.joinpath(*choose.choices(WORDS, k=choose.randint(2, 5)), f"part{number}")
        folder.mkdir(parents=True)
        for first in choose.sample(WORDS, 20):
            (folder / f"{first}_{choose.choice(WORDS)}.py").touch()
    (project / ".gitignore").write_text("*.pyc\n__pycache__/\n/build\n")


def delays(terminal: Terminal, keys: str) -> list[float]:
    found = []
    for key in keys:
        pressed = answered = time.monotonic()
        terminal.press(key)
        while select.select([terminal.fd], [], [], QUIET_SECONDS if answered > pressed else 5)[0]:
            os.read(terminal.fd, 1 << 16)
            answered = time.monotonic()
        assert answered > pressed, f"{key} had no answer"
        found.append((answered - pressed) * 1000)
    return found


def open_picker(terminal: Terminal) -> float:
    pressed = time.monotonic()
    terminal.press("@")
    read_for(terminal, 30, until=b"account/")
    return (time.monotonic() - pressed) * 1000


def row(name: str, times: list[float]) -> str:
    return f"| {name} | {len(times)} | {statistics.median(times):.0f} | {max(times):.0f} |"


def measure(terminal: Terminal) -> None:
    read_for(terminal, 30, until=b"Local")
    read_for(terminal, 1)
    print(f"The first list took {open_picker(terminal) / 1000:.1f} s.\n")
    print("| Typed | Keys | Median, ms | Slowest, ms |\n|---|---|---|---|")
    opening = []
    for name, texts in TYPED.items():
        times = []
        for text in texts:
            terminal.press(ctrl("u"))
            read_for(terminal, 2)
            opening.append(open_picker(terminal))  # the next keys meet the files being relisted
            read_for(terminal, QUIET_SECONDS)
            times += delays(terminal, text)
        print(row(name, times), flush=True)
    print(row("The `@` itself", opening))


if __name__ == "__main__":
    model = ScriptedModel()
    with sandbox(model.url, "scripted", 100_000) as (project, env):
        make_files(project)
        terminal = Terminal(project, "--trust", size=(120, 40), env=env)
        try:
            measure(terminal)
        finally:
            terminal.close()
            model.stop()
