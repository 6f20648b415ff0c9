"""Trust, rules, terminals and the hand-over, by key."""

import signal

import pytest

from tests.support import in_process
from tests.support.changes import run
from tests.support.model import call, says
from tests.support.terminal import DELETE, DOWN, ENTER, TAB, UP, ctrl
from tests.support.waiting import is_gone, pid_in

launch = in_process.launch
SERVER = call(
    "run_command",
    command="echo $$ > pid; until [ -e go ]; do sleep .05; done; echo up; sleep 300",
    background=True,
)


@pytest.fixture
def asked(launch, model):
    def asked(*calls, heading="Run this", start=launch):
        model.script(*map(says, calls), says("Finished."))
        terminal = start()
        terminal.press("go", ENTER)
        terminal.await_approval(heading)
        return terminal

    return asked


def test_the_first_start_asks_about_trust_and_typing_does_not_answer(launch, workspace):
    (workspace / "AGENTS.md").touch()
    terminal = launch(is_new_folder=True)
    terminal.await_key("Enter choose")
    terminal.press("yes 1", ENTER)
    terminal.until(lambda: not terminal.approval_is_armed("Enter choose"))
    terminal.await_key("Enter choose")
    terminal.press(ENTER)
    terminal.see("not trusted", "ignores AGENTS.md", "│ › yes 1")

    terminal = launch(is_new_folder=True)
    terminal.await_key("Enter choose")
    terminal.press(ENTER)
    terminal.see("now trusted")
    assert "not trusted" not in terminal.text
    launch(auto_approve=True, is_new_folder=True).see("(auto-approve)")


def test_a_projects_commands_are_confirmed_after_trust(launch, workspace, model):
    (workspace / ".bob").mkdir()
    (workspace / ".bob/config.toml").write_text('[terminal]\nallowCommands = ["touch made"]')
    terminal = launch(is_new_folder=True)
    terminal.await_key("Enter choose")
    terminal.press(ENTER)
    terminal.see("  touch made")
    terminal.await_key("Enter choose")
    terminal.press(DOWN, ENTER)
    terminal.see_no("touch made")
    model.script(says(run("touch made")), says("Finished."))
    terminal.press("go", ENTER)
    terminal.see("Finished.")
    assert (workspace / "made").exists()


def test_a_rule_is_edited_saved_and_revoked(asked, model):
    terminal = asked(run("echo one two"), run("echo one three"))
    terminal.press("r", ctrl("u"), "ls", ENTER)
    terminal.see("✗ ")
    terminal.press(ctrl("u"), "echo one", ENTER)
    terminal.see("Finished.")
    assert model.sent("tool")[-1].startswith("one three")

    terminal.press("/permissions", ENTER)
    terminal.see("this project")
    terminal.press(UP, DELETE)
    terminal.see("No rules or grants yet")


def test_terminals_are_shown_and_stopped(asked, workspace):
    terminal = asked(SERVER, heading="Run this in the background")
    terminal.press("y")
    terminal.see("Finished.", "Running 1")
    terminal.press("/terminals", ENTER)
    terminal.see("● running")
    terminal.press(ENTER)
    terminal.see("Terminal main")
    (workspace / "go").touch()
    terminal.see("│ up")
    terminal.press(ctrl("c"), "/terminals", ENTER, TAB)
    terminal.until(lambda: is_gone(pid_in(workspace / "pid")))
    terminal.see_no("Running 1")


def test_quitting_ends_a_background_command(asked, start, workspace):
    terminal = asked(SERVER, start=start)
    terminal.press("y")
    terminal.see("Finished.")
    terminal.press(ctrl("q"))
    assert terminal.exit_code() == 0
    assert is_gone(pid_in(workspace / "pid"))


def test_a_password_is_typed_in_the_users_terminal_and_not_told_to_the_model(asked, start, model):
    terminal = asked(
        run("read -rs -p 'Pass''word?' p </dev/tty; echo length ${#p}; touch made"), start=start
    )
    terminal.press("t")
    terminal.see("Password?")
    terminal.press("hunter2", ENTER)
    terminal.see("Finished.", "Changes 1")
    assert "length 7" in model.sent("tool")[0]
    assert "hunter2" not in model.sent("tool")[0]


def test_ctrl_c_in_a_handed_over_command_ends_that_alone(asked, start, model):
    terminal = asked(run("sh -c 'echo wait\"\"ing; exec sleep 300'"), start=start)
    terminal.press("t")
    terminal.see("waiting")
    terminal.press(ctrl("c"))
    terminal.see("Finished.")
    assert "exit code 130" in model.sent("tool")[0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_bob_and_a_handed_over_command(asked, start, workspace, number):
    terminal = asked(run("echo $$ > pid; sleep 300"), start=start)
    terminal.press("t")
    terminal.until(lambda: pid_in(workspace / "pid"))
    terminal.process.send_signal(number)
    terminal.exit_code()
    assert is_gone(pid_in(workspace / "pid"))
