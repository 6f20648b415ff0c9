"""An error that no one expected, wherever it arises. Those of the screen are in test_endings."""

import asyncio
import json
import os
import signal
import threading

import pytest

from bob_tui.cli.formats import Pretty
from bob_tui.core.agent.session import Session
from bob_tui.core.agent.turns import Turns
from bob_tui.core.reuse import Reuse
from tests.support.command_line import cli, kept_from_pytest
from tests.support.model import call, says
from tests.support.waiting import is_gone, pid_in, wait_until

__all__ = ["cli"]

KEY = "sk-0123456789abcdef"
TOLD = "BOB hit an unexpected error (ValueError: broken by [key])."


@pytest.fixture(autouse=True)
def keyed(configure, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    configure('apiKeyEnv = "KEY"')


def fail(*_):
    raise ValueError(f"broken by {KEY}")


def assert_told_and_logged(done, home):
    log = home / "bob/logs/errors.log"
    assert done.stderr.count(f"{TOLD} Please report it with the details in {log}.") == 1
    assert "in fail" in log.read_text()
    assert "Traceback" not in done.stderr and KEY not in done.stderr + log.read_text()


@pytest.mark.parametrize(
    ("part", "name", "arguments"),
    [
        (Pretty, "text", ("run", "go")),
        (Turns, "_end_turn", ("run", "go")),
        (Turns, "_end_turn", ("--plain",)),
    ],
    ids=["the front end", "a callback", "a callback under a chat"],
)
def test_it_ends_bob_and_its_commands_and_the_chat_is_saved(
    cli, model, home, workspace, monkeypatch, part, name, arguments
):
    def respond(request):
        if request["messages"][-1]["role"] == "user":
            return says(call("run_command", command="echo $$ > pid; sleep 300", background=True))
        wait_until(lambda: pid_in(workspace / "pid"))
        return says("Done.", *[model.hold()] * (part is Pretty))  # or the turn might end first

    model.respond = respond
    monkeypatch.setattr(part, name, fail)
    done = cli("--trust", "--auto-approve", *arguments, piped="go\n")
    assert (done.returncode, is_gone(pid_in(workspace / "pid"))) == (1, True)
    assert_told_and_logged(done, home)
    assert json.loads(cli("--list-tasks").stdout)["status"] == "paused"


def test_one_in_a_thread_does_not_leave_bob_waiting(cli, model, home):
    def respond(_):
        threading.Thread(target=Reuse().map, args=(fail, [0])).start()
        return says(model.hold())

    model.respond = respond
    done = cli("run", "go")
    assert done.returncode == 1
    assert_told_and_logged(done, home)


def test_one_in_a_task_that_nothing_awaits_is_told_and_the_work_goes_on(
    cli, model, home, monkeypatch
):
    async def stray():
        fail()

    def text(pretty, piece):
        asyncio.create_task(stray())  # noqa: RUF006
        pretty._pieces.append(piece)

    model.script(says("Done."))
    monkeypatch.setattr(Pretty, "text", text)
    done = cli("run", "go")
    assert (done.returncode, done.stdout) == (0, "Done.\n")
    assert_told_and_logged(done, home)


def test_without_a_log_the_message_says_why_and_where(cli, model, home, monkeypatch):
    (home / "bob/logs").touch()
    model.script(says("Done."))
    monkeypatch.setattr(Pretty, "text", fail)
    done = cli("run", "go")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith(f"{TOLD} The log cannot be written (")
    assert "bob_tui.cli.formats:" in done.stderr


def test_a_chat_that_could_not_be_saved_does_not_offer_to_resume(cli, model, home):
    (home / "bob/sessions").touch()
    model.script(says("Done."))
    done = cli("--plain", piped="go\n")
    assert "BOB: Done." in done.stdout
    assert done.stderr.startswith("This chat could not be saved. Check ~/bob,")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_the_session_opens_is_an_interrupt(cli, model, monkeypatch, number):
    async def look_around(*_, **__):
        os.kill(os.getpid(), number)
        await asyncio.Event().wait()

    monkeypatch.setattr(Session, "look_around", look_around)
    with kept_from_pytest(number):
        done = cli("run", "go")
    assert (done.returncode, done.stderr, model.requests) == (130, "", [])
