"""The commands, line by line."""

import re

from bob_tui.actions import ACTIONS
from bob_tui.cli.lines.printer import in_words
from bob_tui.cli.lines.slash import BY_LINE
from bob_tui.core.agent.host import QUEUE_WOULD_GO
from bob_tui.core.errors import STILL_WORKING
from tests.support.command_line import cli
from tests.support.model import call, says
from tests.support.reviewing import ONE_REVIEWER, finds_faults

__all__ = ["cli"]

WRITE = call("write_file", path="a.txt", content="new\n")


def replies(done):
    """What followed each piped line."""
    parts = re.split(r"^You: (.*)\n", done.stdout, flags=re.MULTILINE)
    assert "Traceback" not in done.stderr
    return list(zip(parts[1::2], parts[2::2], strict=True))


def test_every_action_is_carried_out_or_said_to_need_the_screen(cli, model):
    model.respond = lambda _: says("Fine.")
    names = [action.name for action in ACTIONS if action.name != "quit"]
    # The second line declines whatever the first may ask.
    done = cli("--plain", piped="".join(f"/{name}\n\n" for name in names) + "/quit\nunread\n")
    told = dict(replies(done))
    assert list(told) == [f"/{name}" for name in (*names, "quit")]
    on_screen = told["/help"].partition("These need the full screen: ")[2].strip(".\n").split(", ")
    for name in names:
        assert told[f"/{name}"]
        is_refused = f"/{name} needs the full screen" in told[f"/{name}"]
        assert is_refused == (f"/{name}" in on_screen) == (name not in BY_LINE)
    assert not re.search(r"(?m): \.$", told["/help"])
    assert not re.findall(r".*[^\x00-\x7f].*", done.stdout)


def test_advice_names_no_key_of_the_full_screen():
    assert in_words(STILL_WORKING).endswith("stop it with Ctrl+C.")
    assert in_words(QUEUE_WOULD_GO).endswith("remove them with /queue.")


def test_what_is_not_built_in_goes_to_the_session(cli, model, workspace, home):
    (home / "bob/commands").mkdir()
    (home / "bob/commands/greet.md").write_text("---\ndescription: Say hello\n---\nGreet $1.\n")
    (workspace / "a.txt").write_text("the content\n")
    model.respond = lambda _: says("Fine.")
    lines = "/greet Ada", "/gret", "/etc/hosts is odd", "see @a.txt", "!seq 30", "/skills", "/new x"
    told = dict(replies(cli("--plain", piped="\n".join(lines))))
    assert "Did you mean /greet?" in told["/gret"]
    assert "".join(f"  {number}\n" for number in range(1, 31)) in told["!seq 30"]
    assert "Command /greet: Say hello" in told["/skills"]
    assert "takes nothing" in told["/new x"]
    greeting, path, mention = model.sent("user")
    assert ("Greet Ada." in greeting, path, "the content" in mention) == (True, lines[2], True)


def test_changes_are_previewed_before_they_are_taken_back(plain, model, workspace):
    model.script(says(WRITE), says("Done."))
    chat, file = plain("--auto-approve"), workspace / "a.txt"
    chat.do("write it")
    assert "1. a.txt: create, 1 line added, 0 removed." in chat.do("/changes")
    assert "  added 1: new\n" in chat.do("/changes 1")
    chat.enter("/undo", "  removed 1: new\n", "1 prompt will leave", "or n: ")
    assert (chat.do("n"), file.exists()) == ("Nothing was changed.\n", True)
    chat.enter("/rewind", "1. write it (1 file)", "for none: ")
    chat.enter("1", "or n: ")
    chat.do("y")
    assert not file.exists()
    chat.enter("/redo", "  added 1: new\n", "or n: ")
    chat.do("y")
    assert file.exists()
    chat.enter("/changes revert 1", "Revert a.txt? y or n: ")
    assert ("Reverted a.txt" in chat.do("y"), file.exists()) == (True, False)


def test_an_undo_spares_what_the_user_has_edited_since(plain, model, workspace):
    model.script(says(WRITE), says("Done."))
    chat = plain("--auto-approve")
    chat.do("write it")
    (workspace / "a.txt").write_text("mine\n")
    chat.enter("/undo", "a.txt will stay as it is.", "or n: ")
    assert "Not done" not in chat.do("y")
    assert (workspace / "a.txt").read_text() == "mine\n"


def test_findings_are_read_dismissed_and_fixed(plain, model, configure, workspace):
    configure(ONE_REVIEWER)
    (workspace / "a.py").write_text("x = 1  # FAULT Bad name\n")
    model.respond = finds_faults
    chat = plain()
    assert "Open: 1 error" in chat.do("/review all")
    assert chat.do("/findings").startswith("1. Error in a.py:1: Bad name (Code Quality)\n")
    assert "  1: x = 1" in chat.do("/findings 1")
    chat.do("/findings dismiss 1 It is Fine")
    assert chat.do("/findings").startswith("0 of 1 are open.")
    assert "Reason: It is Fine" in chat.do("/findings 1")
    chat.do("/findings reopen 1")
    model.respond = lambda _: says("Fixed.")
    chat.enter("/findings fix 1", "BOB: Fixed.")
    assert "Bad name" in model.sent("user")[-1]
    assert chat.output.isascii()


def test_chats_are_renamed_exported_and_opened_again(cli, model, workspace):
    todo = {"id": 1, "title": "Sweep", "status": "completed"}
    model.script(says(call("manage_todo_list", todos=[todo])), says("One."), says("Two."))
    lines = "first\n/todos\n/rename Old chat\n/export out.md\n/new\nsecond\n/sessions old\n1\n"
    done = cli("--plain", piped=lines)
    assert dict(replies(done))["/todos"] == "Done: Sweep\n"
    assert "One." in (workspace / "out.md").read_text()
    assert "BOB: One." in done.stdout.partition("Title: Old chat\nYou: first\n")[2]
