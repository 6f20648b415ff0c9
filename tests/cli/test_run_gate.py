import json

import pytest

from tests.support.changes import run
from tests.support.command_line import cli
from tests.support.gate import ARCHITECTURE, GATE_ON, SECURITY, Reviewers, verdict
from tests.support.model import call, fails, says

__all__ = ["cli"]

GO = ("run", "--trust", "--auto-approve", "go")
OBJECTION = verdict(False, "It trusts \x1b[2Jits input.", "Check the range.")
DISPUTED = [
    "    Code Quality ✓  Security ✗  Architecture ✓",
    "    Security: It trusts its input.",
    "    - Check the range.",
]


def write(content):
    return says(call("write_file", path="a.py", content=content))


@pytest.fixture
def reviewers(model, configure):
    configure(f'{GATE_ON}maxRetries = 1\n[subAgent]\ntools = ["write_file"]\n')
    return Reviewers(model)


def test_verdicts_stand_under_each_try(cli, model, reviewers, workspace):
    reviewers.script(SECURITY, OBJECTION)
    model.script(write("bad"), write("good"), says("Done."))
    done = cli(*GO)
    lines = done.stderr.splitlines()
    assert (done.returncode, done.stdout, (workspace / "a.py").read_text()) == (
        0,
        "Done.\n",
        "good",
    )
    assert lines[:4] == ["✗ Write a.py (sent back, 1 of 1)", *DISPUTED]
    assert lines[5] == "    Code Quality ✓  Security ✓  Architecture ✓"


def test_a_final_rejection_exits_1_and_is_told_once(cli, model, reviewers, workspace):
    reviewers.script(SECURITY, verdict(False, "No."), OBJECTION)
    model.script(write("bad"), write("worse"))
    done = cli(*GO)
    assert (done.returncode, done.stdout, (workspace / "a.py").exists()) == (1, "", False)
    assert done.stderr.splitlines()[3:8] == [
        "✗ Write a.py (not approved)",
        *DISPUTED,
        "a.py was left alone, as the reviewers did not approve the change.",
    ]
    assert done.stderr.count("Check the range.") == 1


def test_a_missing_verdict_leaves_the_file_alone(cli, model, reviewers, workspace):
    reviewers.script(ARCHITECTURE, fails(400, {"error": "out of order"}))
    model.script(write("good"))
    done = cli(*GO)
    assert (done.returncode, (workspace / "a.py").exists()) == (1, False)
    assert "Architecture ! no verdict" in done.stderr
    assert done.stderr.count("out of order") == 1


def test_what_a_command_has_written_stays_and_exits_1(cli, model, reviewers, workspace):
    reviewers.script(SECURITY, OBJECTION)
    model.script(says(run("echo bad > a.py")))
    done = cli(*GO)
    assert (done.returncode, (workspace / "a.py").read_text()) == (1, "bad\n")
    assert done.stderr.splitlines()[1:4] == DISPUTED
    assert done.stderr.count("Check the range.") == done.stderr.count("changes are on disk") == 1


def test_the_objections_that_stop_a_sub_agent_are_shown(cli, model, reviewers):
    reviewers.script(SECURITY, OBJECTION, OBJECTION)
    model.script(says(call("spawn_subagent", task="Write it")), write("bad"), write("worse"))
    done = cli(*GO)
    assert (done.returncode, done.stderr.count("Check the range.")) == (1, 1)


def test_stream_json_carries_the_objections(cli, model, reviewers):
    reviewers.script(SECURITY, OBJECTION, OBJECTION)
    model.script(write("bad"), write("worse"))
    done = cli(*GO, "--format", "stream-json")
    *_, outcome, error, result = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, outcome["status"], result["status"]) == (1, "rejected", "error")
    assert "Check the range." in error["message"]


def test_a_call_that_would_ask_gets_one_line_and_costs_no_review(cli, model, reviewers):
    model.script(write("good"), says("I could not."))
    done = cli("run", "go")
    assert done.stderr == "Rejected: Write a.py. To allow it, run with --trust --auto-approve.\n"
    assert (done.returncode, reviewers.asked) == (0, 0)
