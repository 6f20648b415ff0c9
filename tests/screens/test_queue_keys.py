"""The queue, by key."""

import pytest

from tests.screens.test_writing import see_draft
from tests.support import in_process
from tests.support.model import says
from tests.support.terminal import BACKSPACE, DELETE, DOWN, ENTER, ESCAPE, TAB, UP, ctrl

launch = in_process.launch


@pytest.fixture
def holds(model):
    """The first two turns each go on until they are let go."""
    holds = model.hold(), model.hold()
    model.script(says("First", holds[0]), says("Second", holds[1]), *[says("Done.")] * 4)
    return holds


def finish(terminal, model, holds, turns):
    for hold in holds:
        hold.set()
    terminal.until(lambda: len(model.requests) >= turns)
    terminal.see_no("Queued")
    return model.sent("user")


def test_a_burst_moves_removes_edits_and_hurries_messages(start, model, holds):
    terminal = start()
    terminal.press("go", ENTER, "a", TAB, "b", TAB, "c", TAB, "d", TAB, "e", TAB, "mine")
    terminal.press(UP, DELETE, "K", "K", "K", "J", UP, BACKSPACE, ENTER, "2", ENTER, "!")
    terminal.see("Queued 3  d2")
    see_draft(terminal, "mine!")
    terminal.press(ctrl("u"), "/queue", ENTER, TAB)
    terminal.see("at the next step", "Shift+K/J move")
    terminal.press(DOWN, "typed")
    see_draft(terminal, "typed")
    assert finish(terminal, model, holds, turns=4) == ["go", "c", "d2", "b"]


def test_only_the_edited_message_is_held(launch, model, holds):
    terminal = launch()
    terminal.press("go", ENTER, "one", TAB, "two", TAB, "mine", UP, UP, ENTER, " more")
    terminal.see("held for editing", "Editing a queued message")
    for hold in holds:
        hold.set()
    terminal.see("Second", "Queued 1")
    see_draft(terminal, "one more")
    terminal.press(ESCAPE)
    see_draft(terminal, "mine")
    terminal.see("Done.")
    assert model.sent("user") == ["go", "two", "one"]
    terminal.press(UP)
    see_draft(terminal, "one more")


def test_the_queue_drains_while_it_has_the_focus(launch, model, holds):
    terminal = launch()
    terminal.press("go", ENTER, "one", TAB, "two", TAB, UP, UP)
    terminal.see("Queued 2 › one")
    holds[0].set()
    terminal.see("Queued 1 › two")
    assert finish(terminal, model, holds, turns=3) == ["go", "one", "two"]


def test_an_interrupt_pauses_the_queue_and_escape_in_it_does_not_interrupt(launch, model, holds):
    terminal = launch()
    terminal.press("go", ENTER, "one", TAB, UP)
    terminal.see("First", "Esc back")
    terminal.press(ESCAPE)
    terminal.see("after this turn · ↑ edits")
    terminal.press(ESCAPE)
    terminal.see("paused · ↑ edits")
    terminal.press(UP, TAB)
    terminal.see("Second")
    assert model.sent("user")[-1].endswith("one")
