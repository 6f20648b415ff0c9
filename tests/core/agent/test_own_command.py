"""A command that the user types after "!"."""

from bob_tui.core import commands, events, queries
from bob_tui.core.state import OWN_COMMAND, ToolEntry
from tests.support.model import call, says
from tests.support.waiting import until


async def last_step(bob):
    return [each for each in (await bob.snapshot()).entries if isinstance(each, ToolEntry)][-1]


async def test_it_runs_unasked_in_any_mode_and_the_model_hears_of_it_later(bob, workspace, model):
    await bob.start(mode="ask")
    assert (await bob.turn(text="!seq 30; touch made; exit 3")).ending == "completed"
    entry = await last_step(bob)
    assert (entry.name, entry.state, model.requests) == (OWN_COMMAND, "error", [])
    assert entry.tail.startswith("… 11 more lines above\n12\n")
    assert (workspace / "made").exists()
    assert await bob.ask(queries.ListChanges()) == ()
    model.script(says("Seen."))
    await bob.turn(text="why?")
    (sent,) = model.sent("user", 0)
    assert "$ seq 30; touch made; exit 3\n1\n2\n" in sent
    assert sent.endswith("[exit code 3]\n```\n\nwhy?")
    assert (await bob.snapshot()).status.title == "why?"


async def test_it_shares_the_agents_terminal(bob, model):
    await bob.start(trust=True, auto_approve=True)
    await bob.turn(text="! export COLOUR=green")
    assert "green" in await bob.use("run_command", command="echo $COLOUR")


async def test_an_image_or_a_leading_space_is_a_message(bob, model):
    for text in ("![shot](a.png)", " !important", "!"):
        model.script(says("Seen."))
        await bob.turn(text=text)
        assert model.sent("user", -1)[-1] == text


async def test_while_bob_works_it_runs_in_its_place_at_the_next_step(bob, model):
    hold = model.hold()
    model.script(says(hold, call("list_directory")), says("Done."))
    await bob.submit("go")
    await until(lambda: model.requests)
    for text in ("before", "!echo mid''dle", "after"):
        await bob.submit(text)
    hold.set()
    await bob.finish()
    sent = model.sent("user", 1)[-1]
    assert sent.index("before") < sent.index("middle") < sent.index("after")


async def test_an_interrupt_ends_it_and_keeps_its_output(bob, workspace):
    await bob.submit("!echo begun; touch ready; sleep 300")
    await until((workspace / "ready").exists)
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    assert (await last_step(bob)).tail.startswith("begun")


async def test_two_marks_ask_for_the_users_terminal(bob):
    await bob.submit("!!sudo true")
    request = await bob.next(events.HandOverRequested)
    assert request.command == "sudo true"
    bob.send(commands.FinishHandOver(request.approval_id, 0, "typed"))
    await bob.finish()
    assert (await last_step(bob)).tail == "typed"
