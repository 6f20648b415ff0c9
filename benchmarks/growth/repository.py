"""A git repository with many files."""

import random
import subprocess
import time

from benchmarks.growth.stage import Stage
from tests.support.model import call, says
from tests.support.terminal import F2, ctrl

WORDS = (
    *("account", "billing", "cache", "client", "config", "export", "gateway", "handler", "index"),
    *("invoice", "layout", "metrics", "model", "order", "parser", "queue", "report", "router"),
    *("schema", "search", "session", "storage", "stream", "user", "view", "widget", "worker"),
)
TYPED = ("invoice_parser", "billing/order/view", "blgordprsr", "sessionzzzz")
"""A name, a path, scattered letters, and letters that match nothing."""
FILES_A_FOLDER = 20
SETTINGS = ("user.name=Test", "user.email=test@example.invalid", "gc.auto=0")


def repository(stage: Stage, files: int) -> None:
    _fill(stage, files)
    stage.start("--auto-approve", step="start")
    terminal = stage.terminal
    with stage.step("`@` picker"):
        terminal.press("@")
        stage.see("account/")
        for word in TYPED:
            stage.key(ctrl("u"), lambda: "› @" not in terminal.text)
            stage.type_word(f"@{word}", after="› ")
    terminal.press(ctrl("u"))
    stage.turn()  # the first loads the HTTP stack
    with stage.step("search"):
        stage.turn(says(call("search_files", pattern="needle")))
    assert "1 hit in 1 file" in terminal.text, terminal.text
    for step in ("first command", "later command"):
        with stage.step(step):
            stage.turn(says(call("run_command", command="echo more >> notes.txt")))
    terminal.press(F2)
    stage.see("+2")  # both changes can be undone


def _fill(stage: Stage, files: int) -> None:
    project, choose = stage.project, random.Random(0)
    for number in range(files // FILES_A_FOLDER):
        folder = project.joinpath(*choose.choices(WORDS, k=choose.randint(2, 5)), f"part{number}")
        folder.mkdir(parents=True)
        for first in choose.sample(WORDS, FILES_A_FOLDER):
            (folder / f"{first}_{choose.choice(WORDS)}.py").write_text(f"{first} = 1\n" * 100)
    (project / "notes.txt").write_text("needle\n")
    (project / ".gitignore").write_text("".join(f"*.made{kind}\n" for kind in range(50)))
    time.sleep(2)  # newer files are read again each time, which a real project's are not
    git = ["git", *(part for setting in SETTINGS for part in ("-c", setting))]
    for arguments in (("init", "-qb", "main"), ("add", "."), ("commit", "-qm", "Start")):
        subprocess.run([*git, *arguments], cwd=project, env=stage.env, check=True)
