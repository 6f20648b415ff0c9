"""Editing, moving and sending what is queued."""

import pytest

from bob_tui.core import commands, events
from bob_tui.core.state import UserEntry
from tests.support.model import call, says
from tests.support.waiting import until


@pytest.fixture
async def hold(bob, model):
    """A turn waits for it, with a, b and c queued under the ids 0 to 2."""
    hold, first = model.hold(), iter([True])
    model.respond = lambda _: (
        says(hold, call("list_directory")) if next(first, False) else says(".")
    )
    await bob.submit("go")
    await until(lambda: model.requests)
    for text in "abc":
        bob.send(commands.SubmitPrompt(text, after_turn=True))
    return hold


async def after_turns(bob, turns):
    for _ in range(turns):
        await bob.finish()
    now = await bob.snapshot()
    assert not now.status.busy
    return [e.text for e in now.entries if isinstance(e, UserEntry)], [p.text for p in now.queue]


async def test_the_order_is_the_users(bob, hold):
    for command in (
        commands.MovePrompt(2, -9),
        commands.MovePrompt(0, 1),
        commands.MovePrompt(7, 1),
    ):
        bob.send(command)
    hold.set()
    assert await after_turns(bob, 4) == (["go", "c", "b", "a"], [])


async def test_only_the_entry_being_edited_is_held(bob, hold):
    bob.send(commands.HoldPrompt(0))
    hold.set()
    assert await after_turns(bob, 3) == (["go", "b", "c"], ["a"])
    bob.send(commands.EditPrompt(0, "A"))
    assert await after_turns(bob, 1) == (["go", "b", "c", "A"], [])
    bob.send(commands.EditPrompt(1, "too late"))
    assert (await after_turns(bob, 1))[0][-1] == "too late"


async def test_send_now_reaches_the_running_turn(bob, hold, model):
    bob.send(commands.SendPromptNow(2))
    hold.set()
    assert await after_turns(bob, 3) == (["go", "c", "a", "b"], [])
    assert model.sent("user", 1)[-1] == "c"


async def test_an_interrupt_pauses_it_through_edits_and_commands(bob, hold):
    await bob.next(events.QueueChanged)
    bob.send(commands.Interrupt())
    await bob.finish()
    for command in (commands.HoldPrompt(0), commands.EditPrompt(0), commands.EditPrompt(1, " ")):
        bob.send(command)
    await bob.submit("!true")
    assert await after_turns(bob, 1) == (["go"], ["a", "c"])
    bob.model.respond = lambda _: says(".")
    bob.send(commands.SendPromptNow(2))
    assert await after_turns(bob, 2) == (["go", "c", "a"], [])
