"""What BOB does when the model stops with todos open."""

import pytest

from bob_tui.core import commands, queries
from bob_tui.core.settings.folders import Folders
from bob_tui.core.storage.catalogue import list_sessions
from tests.support.changes import replace_in
from tests.support.model import call, says
from tests.support.todos import lists, others, own, send, take_up, write
from tests.support.waiting import until

STOP = says("Stopping.")


@pytest.fixture
async def eager(bob, configure):
    configure()
    await bob.start()
    return bob


async def asks_after(bob, *replies, choices=()):
    """The number of requests in a turn whose script never runs out."""
    before = len(bob.model.requests)
    bob.model.script(*replies, *[STOP] * 9)
    assert (await bob.turn(*choices)).ending == "completed"
    bob.model.replies.clear()
    return len(bob.model.requests) - before


async def resting(bob):
    await bob.close()
    sessions = Folders.locate().sessions(bob.workspace)
    return [status for _, status in list_sessions(sessions, pytest.fail)]


async def test_it_goes_on_three_times_a_turn_and_then_says_so(eager, model):
    assert await asks_after(eager, says(lists("a!", "b"))) == 2 + 3
    assert "- [ ] 2: b" in model.sent("user")[-1]
    assert (await eager.notices())[-2:] == [
        "Todos are still open, so BOB goes on (3 of 3).",
        "Todos are still open. /continue takes them up.",
    ]
    assert await asks_after(eager) == 1 + 3


async def test_the_setting_is_the_limit_even_if_the_list_changes(bob, configure):
    configure("[agent]\nmaxTodoContinuations = 1\n")
    await bob.start()
    assert await asks_after(bob, says(lists("a")), STOP, says(lists("b"))) == 4


async def test_it_ends_once_all_is_done(eager):
    assert await asks_after(eager, says(lists("a")), STOP, says(lists("a!"))) == 4


@pytest.mark.parametrize("mode", ["plan", "ask"])
async def test_not_in_a_mode_that_only_reads(eager, mode):
    await eager.start(mode=mode)
    assert await asks_after(eager, says(lists("a"))) == 2
    assert await own(eager) == ["a"]


async def test_not_after_a_rejection_until_there_is_a_new_list(eager):
    edit = says(call("write_file", path="f", content="x"))
    assert (
        await asks_after(eager, says(lists("a")), edit, says(lists("b")), choices=["reject"]) == 4
    )
    assert await asks_after(eager) == 1
    assert await asks_after(eager, says(lists("c"))) == 2 + 3


async def test_not_after_an_interrupt_until_continue(eager, model):
    model.script(says(lists("a")), says("Hm", model.hold()))
    await eager.submit()
    await until(lambda: len(model.requests) == 2)
    eager.send(commands.Interrupt())
    assert (await eager.finish()).ending == "interrupted"
    assert await asks_after(eager) == 1
    await take_up(eager, "Stopping.", lists("a!"))
    assert await own(eager) == ["a!"]


async def test_not_for_peoples_lines_or_another_chats_todos(eager, tasks):
    await asks_after(eager, says(lists("left")))
    write(tasks, tasks.read_text() + "- [ ] mine\n")
    await eager.start()
    assert await asks_after(eager) == 1
    assert await resting(eager) == ["completed", "paused"]


async def test_not_for_a_todo_that_a_person_has_just_ticked(eager, model, tasks):
    model.script(says(lists("a")), says("Hm", hold := model.hold()), STOP, STOP, STOP)
    await eager.submit()
    await until(lambda: len(model.requests) == 2)
    replace_in(tasks, "[ ] a", "[x] a")
    hold.set()
    await eager.finish()
    assert len(model.requests) == 2


async def test_a_chat_is_paused_for_as_long_as_its_todos_are_open(bob, tasks):
    await send(bob, "a")
    assert await resting(bob) == ["paused"]
    assert [todo.title for todo in (await bob.start(resume="latest")).todos.own] == ["a"]
    assert await resting(bob) == ["paused"]
    replace_in(tasks, "[ ] a", "[x] a")
    await bob.start(resume="latest")
    assert await resting(bob) == ["completed"]


async def test_a_look_at_the_file_does_not_count_as_work_on_the_chat(bob, tasks):
    async def listed():
        await bob.ask(queries.GetOlderEntries(0))  # waits for the store
        return list(list_sessions(Folders.locate().sessions(bob.workspace), pytest.fail))

    await send(bob, "a")
    before = await listed()
    write(tasks, tasks.read_text() + "- [ ] mine\n")
    assert await others(bob) == ["mine"]
    assert await listed() == before


async def test_open_todos_survive_a_summary(bob, model):
    await bob.use("manage_todo_list", todos=[{"title": "Round once", "note": "At the end"}])
    model.script(says("word " * 2000), says("Fine."), says("A summary."), says("Fine."))
    await bob.turn()
    await bob.turn()
    bob.send(commands.Compact())
    await bob.finish()
    await bob.turn()
    assert "- [ ] 1: Round once\n  Note: At the end" in model.sent("user")[0]


async def test_a_restart_does_not_forget_an_interrupt(eager, model):
    model.script(says(call("manage_todo_list", todos=["Deploy"])), says("Half", model.hold()))
    await eager.submit()
    await until(lambda: len(model.requests) == 2)
    eager.send(commands.Interrupt())
    await eager.finish()
    await eager.start(resume="latest")
    assert await asks_after(eager) == 1


async def test_the_log_does_not_quote_the_lines_that_were_taken_up(bob, model, tasks):
    tasks.parent.mkdir()
    tasks.write_text("- [ ] A private matter\n")
    model.script(says(call("write_file", path="a", content="x")), STOP)
    bob.send(commands.Continue(with_tasks=True))
    await bob.finish("once")
    (log,) = tasks.parent.glob("memory/*.md")
    assert log.read_text().endswith(" /continue (changed a)\n")


async def test_a_new_chat_learns_where_its_todos_came_from(bob, model):
    model.script(says(call("manage_todo_list", todos=["Backfill"])), STOP, STOP)
    await bob.turn(text="Migrate, but keep the legacy column")
    await bob.start()
    bob.send(commands.Continue(with_tasks=True))
    await bob.finish()
    assert "keep the legacy column" in model.sent("user")[0]
    assert (await bob.snapshot()).status.title == "Migrate, but keep the legacy column"
