"""However BOB ends, the terminal is as it was."""

import os
import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest

from bob_tui.cli.early_draft import SECOND_SCREEN
from tests.support.instances import told
from tests.support.model import says
from tests.support.terminal import BOB, ENTER, F1, ctrl, is_cooked, left_changed

CRASHING = """
import sys
from bob_tui.cli.main import main
from bob_tui.screens.chat import ChatScreen

def fail(*_):
    local_key = "sk-" + "hidden"
    raise ValueError("broken")

async def fail_in_a_worker():
    fail()

async def take_input(screen, event):
    {}

ChatScreen.take_input = take_input
sys.exit(main())
"""


@pytest.fixture
def shell(chat, monkeypatch):
    monkeypatch.setattr(
        "tests.support.terminal.BOB", [shutil.which("bash"), "--norc", "--noediting"]
    )
    shell = chat(ready="ready>", PS1="ready>")
    yield shell
    shell.process.send_signal(signal.SIGHUP)


@pytest.mark.parametrize("how", ["quit", "SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGKILL"])
def test_an_end_restores_the_terminal_and_says_how_to_resume(chat, model, how):
    model.script(says("Fine."))
    terminal = chat(ready="")
    terminal.until(lambda: b"\x1b[?2048$p" in terminal.output)
    terminal.press("\x1b[?2048;2$y")  # as kitty answers, which turns more reports on
    terminal.see("· Local")
    terminal.press("hello", ENTER)
    terminal.see("Fine.")
    assert {1016, 2004, 2048, "keys", "title"} < set(left_changed(terminal))
    assert not is_cooked(terminal)
    waiter = terminal.process.pid
    if how == "quit":
        terminal.press(ctrl("q"))
    elif how == "SIGKILL":
        os.kill(int(Path(f"/proc/{waiter}/task/{waiter}/children").read_text()), signal.SIGKILL)
    else:
        os.kill(waiter, getattr(signal, how))
    assert terminal.exit_code() == {"quit": 0, "SIGKILL": -signal.SIGKILL}.get(how, 130)
    assert (left_changed(terminal), is_cooked(terminal)) == ([], True)
    assert how == "SIGKILL" or "bob --resume" in told(terminal)


@pytest.mark.parametrize(
    "fault",
    [
        "fail()",
        "screen.run_worker(fail_in_a_worker())",
        "screen.transcript.render_lines = fail; screen.transcript.refresh()",
    ],
    ids=["key", "worker", "paint"],
)
def test_a_crash_gives_a_sentence_and_a_log(chat, monkeypatch, home, fault):
    monkeypatch.setattr(
        "tests.support.terminal.BOB", [sys.executable, "-c", CRASHING.format(fault)]
    )
    terminal = chat()
    terminal.press(F1)
    assert terminal.exit_code() == 1
    assert (left_changed(terminal), is_cooked(terminal)) == ([], True)
    assert "unexpected error (ValueError: broken)" in told(terminal)
    log = (home / "bob/logs/errors.log").read_text()
    assert "in fail" in log
    assert not re.search("Traceback|sk-hidden", terminal.output.decode()) and "sk-hidden" not in log


def test_a_start_in_the_background_waits_for_fg(shell):
    shell.press("set -b; ", shlex.join(BOB), " &", ENTER)
    shell.see("Stopped")
    shell.press("fg", ENTER)
    shell.see("· Local")
    shell.press("mine")
    shell.see("› mine")
    shell.press(ctrl("q"))
    shell.until(lambda: left_changed(shell) == [] and is_cooked(shell))


def test_ctrl_z_suspends_and_fg_brings_the_draft_back_even_after_bg(shell):
    shell.press(shlex.join(["sh", "-c", f"{shlex.join(BOB)}; echo ended $?"]), ENTER)
    shell.see("· Local", "shop")
    shell.press("a draft")
    for back in ("fg", "bg; sleep .3; fg"):
        shell.see("› a draft")
        shell.press(ctrl("z"))
        shell.see("Stopped")
        assert (left_changed(shell), is_cooked(shell)) == ([], True)
        shell.screen.reset()
        shell.press(back, ENTER)
    shell.see("› a draft")
    shell.press(ctrl("q"))
    shell.see("ended 0")
    assert left_changed(shell) == []


@pytest.mark.parametrize("how", ["key", "key twice", "SIGSTOP", "SIGTSTP"])
def test_an_fg_that_follows_the_stop_at_once_leaves_nothing_stopped(shell, how):
    job = shlex.join(["sh", "-c", f"{shlex.join(BOB)}; echo ended $?"])
    # After a signal from outside, the script stops first, and the job may stop once more.
    shell.press(f"{job}; fg; {'fg' * (how == 'SIGTSTP')}", ENTER)
    shell.see("· Local", "shop")
    shell.press("a draft")
    shell.see("› a draft")
    stopped_at = len(shell.output)
    if how.startswith("key"):
        shell.press(ctrl("z") * len(how.split()))
    else:
        os.killpg(os.tcgetpgrp(shell.fd), getattr(signal, how))
    shell.until(lambda: b"draft" in shell.output[stopped_at:].partition(SECOND_SCREEN.encode())[2])
    shell.press(" goes on")
    shell.see("› a draft goes on")
    shell.press(ctrl("q"))
    shell.see("ended 0")


def test_a_suspended_bob_can_be_ended_from_the_shell(shell):
    shell.press(shlex.join(BOB), ENTER)
    shell.see("· Local", "shop")
    shell.press(ctrl("z"))
    shell.see("Stopped")
    shell.press("kill %1; while kill -0 %1; do sleep .1; done; echo gone $((6 * 7))", ENTER)
    shell.see("gone 42")
    assert (left_changed(shell), is_cooked(shell)) == ([], True)


def test_ctrl_z_is_refused_where_no_shell_could_bring_bob_back(chat):
    terminal = chat()
    terminal.press(ctrl("z"), "still here")
    terminal.see("There is no shell to go back to", "› still here")
