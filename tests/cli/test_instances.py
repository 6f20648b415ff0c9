import json
import os
import signal
import stat
import termios
from dataclasses import replace
from pathlib import Path

import pytest

from bob_tui.core.instance import registry
from tests.support.command_line import cli
from tests.support.instances import card_with, command, hang_up, lines_of, told
from tests.support.model import call, says
from tests.support.terminal import ENTER, ctrl
from tests.support.waiting import is_gone, pid_in, wait_until

__all__ = ["cli"]

WORK = ("chat", "--instance-id", "work")


def edit_card(home, **changes):
    path = home / "bob/instances/work.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_work_goes_on_without_a_terminal_and_the_next_one_approves(chat, model, workspace, home):
    hold = model.hold()
    model.script(says("Let me see.", hold, call("write_file", path="a", content="x")), says("Did."))
    first = chat(*WORK)
    first.press("write it", ENTER)
    first.see("Let me")
    hang_up(first)
    assert first.exit_code() == 130
    hold.set()
    card = card_with(activity="waiting", attached=0)
    assert lines_of("instances") == [
        {
            "id": "work",
            "status": "waiting",
            "attached": 0,
            "pid": card.pid,
            "host": os.uname().nodename,
            "workspace": workspace.as_uri(),
            "taskId": card.task_id,
            "title": "write it",
            "version": card.version,
        }
    ]
    assert "work  waiting  0" in told(chat("instances", ready="TITLE"))
    refused = command("run", "--resume", "latest", "hi", cwd=workspace)
    assert refused.returncode == 2
    assert f'instance "work" (process {card.pid} on' in refused.stderr
    assert f"attach to it with bob --resume {card.task_id}" in refused.stderr

    second = chat("--instance-id", " Work ", folder=home, ready="works in ~/shop, not here")
    second.await_approval("Write")
    second.press("y")
    second.see("Let me see.", "Did.")
    assert (workspace / "a").read_text() == "x"
    second.press(ctrl("q"))
    assert "To come back: bob chat --instance-id work" in told(second)
    card_with(activity="idle", attached=0)

    stopped = command("instances", "stop", "work")
    assert (stopped.returncode, f"bob --resume {card.task_id}" in stopped.stderr) == (0, True)
    assert lines_of("--list-tasks", cwd=workspace)[0]["status"] == "completed"
    assert os.listdir(home / "bob/instances") == []


def test_two_starts_give_one_instance_and_both_terminals_show_its_chat(chat, model):
    model.script(says("Hello, both."))
    terminals = [chat(*WORK, ready=""), chat(*WORK, ready="")]
    for terminal in terminals:
        terminal.see("· Local")
    terminals[0].press("hi", ENTER)
    for terminal in terminals:
        terminal.see("Hello, both.")
    before = card_with(attached=2, title="hi", activity="idle")

    terminals[1].press("/new", ENTER)
    terminals[0].see_no("Hello, both.")
    assert card_with(title="").task_id != before.task_id


@pytest.mark.parametrize(("way", "message"), [("stop", "was stopped"), ("kill", "was killed")])
def test_an_attached_terminal_is_told_of_the_end_and_stays_usable(chat, model, way, message):
    model.script(says("Thinking it over", model.hold()))
    terminal = chat(*WORK)
    terminal.press("hi", ENTER)
    terminal.see("Thinking it")
    card = card_with(title="hi")
    if way == "stop":
        command("instances", "stop", "work")
    else:
        os.kill(card.pid, signal.SIGKILL)
    assert message in told(terminal)
    assert f"bob --resume {card.task_id}" in told(terminal)
    assert terminal.exit_code() == 1
    assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO


def test_what_a_killed_instance_left_is_explained_and_cleared(chat, home):
    for notice in ("· Local", "This is a new instance"):
        terminal = chat(*WORK, ready=notice)
        terminal.see("· Local")  # the notice comes while the old card is still there
        os.kill(card_with(attached=1).pid, signal.SIGKILL)
        terminal.exit_code()
        wait_until(lambda: not registry.is_taken("work"))
    listing = command("instances")
    assert (listing.stdout, '"work" was killed' in listing.stderr) == ("", True)
    assert os.listdir(home / "bob/instances") == []


@pytest.mark.parametrize(
    ("settings", "flags", "message"),
    [("[oops", (), "config.toml"), ("", ("--resume", "nope"), 'no session "nope"')],
)
def test_a_start_that_fails_says_why(chat, configure, home, settings, flags, message):
    configure(settings)
    terminal = chat(*WORK, *flags, ready="")
    assert message in told(terminal)
    assert terminal.exit_code() == 2
    assert os.listdir(home / "bob/instances") == []


def test_the_same_command_attaches_but_a_flag_that_cannot_apply_is_refused(chat, model):
    model.script(says("Planned."))
    chat(*WORK, "--mode", "plan").press("hi", ENTER)
    chat(*WORK, "--mode", "plan", ready="Planned.")
    chat("--resume", "latest", ready="Planned.")
    chat(*WORK, "--mode", "ask", ready="Ask Mode")
    card_with(attached=4)
    refused = chat(*WORK, "--mode", "plan", "--auto-approve", ready="")
    assert "running already, so --auto-approve cannot apply" in told(refused)
    assert refused.exit_code() == 2


def test_another_version_cannot_attach_but_can_stop(chat, home):
    chat(*WORK)
    card = card_with(attached=1)
    edit_card(home, version="9.0", field_of_the_future=1)
    refused = chat(*WORK, ready="")
    assert "runs BOB 9.0" in told(refused)
    assert refused.exit_code() == 2
    assert command("instances", "stop", "work").returncode == 0
    wait_until(lambda: is_gone(card.pid))


def test_an_instance_on_another_host_is_listed_and_left_alone(chat, workspace):
    claim = registry.claim("work")
    card = registry.Card("work", str(workspace), pid=os.getpid(), host="node7")
    claim.publish(replace(card, socket=str(workspace / "socket")))
    assert lines_of("instances")[0]["host"] == "node7"
    assert "runs on node7; log in there" in told(chat(*WORK, ready=""))
    assert "runs on node7" in command("instances", "stop", "work").stderr
    claim.close()


def test_a_long_home_gets_a_private_socket_elsewhere_and_losing_it_is_survived(
    chat, home, monkeypatch
):
    with monkeypatch.context() as changed:
        changed.setenv("BOB_HOME", str((home / "bob").rename(home / ("long" * 30))))
        chat(*WORK)
        socket = Path(card_with(attached=1).socket)
        assert [stat.S_IMODE(p.stat().st_mode) for p in (socket.parent, socket)] == [0o700, 0o600]
        with monkeypatch.context() as other:
            other.setenv("BOB_HOME", str(home / "other"))
            assert lines_of("instances") == []
        socket.unlink()
        assert "cannot be reached" in told(chat(*WORK, ready=""))
        assert command("instances", "stop", "work").returncode == 0
    assert not socket.parent.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *((("--instance-id", name), "is not a name") for name in ("../x", "", "ä", "a" * 41)),
        (("--instance-id", "work", "run", "hi"), "goes with bob chat"),
        (("instances", "stop", "work"), 'No instance "work" is running'),
    ],
)
def test_wrong_usage(arguments, message):
    result = command(*arguments)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_attaching_loads_nothing_of_the_agent(chat, home):
    chat(*WORK)
    (home / "sitecustomize.py").write_text(
        "import atexit, sys\natexit.register(lambda: print(*sys.modules))"
    )
    terminal = chat(*WORK, PYTHONPATH=str(home))
    terminal.press(ctrl("q"))
    assert "bob_tui.app" in told(terminal)
    assert not {"bob_tui.core.agent", "pydantic", "httpx"} & set(told(terminal).split())


def test_a_command_runs_in_the_terminal_that_chose_it_and_ends_with_that(chat, model, workspace):
    script = "echo $$ >> pid; echo wait''ing; sleep 300"
    model.script(says(call("run_command", command=script)), says("Carried on."))
    watcher, chooser = chat(*WORK), chat(*WORK)
    watcher.press("go", ENTER)
    chooser.await_approval("Run")
    chooser.press("t")
    chooser.see("waiting")
    hang_up(chooser)
    watcher.see("Carried on.")
    assert "waiting" in model.sent("tool")[0]
    assert is_gone(pid_in(workspace / "pid"))  # a second line would not be a number
    assert b"will read what this shows" not in watcher.output
    assert chooser.exit_code() == 130


def test_the_embedded_model_is_set_up_from_an_attached_terminal(chat, model, home):
    (home / "llama-server").touch(0o755)
    (home / "own.gguf").write_bytes(b"GGUF")
    (home / "bob/config.toml").unlink()
    variables = {"PATH": f"{home}:{os.environ['PATH']}", "HF_ENDPOINT": model.url}
    terminal = chat(*WORK, ready="Embedded", **variables)
    terminal.press(ctrl("c"), "/model", ENTER)
    terminal.see("Embedded")
    terminal.press("embedded", ENTER)
    terminal.see("Path of a GGUF file")
    terminal.press("~/own.gguf", ENTER)
    terminal.see("· Embedded ▾", "instance work")


def test_a_plain_chat_points_to_work_that_waits_in_its_folder(chat, model):
    model.script(says(call("write_file", path="a", content="x")))
    chat(*WORK).press("go", ENTER)
    card_with(activity="waiting")
    chat(ready="A chat here is waiting")
