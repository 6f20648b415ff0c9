"""The sessions screen and its commands, by key, and as snapshots."""

import asyncio

import pytest

from bob_tui.core import events, queries
from bob_tui.core.overviews import SessionRow
from bob_tui.core.storage import lock
from bob_tui.screens.flows import sessions
from tests.core.storage.saving import DAY_MS, save
from tests.screens.test_snapshots import FRESH, Recording
from tests.support import in_process
from tests.support.headless import at_both_sizes, looks_as_before, new_app
from tests.support.model import says
from tests.support.terminal import DELETE, DOWN, ENTER, ESCAPE, TAB

launch = in_process.launch
NOW = 1000 * DAY_MS
ROWS = (
    SessionRow("dff3bfa3-8277-4e32-91b5-90f89b0ec5db", "Fix the checkout total", "active", NOW),
    SessionRow(
        "5c0e7a11-20d4-4b6f-8a53-c41e9f7d2b08",
        "Move the orders to Postgres",
        "active",
        NOW - 300_000,
        'instance "night" (process 4121 on build)',
    ),
    SessionRow("c", "Type list[str] in " + "every module, " * 5, "paused", NOW - DAY_MS // 8),
    SessionRow("d", "Explain the voucher rules", "completed", NOW - 12 * DAY_MS),
)


@pytest.fixture
def saved(workspace):
    chats = ("Same", "one", "Apples."), ("Same", "two", "Pears."), ("Taxes", "three", "Plums.")
    return [asyncio.run(save(workspace, *chat, days=at + 1)) for at, chat in enumerate(chats)]


def test_a_chat_is_found_by_its_title_or_by_what_was_said_and_opened(launch, saved):
    terminal = launch()
    terminal.press("/sessions", ENTER, "tax", ENTER, "a draft")
    terminal.see("Plums.", "a draft")

    terminal.press("\x15/sessions", ENTER, "quince", ENTER)
    terminal.see("No chat mentions “quince”")
    terminal.press(ENTER, "\x15pears", ENTER)
    terminal.see("Chats that mention “pears”", saved[1].name)
    terminal.press(ENTER)
    terminal.see("Pears.")
    terminal.see_no("Plums.")


def test_the_cursor_stays_on_its_row_through_renaming_and_deleting(launch, saved):
    terminal = launch()
    terminal.press("/sessions", ENTER, DOWN, DELETE)
    terminal.see("Delete “Same”?")
    terminal.press(ENTER, TAB, "[b]Mine", ENTER)
    terminal.see("› [b]Mine")
    terminal.press(DELETE, DOWN, ENTER)
    terminal.see("› Taxes")
    assert [folder.exists() for folder in saved] == [True, False, True]


def test_a_chat_that_is_open_elsewhere_says_where(launch, saved):
    terminal = launch()
    with lock.acquire(saved[0]):
        terminal.press("/sessions", ENTER, DELETE)
        terminal.see("● elsewhere", "That chat is open in process")
        terminal.press(ENTER)
        terminal.see(f"Session {saved[0].name} is open in")


def test_the_open_chat_is_renamed_exported_left_and_deleted(launch, model, workspace, home):
    terminal = launch()
    terminal.press("/sessions", ENTER)
    terminal.see("no saved chats")
    terminal.press(ESCAPE)
    terminal.see_no("no saved chats")
    model.script(says("First answer."), says("Second answer."))
    terminal.press("one", ENTER)
    terminal.see("First answer.")
    terminal.see_no("interrupt")
    terminal.press("/rename Kept", ENTER, "/export chat.md", ENTER)
    terminal.see("Exported this chat to chat.md.")
    assert (workspace / "chat.md").read_text().startswith("# Kept\n")

    terminal.press("/new", ENTER, "two", ENTER)
    terminal.see("Second answer.")
    terminal.see_no("interrupt")
    assert "First answer." not in terminal.text
    terminal.press("/delete", ENTER, DOWN, ENTER)
    terminal.see("The chat is deleted.")
    assert len(list(home.glob("bob/sessions/*/*"))) == 1


class Listing(Recording):
    async def query(self, request):
        return ROWS if isinstance(request, queries.ListSessions) else await super().query(request)


@at_both_sizes
def test_screen(snap_compare, monkeypatch, size):
    monkeypatch.setattr(sessions, "now_ms", lambda: NOW)
    app = new_app(Listing([events.Snapshot(FRESH)]))
    assert looks_as_before(snap_compare, app, ["/sessions", "down"], size)


def test_clear_asks_first(launch, model):
    model.script(says("Plums."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("Plums.")
    terminal.see_no("Esc interrupt")
    terminal.press("/clear", ENTER)
    terminal.see("Empty this conversation?")
    terminal.press(ENTER)
    terminal.see_no("Empty this conversation?")
    assert "Plums." in terminal.text
    terminal.press("/clear", ENTER, DOWN, ENTER)
    terminal.see_no("Plums.")
