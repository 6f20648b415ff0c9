"""How long BOB takes to come up, in turns with a bare Textual app that has one text area."""

import os
import select
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.sandbox import sandbox
from benchmarks.timed_terminal import LIMIT_SECONDS, SIZE

RUNS = 15
BARE = """
from textual.app import App
from textual.widgets import TextArea

class Bare(App):
    def compose(self):
        yield TextArea(placeholder="Type a message")

Bare().run()
"""
PAINTED = b"ype a message"  # the cursor is on its first letter
PROGRAMS = {
    ("-c", BARE): {"A bare Textual app": PAINTED},
    ("-m", "bob_tui", "--trust"): {
        "BOB's draft box": b"Starting",
        "BOB's full app": PAINTED,
        "BOB's session, with the profile's name": b"Local",
    },
}


def arrivals(
    arguments: tuple[str, ...], marks: list[bytes], project: Path, env: dict[str, str]
) -> list[float]:
    terminal, tty = os.openpty()
    termios.tcsetwinsize(tty, SIZE[::-1])
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), tty)
    began, output, seconds = time.monotonic(), b"", []
    command, env = [sys.executable, *arguments], env | {"TERM": "xterm-256color"}
    with subprocess.Popen(command, cwd=project, env=env, start_new_session=True, **ends):
        os.close(tty)
        for mark in marks:
            while mark not in output:
                assert select.select([terminal], [], [], LIMIT_SECONDS)[0], f"{mark} never came"
                output += os.read(terminal, 1 << 16)
            seconds.append(time.monotonic() - began)
        os.write(terminal, b"\x11")  # Ctrl+Q
        with suppress(OSError):  # it has closed the terminal
            while os.read(terminal, 1 << 16):
                pass
    os.close(terminal)
    return seconds


def main() -> None:
    times: dict[str, list[float]] = {name: [] for marks in PROGRAMS.values() for name in marks}
    with sandbox("http://127.0.0.1:9/v1", "never-asked", 128_000) as (project, env):
        for _ in range(RUNS):
            for arguments, marks in PROGRAMS.items():
                seconds = arrivals(arguments, list(marks.values()), project, env)
                for name, each in zip(marks, seconds, strict=True):
                    times[name].append(each)
    print("| On screen | After, ms |\n|---|---|")
    for name, seconds in times.items():
        print(f"| {name} | {median(seconds) * 1000:.0f} |")


if __name__ == "__main__":
    main()
