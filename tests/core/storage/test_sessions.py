import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bob_tui.core import commands, events
from bob_tui.core.errors import UsageError
from bob_tui.core.queries import GetOlderEntries, GetSubAgentEntries, GetToolDetail
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import ToolDetail, UserEntry
from bob_tui.core.storage import schema
from bob_tui.core.storage.catalogue import list_sessions
from tests.support.changes import redo, undo
from tests.support.driver import Driver
from tests.support.model import call, says


def database(home):
    (path,) = home.glob("bob/sessions/*/*/session.db")
    return path


async def test_a_resumed_session_has_its_transcript_history_mode_and_model(bob, model, configure):
    configure(f'[[models]]\nname = "Other"\nendpoint = "{model.url}"\nmodel = "other"')
    await bob.start(model="other")
    await bob.use("list_directory")
    bob.send(commands.SetMode("ask"))
    before = await bob.snapshot()
    after = await bob.start(resume=before.status.task_id.upper())

    assert (after.entries, after.status) == (before.entries, before.status)
    assert await bob.client.query(GetToolDetail(1)) == ToolDetail("[The folder is empty.]")
    model.script(says("Again."))
    await bob.turn(text="more")
    assert model.requests[-1]["messages"][1:-2] == model.requests[-2]["messages"][1:]


async def test_a_snapshot_holds_one_page_and_the_rest_can_be_fetched(bob, model):
    model.script(says(*(call("list_directory") for _ in range(250))), says("Done."))
    await bob.turn()
    page = (await bob.snapshot()).entries
    older = await bob.client.query(GetOlderEntries(page[0].id))

    assert len(page) == 200
    assert [entry.id for entry in older + page] == list(range(252))
    assert {entry.state for entry in (older + page)[1:-1]} == {"success"}


async def test_an_unused_session_leaves_no_trace_and_a_used_one_is_private(bob, home):
    await bob.start(auto_approve=True)
    await bob.close()
    assert os.listdir(home / "bob") == ["config.toml"]
    await bob.use("list_directory")
    await bob.close()
    assert (home / "bob/sessions").stat().st_mode & 0o777 == 0o700
    assert os.listdir(bob.workspace) == []


async def test_with_sessions_off_nothing_is_stored_yet_output_can_be_opened(bob, home, configure):
    configure("[sessions]\nenabled = false")
    await bob.use("run_command", "once", command="seq 100000")
    assert (await bob.client.query(GetToolDetail(1))).text.startswith("1\n2\n")
    await bob.close()
    assert os.listdir(home / "bob") == ["config.toml"]


async def test_a_live_session_cannot_be_opened_twice(bob, model):
    await bob.use("list_directory")
    await bob.client.query(GetToolDetail(1))
    with pytest.raises(UsageError, match=f"open in process {os.getpid()}"):
        await Driver(bob.workspace, model).start(resume="latest")


async def test_a_chat_that_cannot_be_saved_says_so_once_and_catches_up(bob, home):
    (home / "bob/sessions").write_text("in the way")
    await bob.use("run_command", "once", command="true")
    (warning,) = await bob.notices()
    assert "not being saved" in warning
    assert await bob.client.query(GetToolDetail(1)) == ToolDetail("No output was saved.")

    (home / "bob/sessions").unlink()
    await bob.close()
    assert (await bob.start(resume="latest")).entries[0] == UserEntry(0, "go")


async def test_a_later_migration_runs_once_and_keeps_the_chat(bob, monkeypatch):
    await bob.use("list_directory")
    await bob.close()
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE later (x);"))
    for _ in range(2):
        assert len((await bob.start(resume="latest")).entries) == 3


def store_dump(workspace, name):
    folder = Folders.locate().sessions(workspace) / "stored"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "session.db")) as connection:
        connection.executescript(Path(__file__).with_name(name).read_text())
    return folder / "session.db"


def test_listing_sessions_does_not_migrate_them(workspace):
    database = store_dump(workspace, "format_1.sql")
    stored = database.read_bytes()
    ((info, _),) = list_sessions(database.parents[1], warn=pytest.fail)
    assert (info.title, database.read_bytes()) == ("Make a file", stored)


async def test_a_session_stored_in_format_1_opens_whole(bob, model):
    store_dump(bob.workspace, "format_1.sql")
    snapshot = await bob.start(resume="latest")

    assert [type(entry).__name__ for entry in snapshot.entries] == [
        *("UserEntry", "TextEntry", "ToolEntry", "TextEntry", "NoticeEntry")
    ]
    assert (snapshot.status.title, snapshot.status.mode) == ("Make a file", "plan")
    assert await bob.client.query(GetToolDetail(2)) == ToolDetail("@@ line 1\n+ä", is_diff=True)
    model.script(says("Hi."))
    await bob.submit("hi")
    await bob.next(events.TurnEnded)
    assert [message["content"] for message in model.requests[0]["messages"][1:]] == [
        *("Make a file", None, "Created a (+1 -0 lines).", "Made it.", "hi")
    ]


async def test_a_session_stored_in_format_2_can_be_redone_and_undone(bob):
    store_dump(bob.workspace, "format_2.sql")
    (bob.workspace / "f").write_bytes(b"b\r\n\xfc\n")
    assert [file.path for file in (await bob.start(resume="latest")).changes] == ["f"]
    assert (await redo(bob)).prompts == 1
    assert (bob.workspace / "g").read_text() == "x\n"
    assert "ignored files" in (await undo(bob)).gaps[0]
    await undo(bob)
    assert [file.read_bytes() for file in bob.workspace.iterdir()] == [b"a\r\n\xfc\n"]


async def test_a_session_stored_in_format_3_opens_whole(bob, model):
    store_dump(bob.workspace, "format_3.sql")
    (bob.workspace / "f").write_text("x\n")
    snapshot = await bob.start(resume="latest", can_ask=True)
    assert [(todo.title, todo.note) for todo in snapshot.todos.own] == [("Round once", "Tax first")]
    assert [prompt.text for prompt in snapshot.queue] == ["then deploy"]
    assert [file.path for file in snapshot.changes] == ["f"]
    (agent,) = snapshot.sub_agents
    assert (await bob.ask(GetSubAgentEntries(agent.key)))[-1].text == "Found it."
    model.script(says("Hi."), says("Deployed."))
    await bob.turn(text="hi")
    assert all(text in model.sent("user", 0)[0] for text in ("Fix the total", "Wrote f.", "Mine"))


async def test_a_session_stored_in_format_4_opens_whole(bob):
    store_dump(bob.workspace, "format_4.sql")
    snapshot = await bob.start(resume="latest")
    verdict = snapshot.entries[3].verdicts[1]
    assert (verdict.reviewer, verdict.state) == ("Security", "rejected")
    assert (verdict.reasoning, verdict.suggestions) == (
        "It trusts the name.",
        ("Use a parameter.",),
    )
    assert snapshot.status.gate


async def test_a_session_stored_in_format_5_opens_whole(bob, model, configure):
    store_dump(bob.workspace, "format_5.sql")
    github = 'name = "Hub"\nproviderType = "github"\nowner = "acme"\nrepo = "shop"'
    configure(f'[[planning.connections]]\n{github}\nbaseUrl = "{model.url}"')
    (epic,) = (await bob.start(resume="latest")).entries[1].plan.items
    assert (epic.title, epic.kind, epic.labels) == ("Checkout", "epic", ("cart",))
    model.script(says(call("create_backlog_items")))
    await bob.submit()
    assert "No cent is lost" in (await bob.approval()).sent
