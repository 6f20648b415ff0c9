"""A whole task by keys alone, at 80x24 inside tmux over a real sshd."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.services.sshd import port, programs, ssh_options
from tests.support.model import call, says
from tests.support.terminal import BACKSPACE, ENTER, ESCAPE, SHIFT_TAB, TAB, UP, Terminal, ctrl

__all__ = ["port", "programs"]

F6 = "\x1b[17~"
ALTGR = "€ ~ | {a} [b] \\ µ ü"
CODE = "def total(net):\n    return round(net * 1.19, 2)  # € | ~"
PROMPT = "shop$"


@pytest.fixture
def tmux():
    """The command of a server of our own, with the default settings. A socket's path is short."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["tmux", "-f", "/dev/null", "-S", f"{folder}/tmux"]
        yield command
        subprocess.run([*command, "kill-server"], capture_output=True)


@pytest.fixture
def shell(port, tmux, home, workspace, configure, monkeypatch):
    monkeypatch.setattr("tests.support.terminal.BOB", [shutil.which("ssh")])
    path = f"PATH={Path(sys.executable).parent}:{os.environ['PATH']}"
    variables = [*(f"{name}={value}" for name, value in os.environ.items()), path]
    bash = ["env", f"PS1={PROMPT} ", "bash", "--norc"]
    login = shlex.join(["env", *variables, *tmux, "new-session", "-c", str(workspace), *bash])
    terminal = Terminal(workspace, *ssh_options(port, home), login, size=(80, 24))
    try:
        terminal.see(PROMPT)
        yield terminal
    finally:
        terminal.close()


def test_a_whole_task_by_keys(shell, tmux, model, workspace):
    def ask_tmux(*words):
        return subprocess.run([*tmux, *words], capture_output=True, text=True).stdout

    (workspace / "cart").mkdir()
    (workspace / "cart/total.py").write_text("TAX = 1.16\n")
    hold = model.hold()
    model.script(
        says("Looking into it", hold),
        says(call("edit_file", path="cart/total.py", old_text="1.16", new_text="1.19")),
        says(call("run_command", command="cat cart/total.py")),
        says(f"The rate is corrected.\n\n```python\n{CODE}\n```"),
    )
    shell.press("stty -g > ../before; bob --mode ask", ENTER)
    shell.see("Trust this folder")
    shell.await_key("Enter")
    shell.press(ENTER)
    shell.see("now trusted")

    shell.press("Fix @ctot")
    shell.see("cart/total.py")
    shell.press(TAB)
    shell.see("Fix @cart/total.py")
    shell.press(ALTGR, ctrl("j"), "second line")
    shell.see(ALTGR, "second line")
    shell.press(ENTER)
    shell.see("Looking into")
    (first,) = model.sent("user")
    assert f"Fix @cart/total.py {ALTGR}\nsecond line" in first
    assert "TAX = 1.16" in first

    shell.press("then use 17", TAB)
    shell.see("Queued 1")
    shell.press(UP)
    shell.see("send now")
    shell.press(ENTER)
    shell.see("held for editing")
    shell.press(BACKSPACE, "9", ENTER)
    shell.see("then use 19", "after this turn")
    shell.press(SHIFT_TAB)
    shell.see("Agent Mode")
    hold.set()

    shell.await_approval("Edit")
    shell.see("TAX = 1.19")
    shell.press("y")
    shell.await_approval("Run")
    shell.press("y")
    shell.see("The rate is corrected.", "round(net")
    assert model.sent("user")[-1] == "then use 19"
    assert "TAX = 1.19" in model.sent("tool")[-1]

    shell.press(F6, F6)
    shell.see("Enter enlarge")
    shell.press(ENTER)
    shell.see("accept all", "TAX = 1.16")
    shell.press(ESCAPE)
    shell.see_no("accept all")
    shell.press(ctrl("s"), "second line")
    shell.see("1 of 1", ALTGR)
    shell.press(ESCAPE)
    shell.see_no("1 of 1")

    shell.press("/copy 1", ENTER)
    shell.until(lambda: ask_tmux("show-buffer") == CODE)
    shell.see("Save it to a file")
    shell.press(ENTER)
    shell.see_no("Save it to a file")

    for columns, rows in ((140, 40), (80, 24)):
        shell.resize(columns, rows)
        # The status line is the last above that of tmux, and the draft's frame spans the width.
        shell.until(lambda rows=rows: "Agent Mode" in shell.screen.display[rows - 2])
        shell.see(f"╭{'─' * (columns - 2)}╮")

    shell.press(ctrl("q"))
    shell.see("To go on with this chat", PROMPT)
    assert re.search(r"bob --resume [0-9a-f-]{36}", ask_tmux("capture-pane", "-Jp"))
    assert ask_tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}#{cursor_flag}") == "001\n"
    shell.press("stty -g | cmp - ../before && echo same $((6 * 7))", ENTER)
    shell.see("same 42")
