"""Lines that are piped to `bob --plain`."""

import subprocess

import pytest

from tests.support.command_line import cli
from tests.support.gate import GATE_ON, SECURITY, Reviewers, verdict
from tests.support.model import call, fails, says
from tests.support.terminal import BOB
from tests.support.waiting import LIMIT_SECONDS

__all__ = ["cli"]

WRITE = call("write_file", path="a.txt", content="new\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_lines_is_taken_in_order(cli, model, encoding):
    model.script(says("One."), says("Two."))
    done = cli("--plain", piped="/mode ask\r\n\r\nsüß\\\r\nmore\r\nlast".encode(encoding))
    told = "You: /mode ask\nMode: ask.\nYou: süß\n  more\nBOB: One.\nYou: last\nBOB: Two.\n"
    assert done.stdout.endswith(told)
    assert (done.returncode, model.sent("user")) == (0, ["süß\nmore", "last"])
    assert "bob --resume " in done.stderr


def test_a_line_that_was_there_before_approves_nothing(cli, model, workspace):
    model.script(says(WRITE), says("I could not."), says("Why what?"))
    done = cli("chat", "--plain", piped="go\ny\n")
    assert "  added 1: new\nNo one is left to answer, so this is rejected.\n" in done.stdout
    assert not (workspace / "a.txt").exists()
    assert model.sent("user")[-1] == "y"


def test_a_program_at_the_other_end_can_answer(spawn, model, workspace):
    model.script(says(WRITE), says("Done."))
    bob = spawn("--plain", stdin=subprocess.PIPE)
    print("go", file=bob.stdin, flush=True)
    assert any(line.startswith("Choices: ") for line in bob.stdout)
    told, _ = bob.communicate("y\n", timeout=LIMIT_SECONDS)
    assert told.endswith("BOB: Done.\n")
    assert (workspace / "a.txt").exists()


def test_disputed_changes_of_a_command_stop_the_turn(cli, model, configure, workspace):
    configure(f"{GATE_ON}autoFix = false\n")
    Reviewers(model).script(SECURITY, verdict(False, "It leaks."))
    model.script(says(call("run_command", command="echo x=1 > a.py")), says("Done."))
    done = cli("--plain", "--trust", "--auto-approve", piped="go\n")
    assert "so the changes stay" in done.stdout
    assert done.returncode != 0
    assert (workspace / "a.py").exists()


def test_a_failure_shows_in_the_exit_code(cli, model, home):
    model.script(fails(400, {"error": "no luck"}), says("Fine."))
    done = cli("--plain", piped="one\ntwo\n")
    assert (done.returncode, done.stdout.endswith("BOB: Fine.\n")) == (1, True)
    done = cli("--plain", piped="x" * (3 << 20))
    assert (done.returncode, "over the limit of 2 MB" in done.stdout) == (1, True)
    (home / "bob/config.toml").unlink()
    done = cli("--plain", piped="one\n")
    assert (done.returncode, "[[models]]" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("redirection", "message"),
    [("<&-", "is closed"), (">&-", "is closed"), ("1</dev/null", "cannot be written")],
)
def test_an_unusable_input_or_output_is_named(configure, workspace, redirection, message):
    argv = ["sh", "-c", f'"$@" {redirection}', "sh", *BOB, "--plain"]
    options = {"capture_output": True, "text": True, "timeout": LIMIT_SECONDS}
    assert message in subprocess.run(argv, input="", cwd=workspace, **options).stderr


def test_it_goes_with_the_chat_alone(cli):
    assert "--plain goes with bob chat" in cli("--plain", "run", "hi").stderr
