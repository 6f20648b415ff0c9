import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from bob_tui.core.instance import registry
from tests.support.command_line import cli
from tests.support.instances import card_with, command, hang_up, lines_of, told
from tests.support.model import call, says
from tests.support.terminal import BOB, ENTER, ctrl
from tests.support.waiting import is_gone, pid_in, wait_until

__all__ = ["cli"]

SSH = {"SSH_CONNECTION": "127.0.0.1 50000 127.0.0.1 22"}


@pytest.fixture
def busy(chat, model):
    """An unnamed chat whose model goes on, to an edit, when `hold` is set."""

    def busy(**variables):
        terminal = chat(**variables)
        terminal.hold = model.hold()
        edit = call("write_file", path="a", content="x")
        model.script(says("Let me see.", terminal.hold, edit), says("Did."))
        terminal.press("write it", ENTER)
        terminal.see("Let me")
        return terminal

    return busy


def core_pid(workspace):
    refusal = command("run", "--resume", "latest", "hi", cwd=workspace).stderr
    return int(re.search(r"process (\d+) on", refusal)[1])


def test_a_detached_chat_is_resumed_live_and_ends_when_nothing_is_left(busy, chat, workspace):
    first = busy()
    first.press("/detach", ENTER)
    assert first.exit_code() == 0
    card = card_with(activity="working")
    assert f"To come back: bob --resume {card.task_id}" in told(first)
    assert (os.getsid(card.pid), core_pid(workspace)) == (card.pid, card.pid)
    hang_up(first)
    os.kill(card.pid, signal.SIGCONT)
    first.hold.set()
    card_with(activity="waiting")

    second = chat("--resume", "latest", ready="")
    second.await_approval("Write")
    second.press("y")
    second.see("Did.")
    card_with(activity="idle", attached=1)
    second.see_no("Esc interrupt")  # the farewell goes by what this terminal has heard
    second.press(ctrl("q"))
    assert f"To go on with this chat: bob --resume {card.task_id}" in told(second)
    wait_until(lambda: is_gone(card.pid))
    assert (workspace / "a").read_text() == "x"
    assert lines_of("--list-tasks", cwd=workspace)[0]["status"] == "completed"


def test_with_nothing_to_go_on_with_it_just_ends(chat):
    terminal = chat()
    terminal.press("/detach", ENTER)
    assert "Nothing was running or waiting" in told(terminal)
    assert lines_of("instances") == []


def test_a_chat_that_cannot_detach_stays_on_screen(busy, home):
    (home / "bob/instances").touch()
    terminal = busy()
    terminal.press("/detach", ENTER)
    terminal.see("Cannot set an instance up")
    terminal.hold.set()
    terminal.await_approval("Write")


@pytest.mark.parametrize(
    ("rule", "login", "goes_on"),
    [("ssh", SSH, True), ("ssh", {}, False), ("always", {}, True), ("never", SSH, False)],
)
def test_a_hang_up_in_a_turn_follows_the_setting(busy, configure, workspace, rule, login, goes_on):
    configure(f'[sessions]\ndetachOnHangup = "{rule}"')
    terminal = busy(**login)
    hang_up(terminal)
    assert terminal.exit_code() == (0 if goes_on else 130)
    terminal.hold.set()
    if goes_on:
        card_with(activity="waiting")
    status = lines_of("--list-tasks", cwd=workspace)[0]["status"]
    assert status == ("active" if goes_on else "paused")


def test_a_dead_terminal_is_noticed_without_a_signal(busy, monkeypatch):
    start = "import os, sys; os.dup2(0, 1); os.dup2(0, 2); os.execv(sys.argv[1], sys.argv[1:])"
    monkeypatch.setattr("tests.support.terminal._TAKE_TERMINAL", start)
    terminal = busy(**SSH)
    hang_up(terminal)
    card_with(activity="working")


def test_a_hang_up_while_idle_ends_the_chat(chat):
    terminal = chat(**SSH)
    hang_up(terminal)
    assert terminal.exit_code() == 130
    assert list(registry.running()) == []


def test_a_hang_up_in_a_handed_over_command_lets_the_turn_go_on(chat, model, workspace):
    model.script(says(call("run_command", command="echo $$ > pid; sleep 300")), says(model.hold()))
    terminal = chat(**SSH)
    terminal.press("go", ENTER)
    terminal.await_approval("Run")
    terminal.press("t")
    terminal.until(lambda: pid_in(workspace / "pid"))
    hang_up(terminal)
    card_with(activity="working")
    wait_until(lambda: len(model.requests) == 2)
    assert is_gone(pid_in(workspace / "pid"))


def test_a_terminal_that_takes_no_output_does_not_hold_the_agent_up(chat, model):
    rounds = [says(f"Step {n}. " * 40, call("run_command", command="sleep .03")) for n in range(40)]
    model.script(*rounds, says("All done."))
    terminal = chat("--auto-approve", ready="(auto-approve)")
    terminal.press("go", ENTER)
    wait_until(lambda: not model.replies)
    terminal.see("All done.")


def test_a_shells_job_control_works_through_the_waiter(chat, monkeypatch, workspace):
    subprocess.run(["git", "init", "-qb", "trunk"], cwd=workspace, check=True)
    monkeypatch.setattr("tests.support.terminal.BOB", [shutil.which("bash"), "--norc"])
    shell = chat(ready="ready>", PS1="ready>")
    shell.press(shlex.join(BOB), ENTER)
    # Start-up's git must have ended: a child that is stopped before its exec holds its parent.
    shell.see("· Local", "trunk")
    job = os.tcgetpgrp(shell.fd)
    os.killpg(job, signal.SIGTSTP)
    shell.see("Stopped")
    shell.press("fg; echo code $?", ENTER)
    shell.see_no("Stopped")
    shell.press("a draft")
    shell.see("› a draft")
    os.kill(job, signal.SIGINT)
    shell.see("code 130")
    shell.press("exit", ENTER)
    assert shell.exit_code() == 0


def test_ctrl_c_reaches_bob_local_through_its_waiter(chat, model, home):
    (home / "llama-server").touch(0o755)
    variables = {"PATH": f"{home}:{os.environ['PATH']}", "HF_ENDPOINT": model.url}
    terminal = chat("local", ready="Path of a GGUF file", **variables)
    terminal.press(ctrl("c"))
    assert "Traceback" not in told(terminal)
    assert terminal.exit_code() == 130


@pytest.mark.parametrize("target", ["waiter", "core"])
def test_killing_either_process_ends_both_and_pauses_the_session(busy, workspace, target):
    terminal = busy(**SSH)
    core = core_pid(workspace)
    os.kill(core if target == "core" else terminal.process.pid, signal.SIGKILL)
    assert terminal.exit_code() == -signal.SIGKILL
    wait_until(lambda: is_gone(core))
    terminal.until(lambda: b"\x1b[?1049;1000" in terminal.output)
    assert lines_of("--list-tasks", cwd=workspace)[0]["status"] == "paused"
