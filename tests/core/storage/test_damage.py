"""A damaged session is set aside and rescued, and one from a newer BOB is left as it is."""

import os
import threading
import time

import pytest

from bob_tui.cli.tasks import list_tasks
from bob_tui.core import queries
from bob_tui.core.errors import UsageError
from bob_tui.core.history import AssistantMessage, UserMessage
from bob_tui.core.search_queries import SearchChat
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import TextEntry, UserEntry
from bob_tui.core.storage.records import Checkpoint
from bob_tui.core.storage.removal import expire_sessions
from bob_tui.core.storage.rescue import LOST
from bob_tui.core.storage.schema import SessionInfo
from bob_tui.core.storage.store import SessionStore
from tests.support.changes import edit, turn, undo
from tests.support.disk import PAGE, full_disk, run_sql, spoil_page
from tests.support.model import says

TURNS = 30


@pytest.fixture
async def database(workspace):
    """Of a chat whose tables have several pages each."""
    store = SessionStore(Folders.locate().sessions(workspace) / "chat")
    store.save_info(SessionInfo("chat", workspace.as_uri(), "Long"))
    for number in range(TURNS):
        prompt, answer = f"Prompt {number}.", f"Answer {number}." + " and so on" * 50
        store.put_record(Checkpoint(2 * number, 2 * number, starts_turn=True))
        store.add_message(UserMessage(prompt))
        store.add_message(AssistantMessage(answer))
        store.save_entry(UserEntry(2 * number, prompt))
        store.save_entry(TextEntry(2 * number + 1, "answer", answer))
    await store.close()
    return store.folder / "session.db"


def sql(statement):
    return lambda database: run_sql(database, statement)


def garbage(database):
    database.write_bytes(b"not a database" * 1000)


def cut_short(database):
    os.truncate(database, database.stat().st_size - 2 * PAGE - 100)


def bad_page(database):
    spoil_page(database, b"Answer 15.")


PARTIAL = {
    "cut short": cut_short,
    "bad page": bad_page,
    "no JSON": sql("UPDATE messages SET body = '{' WHERE id = 9"),
    "no text": sql("UPDATE entries SET body = CAST(x'ff' AS TEXT) WHERE id = 9"),
    "wrong kind": sql("UPDATE records SET body = '[]' WHERE rowid = 9"),
    "bad info": sql("""UPDATE info SET body = '{"type": "Later"}'"""),
    "no info": sql("DELETE FROM info"),
    "no table": sql("DROP TABLE records"),
}


def expire(database):
    os.utime(database, (0, 0))
    expire_sessions(Folders.locate(), 30, threading.Event())


@pytest.mark.parametrize("damage", PARTIAL.values(), ids=PARTIAL)
async def test_the_file_is_kept_and_the_chat_goes_on_with_the_rest(bob, model, database, damage):
    damage(database)
    damaged = database.read_bytes()
    expire(database)
    list_tasks(bob.workspace, 20)
    entries = (await bob.start(resume="chat")).entries

    aside = database.with_name("session.db.damaged-1")
    assert f"set aside as {aside}." in entries[-1].text
    assert [entry.id for entry in entries] == list(range(len(entries)))
    assert len(entries) >= 2 * TURNS
    assert entries[0].text == "Prompt 0."
    assert sum(entry.text == LOST for entry in entries) < TURNS / 2
    model.script(says("Again."))
    assert (await bob.turn(text="more")).ending == "completed"
    assert "Prompt 0." in model.sent("user")[0]
    before = await bob.snapshot()
    assert (await bob.start(resume="chat")).entries == before.entries
    await bob.close()
    expire(database)
    assert [file.read_bytes() for file in database.parent.glob("*damaged*")] == [damaged]


async def test_what_lies_beyond_a_bad_page_is_rescued_in_its_place(bob, database):
    bad_page(database)
    entries = (await bob.start(resume="chat")).entries
    assert (entries[31].text, entries[58].text) == (LOST, "Prompt 29.")
    prompts = await bob.ask(queries.ListPrompts())
    assert (prompts[0].text, prompts[-1].text) == ("Prompt 29.", "Prompt 0.")


async def test_garbage_is_set_aside_and_stands_in_no_later_chats_way(bob, database, capsys):
    garbage(database)
    damaged = database.read_bytes()
    expire(database)
    list_tasks(bob.workspace, 20)
    assert "damaged (file is not a database). bob --resume chat" in capsys.readouterr().err
    with pytest.raises(UsageError, match=r"set aside as .*session\.db\.damaged-1\. Pick another"):
        await bob.start(resume="latest")
    expire(database.with_name("lock"))
    assert database.with_name("session.db.damaged-1").read_bytes() == damaged
    with pytest.raises(UsageError, match="no saved session"):
        await bob.start(resume="latest")


async def test_without_room_for_a_rescue_nothing_is_moved(bob, database):
    bad_page(database)
    damaged = database.read_bytes()
    with full_disk(), pytest.raises(UsageError, match="room on the disk"):
        await bob.start(resume="chat")
    assert sorted(os.listdir(database.parent)) == ["lock", "session.db"]
    assert database.read_bytes() == damaged


@pytest.mark.parametrize("damage", [garbage, lambda file: spoil_page(file, b"Answer 29.")])
async def test_damage_under_a_running_chat_costs_the_model_nothing(bob, model, database, damage):
    await bob.start(resume="chat")
    await bob.ask(queries.ListSessions())
    damage(database)
    model.script(says("One."), says("Two."))
    await bob.turn(text="more")
    await bob.start(resume="chat")
    await bob.turn(text="again")
    assert model.requests[1]["messages"][1:-2] == model.requests[0]["messages"][1:]
    assert len([text for text in await bob.notices() if "set aside" in text]) == 1


async def test_damage_that_only_a_search_meets_is_rescued_then(bob, database):
    run_sql(database, "UPDATE entries SET detail = '{' WHERE id = 1")
    await bob.start(resume="chat")
    assert len(await bob.ask(SearchChat("and so on"))) == TURNS - 1
    assert "set aside" in (await bob.notices())[-1]


@pytest.mark.parametrize("table", ["messages", "records"])
async def test_undo_outlasts_a_rescue_only_with_a_whole_journal(bob, workspace, home, table):
    (file := workspace / "f").write_text("a\n")
    await turn(bob, edit("a", "b"), edit("b", "c"))
    await bob.close()
    (database,) = home.glob("bob/sessions/*/*/session.db")
    row = "key = 'Step 0'" if table == "records" else "id = 2"
    run_sql(database, f"UPDATE {table} SET body = '' WHERE {row}")
    await bob.start(resume="latest")
    await undo(bob)
    assert file.read_text() == ("c\n" if table == "records" else "a\n")


@pytest.mark.parametrize("damage", [lambda _: None, cut_short], ids=["whole", "cut short"])
async def test_nothing_touches_the_database_of_a_newer_bob(bob, database, damage):
    run_sql(database, "PRAGMA user_version = 99")
    damage(database)
    newer = database.read_bytes()
    database.with_name("lock").write_text("")
    expire(database)
    assert database.with_name("lock").read_text() == ""  # nor was it held, even for a moment
    list_tasks(bob.workspace, 20)
    await bob.start()
    assert await bob.ask(queries.ListSessions("Answer")) == ()
    with pytest.raises(UsageError):
        await bob.ask(queries.RenameSession("Mine", "chat"))
    with pytest.raises(UsageError, match="newer BOB; upgrade"):
        await bob.ask(queries.OpenSession("chat"))
    assert sorted(os.listdir(database.parent)) == ["lock", "session.db"]
    assert (database.read_bytes(), database.stat().st_mtime) == (newer, 0)


@pytest.mark.parametrize("damage", [lambda file: os.truncate(file, 0), garbage])
async def test_latest_never_falls_back_from_a_lost_chat(bob, model, database, damage):
    model.script(says("Older."))
    await bob.turn()
    await bob.close()
    (older,) = (f for f in database.parents[1].glob("*/session.db") if f != database)
    damage(database)
    os.utime(database, (time.time() + 60,) * 2)
    if damage is garbage:
        with pytest.raises(UsageError, match="set aside"):
            await bob.start(resume="latest")
    with pytest.raises(UsageError, match=f"newest session, chat. .* --resume {older.parent.name}"):
        await bob.start(resume="latest")


async def test_a_chat_of_another_folder_says_which(bob, database, workspace):
    bob.workspace = workspace.rename(workspace.with_name("moved"))
    with pytest.raises(UsageError, match=r'no session "cha"; it belongs to ~/shop\. Start BOB'):
        await bob.start(resume="cha")
