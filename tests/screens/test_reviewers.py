"""The gate and workspace reviews, by key."""

import json

import pytest

from tests.support import in_process
from tests.support.changes import run
from tests.support.gate import GATE_ON, SECURITY, Reviewers, reviewer_of, verdict
from tests.support.model import call, says
from tests.support.terminal import DOWN, ENTER, ESCAPE

launch = in_process.launch
F4, F5 = "\x1bOS", "\x1b[15~"
ASKS_AT_ONCE = GATE_ON + "autoFix = false\n"
OBJECTION = verdict(False, "It trusts its input.", "Check the range.")
FAULT = {"severity": "error", "file": "a.py", "line": 1, "title": "Runs its input"}


def write(content):
    return says(call("write_file", path="a.py", content=content))


@pytest.fixture
def reviewers(model):
    return Reviewers(model)


def test_verdicts_come_in_live_and_an_objection_is_sent_back(
    launch, model, reviewers, configure, workspace
):
    configure("[controlAgents]\nautoFix = false\n")
    hold = model.hold()
    reviewers.script(SECURITY, says(hold, *OBJECTION.meaning[1]))
    model.script(write("bad\n"), write("good\n"), says("Finished."))
    terminal = launch()
    terminal.press("/gate on", ENTER)
    terminal.see("· Gate on")
    terminal.press("go", ENTER)
    terminal.see("Code Quality ✓  Security ●  Architecture ✓", "Reviewers are at work")
    hold.set()

    terminal.await_key("y apply anyway")
    terminal.see("Security: It trusts its input.", "+ bad")
    terminal.press("w")
    terminal.see("→ Check the range.")
    terminal.press(ESCAPE)
    terminal.see_no("→ Check the range.")
    terminal.await_key("y apply anyway")
    terminal.press("m", "use a limit", ENTER)

    terminal.await_approval("Create a.py")
    assert all(text in reviewers.told_agent()[0] for text in ("Check the range.", "use a limit"))
    terminal.press("y")
    terminal.see("Finished.", "Security ✗", "Security ✓")
    assert (workspace / "a.py").read_text() == "good\n"


def test_typing_reverts_nothing_and_one_key_does(launch, model, reviewers, configure, workspace):
    configure(GATE_ON)
    (workspace / "a.py").write_text("good\n")
    reviewers.script(SECURITY, OBJECTION)
    model.script(says(run("echo bad > a.py")), says("Finished."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.await_approval("Run")
    terminal.press("y")
    terminal.await_key("u revert")
    terminal.see("A command changed a.py", "keep or revert?", "− good", "1 + bad")
    terminal.press("but you", ENTER)
    terminal.until(lambda: not terminal.approval_is_armed("u revert"))
    terminal.await_key("u revert")
    assert (workspace / "a.py").read_text() == "bad\n"
    terminal.press("u")
    terminal.see("Finished.")
    assert (workspace / "a.py").read_text() == "good\n"


def test_a_sub_agents_transcript_shows_its_verdicts(launch, model, reviewers, configure):
    configure(ASKS_AT_ONCE + '[subAgent]\ntools = ["write_file"]\n')
    reviewers.script(SECURITY, OBJECTION)
    spawn = says(call("spawn_subagent", task="Write it"))
    model.script(spawn, write("bad\n"), says("Left."), says("Finished."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.await_key("n drop")
    terminal.press("n")
    terminal.see("Finished.")
    terminal.press(F4, ENTER)
    terminal.see("Left.", "Code Quality ✓  Security ✗", "It trusts its input.")


def test_the_control_offers_scopes_and_a_review_shows_progress(launch, model, workspace):
    (workspace / "a.py").write_text("eval(input())\n")
    hold = model.hold()

    def respond(request):
        if reviewer_of(request) == SECURITY:
            return says(json.dumps({"findings": [FAULT]}))
        return says(hold, '{"findings": []}')

    model.respond = respond
    terminal = launch(ready="· Review")
    terminal.click("Review")
    terminal.see("› All files")
    terminal.press(ENTER)
    terminal.see("● Reviewing", "Esc stop", "1/3 checks · 1 finding")
    terminal.press(ESCAPE)
    terminal.see_no("checks ·")
    terminal.see("Findings 1")
    terminal.press(F5)
    terminal.see("Runs its input")


def test_with_nothing_to_review_the_scopes_are_offered(launch, model, workspace):
    terminal = launch()
    terminal.press("/review", ENTER)
    terminal.see("Nothing to review in", "› All files")
    terminal.press(DOWN, ENTER, "their-work", ENTER)
    terminal.see("Which branch?", "✗ ")
    assert not model.requests
