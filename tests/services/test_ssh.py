"""Work that outlives a real ssh connection."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.services.sshd import new_key, port, programs, ssh_options
from tests.support.instances import card_with, chat, told
from tests.support.model import call, says
from tests.support.terminal import ENTER, ctrl
from tests.support.waiting import is_gone, wait_until

__all__ = ["chat", "port", "programs"]


@pytest.fixture
def log_in(port, chat, home, workspace, programs, monkeypatch):
    """Runs bob from a login's shell. The agent that is forwarded holds a key of the given name."""
    monkeypatch.setattr("tests.support.terminal.BOB", [shutil.which("ssh")])

    def log_in(key, *arguments, ready="· Local"):
        agent = {"SSH_AUTH_SOCK": str(home / f"{key}.sock")}
        programs.append(subprocess.Popen(["ssh-agent", "-D", "-a", f"{key}.sock"], cwd=home))
        wait_until((home / f"{key}.sock").exists)
        subprocess.run(["ssh-add", "-q", new_key(home / key)], env=os.environ | agent, check=True)
        variables = [f"{name}={value}" for name, value in os.environ.items()]
        bob = shlex.join(["env", *variables, sys.executable, "-m", "bob_tui", *arguments])
        return chat(
            *("-A", *ssh_options(port, home)),
            f"cd {shlex.quote(str(workspace))}; {bob}; echo Back in the shell",
            ready=ready,
            **agent,
        )

    return log_in


@pytest.mark.parametrize(
    ("start", "come_back"),
    [(("chat", "--instance-id", "work"),) * 2, ((), ("--resume", "latest"))],
    ids=["named", "plain"],
)
def test_a_new_login_approves_the_pending_edit(log_in, model, workspace, start, come_back):
    hold = model.hold()
    model.script(
        says(call("run_command", command="ssh-add -l")),
        says("Now the edit.", hold, call("write_file", path="a.txt", content="new")),
        says(call("run_command", command="ssh-add -l")),
        says("Finished."),
    )
    first = log_in("monday", *start)
    first.press("go", ENTER)
    first.await_approval("Run")
    first.press("g")
    first.see("Now the")
    first.process.kill()
    card_with(activity="working", attached=0)
    hold.set()
    card = card_with(activity="waiting")
    assert not (workspace / "a.txt").exists()

    second = log_in("tuesday", *come_back, ready="")
    second.await_approval("Write")
    second.press("y")
    second.see("Finished.")
    assert (workspace / "a.txt").read_text() == "new"
    before, _, after = model.sent("tool")
    assert ("monday" in before, "tuesday" in after) == (True, True)
    second.press(ctrl("q"))
    assert "Back in the shell" in told(second)
    if card.ends_when_idle:
        wait_until(lambda: is_gone(card.pid))


def test_after_a_detach_the_login_can_end(log_in, model):
    model.script(says("Thinking it over", model.hold()))
    terminal = log_in("monday")
    terminal.press("go", ENTER)
    terminal.see("Thinking it")
    terminal.press("/detach", ENTER)
    assert "Back in the shell" in told(terminal)
    card_with(activity="working")
