"""`bob run` with MCP servers."""

from tests.support.command_line import cli
from tests.support.mcp_entries import CRASHES, own, shop, starts
from tests.support.model import call, says
from tests.support.waiting import is_gone, wait_until

__all__ = ["cli"]


def test_a_failed_server_is_named_on_stderr_and_the_task_goes_on(cli, model, home):
    own(home, broken=CRASHES, shop=shop())
    model.script(says(call("mcp__shop__echo", text="hi")), says("Done."))
    done = cli("run", "--trust", "--auto-approve", "go")
    assert (done.returncode, done.stdout, model.sent("tool")) == (0, "Done.\n", ["hi"])
    assert '"broken" failed. It exited with code 1. It last said: no database' in done.stderr
    assert "Welcome" not in done.stderr and is_gone(starts(home)[0])


def test_a_review_starts_no_server(cli, model, home, workspace):
    own(home, shop=shop())
    (workspace / "a.py").write_text("print(1)\n")
    model.respond = lambda _: says('{"findings": []}')
    assert cli("review", "--all").returncode == 0 and model.requests and not starts(home)


def test_a_server_ends_when_bob_is_killed(spawn, home):
    deaf = "read -r greeting; echo $$ > ~/starts; exec sleep 600"
    own(home, deaf={"command": "sh", "args": ["-c", deaf]})
    bob = spawn("run", "go")
    [pid] = wait_until(lambda: starts(home))
    bob.kill()
    wait_until(lambda: is_gone(pid))


def test_the_doctor_names_a_broken_file(cli, home):
    (home / "bob/mcp.json").write_text("{")
    assert "mcp.json is skipped" in cli("doctor").stdout
