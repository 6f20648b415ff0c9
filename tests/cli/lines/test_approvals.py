"""Approvals, line by line."""

import pytest

from tests.support.gate import GATE_ON, SECURITY, Reviewers, verdict
from tests.support.model import call, says
from tests.support.terminal import ctrl, paste

ASKS = "Your answer: "
WRITE = call("write_file", path="a.txt", content="new\n")


def test_the_whole_diff_is_read_out_and_a_hunk_left_out(plain, model, workspace):
    old = "".join(f"line {number}\n" for number in range(1, 31))
    (workspace / "a.txt").write_text(old)
    new = old.replace("line 2\n", "two\x1b[8m\u202e\n").replace("line 29\n", "last\n")
    model.script(
        says(call("read_file", path="a.txt")),
        says(call("write_file", path="a.txt", content=new)),
        says("Done."),
    )
    chat = plain()
    chat.enter(
        "go",
        "Approval needed: edit a.txt, 2 lines added, 2 removed.\nHunk 1 of 2:\n  same 1: line 1\n",
        "  removed 2: line 2\n  added 2: two<U+001B>[8m<U+202E>\n",
        "Hunk 2 of 2:",
        "  added 29: last\n",
        ASKS,
    )
    chat.enter("h 3", "Give a number from 1 to 2.", ASKS)
    chat.enter("h 1", "Hunk 1 is left out.", ASKS)
    chat.enter("d", "Hunk 1 of 2, left out:", ASKS)
    chat.enter("m Keep Line 2", ASKS)
    assert "1 added, 1 removed" in chat.do(" Y ")
    assert (workspace / "a.txt").read_text() == old.replace("line 29\n", "last\n")
    assert "Keep Line 2" in model.sent("tool")[-1]
    assert chat.controls == []
    assert chat.output.isascii()


def test_nothing_typed_early_or_pasted_answers(plain, model, workspace):
    hold = model.hold()
    model.script(says("Soon now ", hold, WRITE), says("Fine."))
    chat = plain()
    chat.enter("go", "Soon now")
    chat.press("y")
    chat.hear("y")
    hold.set()
    chat.hear("Approval needed", "Finish this line first, or drop it with Ctrl+C: y")
    chat.enter("", '"y" was pasted, or came before the question', ASKS)
    for pasted in ("y\ry\r", paste("y") + "\r"):
        chat.press(pasted)
        chat.hear("Pasted", "Finish this line first")
        chat.enter("", ASKS)
    chat.enter("a good idea", "not one of the choices", ASKS)
    chat.enter("g", "Done: Write")  # so the approval was still open
    chat.hear("BOB: Fine.")
    assert (workspace / "a.txt").exists()


def test_a_line_that_crosses_the_approval_goes_as_a_message(plain, model, workspace):
    hold = model.hold()
    model.script(says("Soon now ", hold, WRITE), says("Fine."))
    chat = plain()
    chat.enter("go", "Soon now")
    chat.press("do it toda")
    chat.hear("toda")
    hold.set()
    chat.hear("Finish this line first")
    chat.enter("y", "Queued for the next step.", ASKS)
    chat.enter("n", "Rejected: Write a.txt", "You: do it today\nBOB: Fine.")
    assert not (workspace / "a.txt").exists()


def test_a_grant_and_a_rule_spare_later_questions(plain, model):
    commands = ("echo one\necho two", "echo one\necho two", "uname -s", "uname -m")
    model.script(*(says(call("run_command", command=each)) for each in commands), says("Done."))
    chat = plain()
    chat.enter("go", "run this command", "\n  echo one\n  echo two\n", ASKS)
    chat.enter("a", "\n  uname -s\n", ASKS)
    chat.enter("r uname", "what starts with:\n  uname\n", "y or n: ")
    assert "Approval" not in chat.do("y")
    listed = chat.do("/permissions")
    assert "Allowed in this project: uname" in listed
    assert chat.do("/permissions revoke 1").startswith("Revoked: ")
    assert len(chat.do("/permissions").splitlines()) == len(listed.splitlines()) - 1


def test_an_edited_proposal_is_asked_again(plain, model, workspace):
    model.script(says(WRITE), says("Done."))
    chat = plain(EDITOR="echo mine >")
    chat.enter("go", ASKS)
    chat.enter("e", "as you edited it.\n  added 1: mine\n", ASKS)
    chat.do("y")
    assert (workspace / "a.txt").read_text() == "mine\n"


def test_ctrl_c_withdraws_an_approval(plain, model, workspace):
    model.script(says(WRITE))
    chat = plain()
    chat.enter("go", ASKS)
    chat.press(ctrl("c"))
    assert ASKS not in chat.hear("Interrupted.", "You: ")
    assert not (workspace / "a.txt").exists()


def test_a_command_gets_the_terminal_and_gives_it_back(plain, model):
    command = 'printf "%s? " Name; read name; echo "Hello, $name"'
    model.script(says(call("run_command", command=command)), says("Done."))
    chat = plain()
    chat.enter("go", "t, run in your terminal", ASKS)
    chat.enter("t", "Name? ")
    chat.enter("Ada", "Hello, Ada", "BOB: Done.\nYou: ")
    assert "Hello, Ada" in model.sent("tool")[-1]
    assert chat.do("/mode ask") == "Mode: ask.\n"


@pytest.mark.parametrize("answer", ["y", "m Escape it", "n"])
def test_a_disputed_change(plain, model, configure, workspace, answer):
    configure(f"{GATE_ON}autoFix = false\n")
    reviewers = Reviewers(model)
    reviewers.script(SECURITY, verdict(False, "It leaks.", "Mask it."))
    model.script(says(WRITE), says("Done."))
    chat = plain("--auto-approve")
    chat.enter(
        "go",
        "Reviewer Code Quality approves.\n",
        "Reviewer Security objects: It leaks.\n  Suggestion: Mask it.\n",
        "y, apply anyway; m, send back with a note; n, drop",
        ASKS,
    )
    chat.enter("w", "Code Quality approves: Fine.", ASKS)
    assert "objects" not in chat.do(answer)
    assert (workspace / "a.txt").exists() == (answer == "y")
    assert ("Escape it" in reviewers.told_agent()[-1]) == answer.startswith("m")


@pytest.mark.parametrize("answer", ["y", "u"])
def test_what_a_command_has_already_written(plain, model, configure, workspace, answer):
    configure(f"{GATE_ON}autoFix = false\n")
    Reviewers(model).script(SECURITY, verdict(False, "It leaks."))
    model.script(says(call("run_command", command="echo x=1 > a.py")), says("Done."))
    chat = plain("--auto-approve")
    chat.enter("go", "has already changed a.py", "  added: x=1\n", "u, revert them", ASKS)
    chat.enter("n", "not one of the choices", ASKS)
    chat.do(answer)
    assert (workspace / "a.py").exists() == (answer == "y")
