"""What each release stored opens whole. Change the product to pass this, never the stored files."""

import json
import sqlite3
from contextlib import closing
from typing import get_args

import pytest

from bob_tui.core import commands, events, queries, wire
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.draft_queries import RecallPrompts
from bob_tui.core.findings.records import KeptFinding
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import ToolEntry, UserEntry
from bob_tui.core.storage.records import Keyed
from tests.release import layout
from tests.support import mcp_entries
from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_session import TITLES, Work
from tests.support.changes import redo, undo
from tests.support.command_line import cli
from tests.support.findings import inbox
from tests.support.model import says
from tests.support.todos import others, own

__all__ = ["cli"]

RELEASES = sorted(data.parent for data in layout.HERE.glob("*/data"))
SQL, ZERO, CARD = "SQL built from input", "Division by zero", "Card number in the log"


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda release: release.name)
def data(request, bob, home, monkeypatch):
    layout.unpack(request.param, home / "bob", bob.workspace, bob.model.url)
    for name, value in {**layout.VARIABLES, "BOB_PASSPHRASE": layout.PASSPHRASE}.items():
        monkeypatch.setenv(name, value)
    yield home / "bob"
    assert not [*home.rglob("*.damaged-*")]


async def resume(bob, title):
    await bob.start(resume="latest")
    (row,) = (row for row in await bob.ask(queries.ListSessions()) if row.title == title)
    return await bob.start(resume=row.id, can_ask=True)


def is_within(stored, now):
    """A later release may add fields."""
    if isinstance(stored, dict):
        return all(name in now and is_within(value, now[name]) for name, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(now) and all(map(is_within, stored, now))
    return stored == now


def rows_in(database):
    with closing(sqlite3.connect(database)) as connection:
        for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            for row in connection.execute(f"SELECT * FROM {table}"):
                yield from (cell for cell in row if str(cell).startswith(("{", "[")))


def test_no_stored_field_is_lost(data, request):
    rows = [row for database in data.rglob("*.db") for row in rows_in(database)]
    for row in rows:
        assert is_within(json.loads(row), json.loads(wire.encode(wire.decode(row)))), row
    if request.node.callspec.params["data"] == RELEASES[-1]:
        missing = {*get_args(Keyed), KeptFinding} - {type(wire.decode(row)) for row in rows}
        assert not missing, "have write.py store these too, and run it for this release"


async def test_settings_keys_trust_rules_and_earlier_prompts(bob):
    snapshot = await bob.start()
    status = snapshot.status
    assert (status.profile, status.prompt, status.context_window) == ("Local", "Brief", 64_000)
    assert (status.trusted, status.question, snapshot.entries) == (True, "", ())
    secrets = SecretStore(Folders.locate())
    assert {name: secrets.get(name) for name, _ in secrets.entries()} == layout.KEYS
    rules = {(each.kind, each.text) for each in (await bob.ask(queries.ListPermissions())).entries}
    assert rules == {("rule", "npm test"), ("project", "make lint"), ("denied", "git push")}
    states = {name: server.state for name, server in (await mcp_entries.settled(bob)).items()}
    assert states == {"own": "running", "till": "running", "stock": "declined"}
    prompts = await bob.ask(RecallPrompts())
    assert (len(prompts), prompts[0]) == (6, "Fix the total")
    assert prompts[-1] == "A draft that was\nnever sent"

    bob.model.script(says("Shipped."))
    await bob.turn(text="/ship today")
    assert bob.model.headers[-1]["Authorization"] == f"Bearer {layout.KEYS['Local']}"
    assert "Ship today." in bob.model.sent("user")[0]
    for text in ("Answer in few words.", "Prices are in cents.", "Round once (changed total.js)"):
        assert text in bob.model.sent("system")[0]


def test_the_list_of_sessions(cli):
    listed = cli("--list-tasks")
    assert [
        (row["title"], row["status"]) for row in map(json.loads, listed.stdout.splitlines())
    ] == [
        ("Write the changelog", "paused"),
        ("Plan the checkout", "completed"),
        ("Checkout total", "paused"),
    ]
    assert listed.stderr == ""


async def test_a_chat_with_tools_a_sub_agent_a_summary_and_an_undo(bob, workspace):
    snapshot = await resume(bob, "Checkout total")
    calls = {entry.label: entry for entry in snapshot.entries if isinstance(entry, ToolEntry)}
    assert list(calls) == ["Read", "Agent", "Todos", "Note", "Delete", "Run", "Compact", "Edit"]
    assert "round(sum)" in (await bob.ask(queries.GetToolDetail(calls["Read"].id))).text
    assert [(v.reviewer, v.state) for v in calls["Edit"].verdicts] == [("Code Quality", "approved")]
    assert (snapshot.status.gate, snapshot.status.cost) == (True, pytest.approx(0.01584))
    (agent,) = snapshot.sub_agents
    assert (await bob.ask(queries.GetSubAgentEntries(agent.key)))[-1].text == "It is in total.js."
    assert await own(bob) == ["Reproduce!", "Round once"]
    assert [file.path for file in snapshot.changes] == ["made.txt", "old.txt", "total.js"]

    await redo(bob)
    assert (workspace / "total.js").read_bytes() == b"const net = sum;\r\nconst tax = 0.07;\r\n"
    bob.model.script(says("Yes."))
    await bob.turn(text="Is it right?")
    opening, *later = bob.model.sent("user")
    assert "The total was rounded twice." in opening
    assert "Lower the tax" in "".join(later)

    await undo(bob, next(entry.id for entry in snapshot.entries if isinstance(entry, UserEntry)))
    assert (workspace / "total.js").read_bytes() == layout.TOTAL.encode()
    assert (workspace / "old.txt").read_text("utf-8") == "Preise in €\n"
    assert not (workspace / "made.txt").exists()


async def test_a_chat_that_was_left_in_mid_turn_goes_on_with_its_queue(bob):
    snapshot = await resume(bob, "Write the changelog")
    assert [prompt.text for prompt in snapshot.queue] == ["Then tag it"]
    bob.model.script(says("Written."), says("Tagged."))
    bob.send(commands.Continue())
    await bob.next(events.TurnEnded)
    await bob.next(events.TurnEnded)
    assert bob.model.sent("assistant")[0].startswith("I will start with")
    assert bob.model.sent("user")[-1].endswith("Then tag it")


async def test_a_chat_with_plans_can_send_its_items(bob, data, workspace):
    with FakeGitHub() as backlog:
        backlog.token, config = layout.KEYS["Hub"], data / "config.toml"
        config.write_text(config.read_text().replace(layout.BACKLOG_URL, backlog.url))
        snapshot = await resume(bob, "Plan the checkout")
        assert snapshot.status.mode == "plan"
        (saved,) = workspace.glob(".bob/plans/*.md")
        assert saved.read_text().strip() in [getattr(e, "text", "") for e in snapshot.entries]
        bob.send(commands.SetMode("agent"))
        await Work(bob).create()
        assert backlog.titles() == TITLES


async def test_findings_and_tasks_are_still_tied_to_each_other(bob, workspace):
    await bob.start()
    found = {finding.title: finding for finding in (await inbox(bob)).findings}
    assert [(f.title, f.line, f.status, f.is_stale) for f in found.values()] == [
        (SQL, 1, "open", False),
        (ZERO, 2, "dismissed", False),
        (CARD, 3, "open", False),
    ]
    assert (found[ZERO].reason, found[SQL].link.id) == ("There is always one person.", "5")
    titles = [title.partition(" (")[0] for title in await others(bob)]
    assert titles == ["Renew the certificate", "Round once", SQL, CARD]

    tasks = workspace / ".bob/TASKS.md"
    tasks.write_bytes(tasks.read_bytes().replace(b"[ ] Card", b"[x] Card"))
    assert (await inbox(bob)).findings[-1].status == "fixed"
