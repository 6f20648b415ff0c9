"""Swapping the open session for another."""

import asyncio
import sqlite3
from contextlib import aclosing, closing

import pytest

from bob_tui.core import commands, events, queries
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.queries import DeleteSession, ListSessions, NewSession, OpenSession
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import UserEntry
from bob_tui.core.storage import lock
from tests.core.storage.saving import save
from tests.support.model import call, says


@pytest.fixture
def two_profiles(configure, model):
    configure(f'[[models]]\nname = "Other"\nendpoint = "{model.url}"\nmodel = "other"')


async def swap(bob, request):
    await bob.ask(request)
    return await bob.next(events.Snapshot)


async def test_a_new_chat_keeps_the_picks_but_no_rights_and_no_history(bob, model, two_profiles):
    await bob.start(trust=True)
    await bob.use("run_command", "group", command="touch a")
    picks = commands.PickModel("Other"), commands.PickPrompt("Python"), commands.SetMode("plan")
    for command in (*picks, commands.SetAutoApprove(True)):
        bob.send(command)
    old = await bob.snapshot()
    new = await swap(bob, NewSession())

    assert (new.status.profile, new.status.prompt, new.status.mode) == ("Other", "Python", "plan")
    assert (new.entries, new.changes, new.status.title) == ((), (), "")
    assert new.status.trusted and not new.status.auto_approve
    assert not (await bob.ask(queries.ListPermissions())).entries
    model.script(says("Hello."))
    await bob.turn(text="hi")
    assert model.sent("user") == ["hi"]
    rows = [(row.id, row.status, row.place) for row in await bob.ask(ListSessions())]
    assert rows == [(new.status.task_id, "active", ""), (old.status.task_id, "completed", "")]

    back = await swap(bob, OpenSession(old.status.task_id))
    assert (back.entries, back.changes) == (old.entries, old.changes)


async def test_the_flags_hold_for_the_first_chat_only(bob, two_profiles):
    first = await save(bob.workspace, "first")
    other = await save(bob.workspace, "other", mode="ask", profile="Local")
    await bob.start(resume=first.name, model="Other", mode="plan", trust=True, auto_approve=True)
    status = (await swap(bob, OpenSession(other.name))).status
    assert (status.profile, status.mode, status.auto_approve) == ("Local", "ask", False)

    bob.send(commands.SetTrust(False))
    while (await bob.next(events.StatusChanged)).status.trusted:
        pass
    status = (await swap(bob, NewSession())).status
    assert not status.trusted and status.task_id not in (first.name, other.name)


async def test_unlocked_keys_stay_unlocked(bob, model):
    secrets = SecretStore(Folders.locate())
    secrets.unlock("open sesame")
    secrets.set("Local", "sk-0123456789abcdef", "encrypted")
    await bob.start()
    await bob.ask(queries.Unlock("open sesame"))
    await swap(bob, NewSession())
    await bob.use("list_directory")
    assert model.headers[-1]["Authorization"] == "Bearer sk-0123456789abcdef"


async def test_every_subscriber_follows_also_one_that_had_stalled(bob):
    await bob.start()
    async with aclosing(bob.client.subscribe()) as stalled:
        await anext(stalled)
        await bob.use("list_directory")
        await swap(bob, NewSession())
        newest = await swap(bob, NewSession())
        assert (await anext(stalled)).status.task_id == newest.status.task_id


async def test_what_is_sent_during_a_swap_reaches_the_new_chat_in_order(bob, model):
    await bob.use("list_directory")
    model.script(says("One."), says("Two."))
    asking = asyncio.create_task(bob.ask(NewSession()))
    await asyncio.sleep(0)
    bob.send(commands.SubmitPrompt("first"))
    bob.send(commands.SubmitPrompt("second", after_turn=True))
    asking.cancel()  # as when the terminal that asked is lost
    assert not (await bob.next(events.Snapshot)).entries
    await bob.finish()
    await bob.finish()
    assert model.sent("user") == ["first", "second"]


async def test_a_swap_waits_for_the_turn_the_queue_and_background_commands(bob, model):
    async def refused(reason):
        for request in (NewSession(), OpenSession(other.name), DeleteSession()):
            with pytest.raises(BobError, match=reason):
                await bob.ask(request)

    other = await save(bob.workspace, "other")
    model.script(says(call("run_command", command="sleep 600", background=True, terminal="web")))
    model.script(says("Started", model.hold()))
    await bob.start(trust=True, auto_approve=True)
    await bob.submit()
    await bob.next(events.TextDelta)
    await refused("still working")
    bob.send(commands.SubmitPrompt("later", after_turn=True))
    bob.send(commands.Interrupt())
    await bob.finish()
    await refused("still queued")
    bob.send(commands.WithdrawPrompt(0))
    await refused("in the background")
    await bob.ask(queries.StopTerminal("web"))
    while (await bob.snapshot()).status.running_terminals:
        await bob.next(events.StatusChanged)
    assert not (await swap(bob, NewSession())).entries


@pytest.mark.parametrize("fault", ["open in process", "newer BOB", "Cannot open", "config.toml"])
async def test_a_chat_that_cannot_be_opened_leaves_the_open_one_as_it_is(bob, home, fault):
    folder = await save(bob.workspace, "other")
    await bob.use("list_directory")
    before = await bob.snapshot()
    with lock.acquire(folder) as held:
        if fault != "open in process":
            held.close()
        if fault == "newer BOB":
            with closing(sqlite3.connect(folder / "session.db")) as connection:
                connection.execute("PRAGMA user_version = 99")
        elif fault == "Cannot open":
            (folder / "session.db").write_text("not a database" * 100)
        elif fault == "config.toml":
            (home / "bob/config.toml").write_text("[[")
        with pytest.raises(UsageError, match=fault):
            await bob.ask(OpenSession(folder.name))
    assert not lock.is_held(folder)
    assert await bob.snapshot() == before
    assert await bob.use("list_directory")


async def test_deleting_the_open_chat_removes_its_output_and_starts_another(bob, home):
    await bob.use("run_command", "once", command="seq 100000 | tee numbers")
    assert list(home.glob("bob/sessions/*/*/output/*"))
    await swap(bob, DeleteSession())
    assert await bob.notices() == ["The chat is deleted."]
    await swap(bob, DeleteSession())
    assert not any(isinstance(entry, UserEntry) for entry in (await bob.snapshot()).entries)
    await bob.close()
    assert not list(home.glob("bob/sessions/*/*"))
    assert (bob.workspace / "numbers").exists()
