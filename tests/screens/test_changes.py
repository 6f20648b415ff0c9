"""Hunks, the editor, the Changes screen and undo, by key."""

import pytest

from tests.support import in_process
from tests.support.changes import LINES, edit, replace_in, run
from tests.support.model import call, says
from tests.support.terminal import DOWN, ENTER, ESCAPE, F2, PAGE_DOWN, TAB, ctrl

launch = in_process.launch
FIRST, LAST = ("line 2\n", "early\n"), ("line 28\n", "late\n")
BOTH = LINES.replace(*FIRST).replace(*LAST)


@pytest.fixture
def file(workspace):
    (workspace / "f").write_text(LINES)
    return workspace / "f"


@pytest.fixture
def editor(home, monkeypatch):
    """Adds the line that is typed into it to the file."""
    script = home / "my editor"
    script.write_text('#!/bin/sh\necho "editing $1"; read -r line; echo "$line" >> "$2"\n')
    script.chmod(0o755)
    monkeypatch.setenv("EDITOR", f"'{script}' quietly")


@pytest.fixture
def asked(launch, model, file):
    def asked(content=BOTH, start=launch):
        model.script(says(call("write_file", path="f", content=content)), says("Finished."))
        terminal = start()
        terminal.press("go", ENTER)
        terminal.await_approval("Edit f")
        return terminal

    return asked


@pytest.fixture
def edited(launch, model, file):
    def edited(*more, size=(80, 24)):
        model.script(says(edit(*FIRST), edit(*LAST), *more), says("Finished."))
        terminal = launch(trust=True, auto_approve=True, size=size)
        terminal.press("fix it", ENTER)
        terminal.see("Finished.", "F2 changes")
        terminal.see_no("Esc interrupt")
        return terminal

    return edited


def test_a_hunk_is_left_out_by_key(asked, file):
    terminal = asked()
    terminal.press("j", " ", "k", " ", " ")
    terminal.see("[ ] left out", "y take 1/2")
    terminal.press("y")
    terminal.see("Finished.")
    assert file.read_text() == LINES.replace(*FIRST)


def test_scrolling_takes_the_cursor_along(asked, file):
    tall = "new\n" * 40
    terminal = asked(LINES.replace("line 2\n", tall).replace("line 28\n", tall))
    terminal.press(PAGE_DOWN * 6)
    terminal.see("hunk 2 of 2")
    terminal.press(" y")
    terminal.see("Finished.")
    assert file.read_text() == LINES.replace("line 2\n", tall)


def test_a_sentence_neither_unticks_a_hunk_nor_opens_the_editor(editor, asked, file):
    terminal = asked()
    terminal.press("so e e y")
    terminal.until(lambda: not terminal.approval_is_armed())
    terminal.await_approval("Edit f")
    terminal.press("y")
    terminal.see("Finished.")
    assert file.read_text() == BOTH


def test_the_proposal_is_edited_and_shown_again_before_it_lands(editor, asked, start, file):
    terminal = asked(start=start)
    terminal.press(" e")
    terminal.see("editing quietly")
    terminal.press("mine", ENTER)
    terminal.see("as you edited it")
    terminal.await_approval("Edit f")
    assert file.read_text() == LINES
    terminal.press("y")
    terminal.see("Finished.")
    assert file.read_text() == LINES.replace(*LAST) + "mine\n"


def test_a_missing_editor_is_named_and_the_approval_stays(asked, start, monkeypatch):
    monkeypatch.setenv("VISUAL", "no-such-editor")
    terminal = asked(start=start)
    terminal.press("e")
    terminal.see("no-such-editor was not found", "y approve")


def test_the_viewer_opens_its_file_in_the_editor(editor, start, model, file):
    model.script(says(call("open_file", path="f", line=3)), says("Finished."))
    terminal = start()
    terminal.press("go", ENTER)
    terminal.await_key("e open in your editor")
    terminal.press("e")
    terminal.see("editing quietly")
    terminal.press("mine", ENTER)
    terminal.see("Finished.")
    assert file.read_text() == LINES + "mine\n"


def test_changes_are_accepted_and_reverted_by_hunk(edited, file):
    terminal = edited(call("write_file", path="g", content="x\n"), size=(140, 40))
    terminal.see("Changes  2 files  +3 −2")
    terminal.press(F2, "are you sure")
    terminal.await_key("Esc close")
    terminal.press("j", "r", "r")
    terminal.see("Reverted a hunk of f")
    terminal.await_key("Esc close")
    assert file.read_text() == LINES.replace(*FIRST)
    terminal.press("a", "r")
    terminal.see("No changes are left")
    assert (file.read_text(), (file.parent / "g").exists()) == (LINES.replace(*FIRST), False)
    terminal.press(ESCAPE)
    terminal.see("Finished.")
    assert "Changes" not in terminal.text


def test_reverting_lines_that_the_user_edited_takes_a_second_key(edited, file):
    terminal = edited(call("write_file", path="e", content="x"))
    terminal.press(F2)
    terminal.await_key("Esc close")
    replace_in(file, "early", "mine")
    terminal.press(DOWN, "R")
    terminal.see("Press again")
    terminal.await_key("Esc close")
    assert "mine" in file.read_text()
    terminal.press("R")
    terminal.see("Reverted f")
    assert file.read_text() == LINES


def test_undo_previews_hides_the_turn_and_redo_brings_it_back(edited, file):
    terminal = edited(run("echo x > made"))
    terminal.press("/undo", ENTER, ENTER)
    terminal.await_key("Enter take back")
    terminal.see("changed while a command ran", "Not covered")
    assert file.read_text() == BOTH
    terminal.press(DOWN, " ", ENTER)
    terminal.see("Took back “fix it”", "│ › fix it")
    assert "Finished." not in terminal.text
    assert (file.read_text(), (file.parent / "made").exists()) == (LINES, True)

    terminal.press("/redo", ENTER)
    terminal.await_key("Enter redo")
    terminal.press(ENTER)
    terminal.see("Redid", "Finished.")
    assert file.read_text() == BOTH


def test_a_rewind_can_leave_the_conversation(edited, model, file):
    terminal = edited()
    model.script(says(edit("line 9\n", "nine\n")), says("Again."))
    terminal.press("more", ENTER)
    terminal.see("Again.")
    terminal.see_no("Esc interrupt")
    terminal.press("/rewind", ENTER, DOWN, ENTER)
    terminal.await_key("Enter take back")
    terminal.press(TAB, ENTER)
    terminal.see("Took back “fix it”: 1 file.", "Again.")
    assert file.read_text() == LINES


def test_a_conflict_is_shown_and_stops_the_undo(edited, file):
    terminal = edited()
    replace_in(file, "early", "mine")
    terminal.press("/undo", ENTER)
    terminal.await_key("Enter take back")
    terminal.press(ENTER)
    terminal.see("✗ 1 conflict", "− mine", "Nothing was changed")
    assert file.read_text() == BOTH.replace("early", "mine")
    terminal.press("x", ENTER)
    terminal.see("Left alone: f")
    assert file.read_text() == BOTH.replace("early", "mine")


def test_an_approval_beneath_the_viewer_is_announced_and_outlasts_a_second_escape(
    launch, model, file
):
    model.script(says(call("open_file", path="f"), edit(*FIRST)), says("Finished."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("An approval is waiting")
    terminal.press("\x1b[27u" * 2)  # two Escapes that cannot be taken for one sequence
    terminal.await_approval("Edit f")
    terminal.press("y")
    terminal.see("Finished.")
    assert file.read_text() == LINES.replace(*FIRST)


def test_what_lies_before_a_long_undone_turn_is_shown_after_a_restart(edited, launch, model):
    terminal = edited()
    model.script(says(*(call("list_terminals") for _ in range(210))), says("Again."))
    terminal.press("more", ENTER)
    terminal.see("Again.")
    terminal.see_no("Esc interrupt")
    terminal.press("/undo", ENTER)
    terminal.await_key("Enter take back")
    terminal.press(ENTER)
    terminal.see("Took back")
    terminal.press(ctrl("q"))
    terminal.exit_code()
    launch(resume="latest").see("Finished.", "Took back")


def test_with_nothing_to_do_the_commands_say_so(launch):
    terminal = launch()
    for command, told in {
        "/undo": "no turn to take back",
        "/redo": "nothing to redo",
        "/changes": "no changes",
        "/rewind": "no earlier prompt",
        "/terminals": "No terminal is open",
    }.items():
        terminal.press(command, ENTER)
        terminal.see(told)
