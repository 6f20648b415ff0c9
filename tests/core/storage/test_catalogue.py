"""Listing, finding, renaming, deleting and expiry."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from bob_tui.core import commands, events
from bob_tui.core.errors import UsageError
from bob_tui.core.queries import DeleteSession, ListSessions, NewSession, OpenSession, RenameSession
from bob_tui.core.settings.folders import Folders
from bob_tui.core.storage import lock, schema
from bob_tui.core.storage.catalogue import find_session, list_sessions
from bob_tui.core.storage.removal import delete_session, expire_sessions
from bob_tui.core.storage.store import SessionStore
from tests.core.storage.saving import save
from tests.core.storage.test_sessions import store_dump
from tests.support.model import says
from tests.support.waiting import until

HALF_WRITTEN = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("DELETE FROM info")
database.executemany("INSERT INTO messages (body) VALUES (?)", [("x" * 5000,)] * 200)
os.kill(os.getpid(), 9)
"""


def listed(workspace):
    found = list_sessions(Folders.locate().sessions(workspace), pytest.fail)
    return [(info.title, status) for info, status in found]


async def titles(bob, words=""):
    return [row.title for row in await bob.ask(ListSessions(words))]


async def test_statuses_and_the_fallbacks_of_a_title(workspace):
    await save(workspace, "done", days=1)
    await save(workspace, "stopped", days=2, turn_finished=False)
    await save(workspace, "todos", days=3, has_open_todos=True)
    live = await save(workspace, "", "  The first\nmessage", days=4)
    bare = await save(workspace, "", " ", days=5)
    with lock.acquire(live):
        assert listed(workspace) == [
            *(("done", "completed"), ("stopped", "paused"), ("todos", "paused")),
            *(("The first message", "active"), (bare.name, "completed")),
        ]


async def test_the_order_survives_a_copy_that_resets_the_files_times(workspace):
    folders = [await save(workspace, f"{days} days", days=days) for days in range(1, 6)]
    for index in (1, 0, 4, 2):
        (folders[index] / "session.db").touch()
    assert [title for title, _ in listed(workspace)] == [f"{days} days" for days in range(1, 6)]
    assert find_session(folders[0].parent, " Latest") == folders[0]


async def test_an_id_can_be_cut_short_while_it_stays_unambiguous(workspace):
    first, _ = await save(workspace, "a", id="abc1"), await save(workspace, "b", id="abd2")
    assert find_session(first.parent, "ABC") == first
    with pytest.raises(UsageError, match="Several ids"):
        find_session(first.parent, "ab")
    for wanted in (" ", "*", "../" + first.parent.name, "bc1"):
        with pytest.raises(UsageError, match="has no session"):
            find_session(first.parent, wanted)


@pytest.mark.parametrize("tables", [1, len(schema.MIGRATIONS)])
async def test_a_database_that_was_never_written_to_is_passed_over(workspace, tables):
    real = await save(workspace, "real", days=1)
    (real.parent / "stillborn").mkdir()
    with closing(sqlite3.connect(real.parent / "stillborn/session.db")) as connection:
        connection.executescript("".join(schema.MIGRATIONS[:tables]))
    assert listed(workspace) == [("real", "completed")]
    assert find_session(real.parent, "latest") == real


async def test_a_write_that_a_kill_left_half_done_is_rolled_back(bob, workspace):
    folder = await save(workspace, "older", days=2)
    await save(workspace, "newer", days=1)
    killed = [sys.executable, "-c", HALF_WRITTEN, folder / "session.db"]
    subprocess.run(killed)  # noqa: ASYNC221
    assert (folder / "session.db-journal").stat().st_size
    assert [title for title, _ in listed(workspace)] == ["newer", "older"]
    assert len((await bob.start(resume=folder.name)).entries) == 2


@pytest.mark.parametrize("body", ["{", '{"type": "Later"}', '{"type": "SessionInfo", "x": 1}'])
async def test_a_damaged_session_is_named_and_can_be_deleted(bob, workspace, body):
    folder = await save(workspace, "damaged")
    with closing(sqlite3.connect(folder / "session.db")) as connection, connection:
        connection.execute("UPDATE info SET body = ?", (body,))
    warnings = []
    assert not list(list_sessions(folder.parent, warnings.append))
    assert folder.name in warnings[0]
    await bob.start()
    assert await titles(bob) == [f"Cannot be read: {folder.name}"]
    assert await titles(bob, "absent") == []
    with pytest.raises(UsageError, match=r"Cannot rename.*damaged"):
        await bob.ask(RenameSession("new", folder.name))
    await bob.ask(DeleteSession(folder.name))
    assert not folder.exists()


async def test_a_search_finds_words_in_titles_prompts_and_answers(bob, workspace):
    await save(workspace, "Rounding", "Die STRASSE", 'Use "100%" of a_b.', days=1)
    await save(workspace, "Other", "Größe", "rounding \ud83d", days=2)
    await bob.start()
    for words, expected in {
        " ROUNDING ": ["Rounding", "Other"],
        'round straße "100%"': ["Rounding"],
        "GRÖSSE": ["Other"],
        "größe a_b": [],
        "g_%": [],
        "UserEntry": [],
    }.items():
        assert await titles(bob, words) == expected


async def test_a_search_leaves_out_tool_output_and_what_was_cleared(bob, model, workspace):
    (workspace / "f").write_text('{"kind": "answer", "text": "needle"}')
    await bob.use("read_file", path="f")
    assert (await titles(bob, "needle"), await titles(bob, "done")) == ([], ["go"])
    bob.send(commands.ClearConversation())
    assert await titles(bob, "done") == []


async def test_renaming_keeps_the_order(bob, model, workspace):
    old = await save(workspace, "old", days=2)
    model.script(says("Done."))
    await bob.turn(text="open")
    await save(workspace, "newest", days=-1)
    before = await bob.ask(ListSessions())
    await bob.ask(RenameSession(" still\n old ", old.name))
    await bob.ask(RenameSession("[b]mine"))
    after = await bob.ask(ListSessions())
    assert [row.title for row in after] == ["newest", "[b]mine", "still old"]
    assert [row.updated_ms for row in after] == [row.updated_ms for row in before]
    with pytest.raises(UsageError, match="empty"):
        await bob.ask(RenameSession(" "))


async def test_a_chat_that_is_named_before_its_first_prompt_can_be_resumed(bob):
    task_id = (await bob.start()).status.task_id
    await bob.ask(RenameSession("For later"))
    assert (await bob.start(resume=task_id)).status.title == "For later"


async def test_an_old_format_is_searched_and_renamed_without_changing_its_form(bob):
    def stored():
        with closing(sqlite3.connect(database)) as connection:
            (body,) = connection.execute("SELECT body FROM info").fetchone()
            return connection.execute("PRAGMA user_version").fetchone(), json.loads(body)

    database = store_dump(bob.workspace, "format_1.sql")
    version, info = stored()
    await bob.start()
    await bob.ask(RenameSession("Renamed", "stored"))
    assert await titles(bob, "made it") == ["Renamed"]
    assert stored() == (version, info | {"title": "Renamed"})


async def test_a_session_that_is_open_elsewhere_is_left_alone(bob, workspace):
    folder = await save(workspace, "theirs")
    await bob.start()
    with lock.acquire(folder):
        (row,) = await bob.ask(ListSessions())
        assert (row.status, row.place[:8]) == ("active", "process ")
        for request in (RenameSession("mine", row.id), DeleteSession(row.id)):
            with pytest.raises(UsageError, match=row.place):
                await bob.ask(request)
    assert await titles(bob) == ["theirs"]
    assert (folder / "output/1.txt").exists()


async def test_a_session_that_is_deleted_just_before_it_opens_does_not_come_back(workspace):
    folder = await save(workspace, "going")
    store = SessionStore(folder)
    delete_session(folder)
    with pytest.raises(UsageError, match="Cannot open"):
        await store.load()
    await store.close()
    assert not folder.exists()


async def test_old_sessions_expire_in_every_workspace_unless_in_use(home, workspace):
    old, young = await save(workspace, "old", days=31), await save(workspace, "young", days=29)
    elsewhere = await save(home / "gone", "elsewhere", days=31)
    in_use = await save(workspace, "in use", days=400)
    remains = await save(workspace, "remains", days=31)
    foreign = await save(workspace, "foreign", days=31)
    (remains / "session.db").unlink()
    (foreign / "session.db").rename(foreign / "notes")
    with lock.acquire(in_use):
        expire_sessions(Folders.locate(), 30, threading.Event())
    assert set(home.glob("bob/sessions/*/*")) == {young, in_use, foreign}
    assert not (old.exists() or elsewhere.exists())


async def test_a_chat_of_an_earlier_format_does_not_expire(workspace):
    database = store_dump(workspace, "format_2.sql")
    os.utime(database, (0, 0))
    expire_sessions(Folders.locate(), 30, threading.Event())
    assert database.exists()


async def test_the_age_counts_from_the_close_and_the_queue_is_kept(bob, model, home):
    model.script(says("Half", model.hold()))
    await bob.submit()
    await bob.next(events.TextDelta)
    bob.send(commands.SubmitPrompt("then deploy", after_turn=True))
    assert (await bob.start(resume="latest")).queue == ()  # as for bob run
    (queued,) = (await bob.start(resume="latest", can_ask=True)).queue
    assert queued.text == "then deploy"
    await bob.ask(ListSessions())
    (database,) = home.glob("bob/sessions/*/*/session.db")
    os.utime(database, (0, 0))
    await bob.close()
    expire_sessions(Folders.locate(), 30, threading.Event())
    assert database.exists()


async def test_a_start_expires_old_sessions_but_not_the_one_that_it_resumes(bob, configure):
    configure("[sessions]\nmaxAgeDays = 2")
    resumed, other = [await save(bob.workspace, title, days=3) for title in ("resumed", "other")]
    await bob.start(resume=resumed.name)
    await until(lambda: not other.exists())
    await bob.close()
    assert listed(bob.workspace) == [("resumed", "completed")]


@pytest.mark.parametrize("setting", ["maxAgeDays = 0", "maxAgeDay = 0", "enabled = false"])
async def test_nothing_expires_when_that_or_saving_is_off(bob, configure, setting):
    configure(f"[sessions]\n{setting}")
    folder = await save(bob.workspace, "ancient", days=4000)
    await bob.use("list_directory")
    assert folder.exists()


async def test_with_sessions_off_chats_come_and_go_and_saved_ones_are_untouched(
    bob, configure, home
):
    configure("[sessions]\nenabled = false")
    folder = await save(bob.workspace, "saved")
    kept = shutil.copytree(folder, home / "kept")
    await bob.use("list_directory")
    for request in (ListSessions(), OpenSession(folder.name), DeleteSession(folder.name)):
        with pytest.raises(UsageError, match=r"sessions\.enabled"):
            await bob.ask(request)
    for request in (RenameSession("Mine"), NewSession(), DeleteSession()):
        await bob.ask(request)
    assert not (await bob.next(events.Snapshot)).status.title
    assert list(folder.parent.iterdir()) == [folder]
    assert (folder / "session.db").read_bytes() == (kept / "session.db").read_bytes()
