"""The time that watching for changed files adds to a command, against the workspace's size."""

import os
import statistics
import subprocess
import threading
import time
from pathlib import Path

from benchmarks.sandbox import sandbox
from bob_tui.core.changes.watch import CommandWatch
from bob_tui.core.settings.folders import Folders
from bob_tui.core.workspace.paths import Workspace

CASES = ((10, True), (10_000, True), (100_000, True), (10_000, False))
ROUNDS = 7
IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")


def fill(project: Path, files: int) -> None:
    (project / ".gitignore").write_text("".join(f"*.made{kind}\n" for kind in range(50)))
    for number in range(files):
        path = project / f"part{number // 1000}/unit{number // 20}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 100)
    time.sleep(2)  # newer files are read again each time, which a real project's are not


def git(project: Path, *arguments: str) -> None:
    subprocess.run(["git", *IDENTITY, "-c", "gc.auto=0", *arguments], cwd=project, check=True)


def added_ms(watch: CommandWatch, edited: Path | None) -> float:
    started = time.monotonic()
    survey = watch.before(threading.Event())
    if edited:
        edited.write_text(f"value = {started}\n")
    seen = watch.after(survey)
    elapsed = time.monotonic() - started
    assert (len(seen.changes), seen.gaps) == (1 if edited else 0, []), seen.gaps
    return elapsed * 1000


def measure(files: int, in_git: bool) -> str:
    with sandbox("", "", 0) as (project, env):
        os.environ.clear()
        os.environ.update(env)
        fill(project, files)
        if in_git:
            git(project, "init", "-qb", "main")
            git(project, "add", ".")
            git(project, "commit", "-qm", "Start")
        watch = CommandWatch(Workspace(project, Folders.locate(), project.parent / "output"))
        targets = [project / f"part0/unit0/file{number}.py" for number in range(ROUNDS)]
        try:
            first = added_ms(watch, None)
            idle = statistics.median(added_ms(watch, None) for _ in targets)
            editing = statistics.median(added_ms(watch, target) for target in targets)
        finally:
            watch.close()
    return f"| {files:,} | {'yes' if in_git else 'no'} | {first:.0f} | {idle:.0f} | {editing:.0f} |"


if __name__ == "__main__":
    print("| Files | In git | First command, ms | Later ones, ms | Later ones that edit, ms |")
    print("|---|---|---|---|---|")
    for case in CASES:
        print(measure(*case), flush=True)
