"""The chat follows a snapshot at any time, and does no work that nobody can see."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from textual.events import Key

from bob_tui.core import commands, events, queries
from bob_tui.core.errors import BobError
from bob_tui.core.library_queries import ListLibrary, Loaded
from bob_tui.core.progress import Todos
from bob_tui.core.state import (
    EntryRange,
    NoticeEntry,
    QueuedPrompt,
    TextEntry,
    ToolDetail,
    TurnResult,
    UserEntry,
)
from bob_tui.widgets.bars import status_line, title_line
from bob_tui.widgets.panes import panes
from bob_tui.widgets.side_column import SideColumn, share_out
from tests.screens.test_pane_snapshots import AGENTS, ALL_ON, ITS_PAGE, LONG_LIST, WORKING
from tests.screens.test_snapshots import (
    ASKS_EDIT,
    ASKS_RUN,
    BUSY,
    FILES,
    OPENING,
    STATUS,
    TWO_HUNKS,
)
from tests.support.headless import burst, running, settle, shown
from tests.support.waiting import until

OTHER = events.Snapshot(replace(STATUS, task_id="other"), (UserEntry(0, "Another chat"),))
LONG = tuple(UserEntry(number, f"Prompt {number}.") for number in range(10_000))


class Feed:
    def __init__(self):
        self.sent, self.asked = [], []
        self.send = self.sent.append
        self.replying = asyncio.Event()
        self.replying.set()
        self.is_down = False

    async def subscribe(self):
        return
        yield

    async def query(self, request):
        self.asked.append(request)
        await self.replying.wait()
        if self.is_down:
            raise BobError("The link is down.")
        match request:
            case queries.GetOlderEntries(end):
                return LONG[max(end - 200, 0) : end]
            case queries.GetSubAgentEntries():
                return ITS_PAGE
            case queries.ListEntries():
                return ()
            case ListLibrary():
                return Loaded()
        return ToolDetail("old output")


class Stage:
    def __init__(self, app, feed):
        self.app, self.feed, self.chat = app, feed, app.chat

    @property
    def text(self):
        return "\n".join(row.strip.text for row in self.chat.transcript.frame.rows)

    async def play(self, *steps):
        for step in steps:
            await burst(self.app, step) if isinstance(step, str) else self.chat.apply(step)
            await settle(self.app, ends_grace=False, awaits_replies=self.feed.replying.is_set())

    async def armed(self):
        await settle(self.app)
        assert self.chat.panel.grace.is_over


@asynccontextmanager
async def staged(*steps):
    feed = Feed()
    async with running(feed, size=(140, 40)) as app:
        stage = Stage(app, feed)
        await stage.play(*steps)
        yield stage


async def test_another_session_replaces_all_but_the_draft():
    async with staged(replace(WORKING, entries=OPENING), *"hi") as stage:
        stage.feed.replying.clear()
        await stage.play("ctrl+o")
        await until(lambda: stage.feed.asked)
        await stage.play("f4", "enter", OTHER)
        await until(lambda: stage.app.screen is stage.chat)
        await until(lambda: stage.chat.transcript.settled)  # without the reply for the old one

        transcript = stage.chat.transcript
        assert stage.text.split() == ["›", "Another", "chat"]
        assert not (transcript.browsing or transcript.has_folds or transcript.last_answer)
        assert not stage.chat.query_one(SideColumn).display
        await stage.play("!")
        assert stage.chat.composer.draft == "hi!"


async def test_a_dialog_closes_when_a_second_terminal_switches_the_session():
    async with staged(events.Snapshot(ALL_ON, OPENING), *"/prompt", "enter") as stage:
        assert stage.app.screen is not stage.chat
        await stage.play(replace(OTHER, status=replace(ALL_ON, task_id="other")))
        await until(lambda: stage.app.screen is stage.chat)
        assert not stage.feed.sent


async def test_a_snapshot_of_the_same_session_keeps_its_screens_and_its_stream():
    streaming = replace(WORKING, entries=(*WORKING.entries, TextEntry(7, "answer", "Half", True)))
    async with staged(WORKING, "f4", streaming, events.TextDelta(7, " and half")) as stage:
        assert stage.app.screen is not stage.chat
        await stage.play("escape")
        assert "Half and half" in stage.text
        assert stage.chat.transcript.last_answer == "Half and half"


@pytest.mark.parametrize(
    "news", [events.ApprovalResolved(5), events.Snapshot(BUSY, OPENING, (ASKS_RUN,))]
)
async def test_a_key_meant_for_an_approval_that_was_answered_elsewhere_does_nothing(news):
    async with staged(events.Snapshot(BUSY, OPENING, (ASKS_EDIT, ASKS_RUN))) as stage:
        await stage.armed()
        stage.chat.apply(news)
        await stage.play("y")
        await stage.armed()
        assert not stage.feed.sent
        await stage.play("y")
        assert stage.feed.sent == [commands.ResolveApproval(6, "once")]


async def test_an_answer_takes_the_hunks_that_are_ticked_in_this_terminal():
    asking = events.Snapshot(BUSY, OPENING, (replace(ASKS_EDIT, change=TWO_HUNKS),))
    async with staged(asking) as stage:
        await stage.armed()
        await stage.play("y")
        assert stage.feed.sent == [commands.ChooseHunks(5, ()), commands.ResolveApproval(5, "once")]


async def test_a_cleared_chat_is_not_paged_through():
    async with staged(events.Snapshot(STATUS, LONG[-200:])) as stage:
        await stage.play(events.EntryAdded(TextEntry(10_000, "answer", "Old.")))
        await stage.play(events.EntriesTakenBack((EntryRange(0, 10_001),)))
        await stage.play(events.EntryAdded(NoticeEntry(10_001, "info", "Cleared.")))
        assert "Ask about your code" in stage.text
        assert "Cleared." in stage.text
        assert not (stage.feed.asked or stage.chat.transcript.last_answer)


async def test_paging_skips_what_was_taken_back_until_it_is_restored():
    cuts = (EntryRange(5000, 10_000), EntryRange(3, 5000))
    async with staged(events.Snapshot(STATUS, LONG[-200:], taken_back=cuts)) as stage:
        assert stage.feed.asked == [queries.GetOlderEntries(3)]
        assert stage.text.count("Prompt") == 3
        await stage.play(events.EntriesTakenBack(cuts[1:]))
        stage.chat.transcript.scroll_by_key("home")
        await until(lambda: "Prompt 9800." in stage.text and stage.chat.transcript.settled)
        await stage.play("pageup")
        assert "Prompt 9799." in stage.text
        assert "Prompt 2." not in stage.text


async def test_a_fetch_that_fails_is_tried_again():
    async with staged(events.Snapshot(STATUS, OPENING)) as stage:
        stage.feed.is_down = True
        await stage.play("ctrl+o")
        assert "old output" not in stage.text
        stage.feed.is_down = False
        await stage.play("end")
        assert "old output" in stage.text


@pytest.mark.parametrize("keys", [[], ["f4"], ["f4", "enter"]])
async def test_clocks_tick_only_while_a_sub_agent_runs(keys):
    def clocks():
        nodes = (
            node for screen in app.screen_stack for node in screen.walk_children(with_self=True)
        )
        timers = (timer for node in nodes for timer in node._timers)
        return [t for t in timers if t._task and t._repeat is None and t._active.is_set()]

    async with staged(replace(WORKING, sub_agents=AGENTS[3:4]), *keys) as stage:
        app = stage.app
        await until(lambda: len(clocks()) >= 2 + len(keys))
        asking = events.SubAgentsChanged((replace(AGENTS[3], state="asking"),))
        await stage.play(asking, events.ApprovalRequested(ASKS_RUN))
        await until(lambda: not clocks())


async def test_the_pane_keeps_those_of_the_whole_turn_and_no_older_ones():
    later = replace(AGENTS[0], key=2, prompt=5)
    async with staged(replace(WORKING, entries=OPENING, sub_agents=AGENTS[:1])) as stage:
        await stage.play(events.EntryAdded(UserEntry(5, "Sent during the turn")))
        await stage.play(events.SubAgentsChanged((AGENTS[0], later)))
        assert len(stage.chat.mirror.fresh_sub_agents) == 2
        await stage.play(
            events.TurnEnded(TurnResult("completed")), events.EntryAdded(UserEntry(6, "Next"))
        )
        assert not stage.chat.mirror.fresh_sub_agents


def test_the_bars_keep_what_matters_at_80_columns():
    long = "x" * 60
    status = replace(ALL_ON, trusted=False, profile=long, workspace=long, branch=long, title=long)
    counts = [("Agents 26/29", "agents"), ("Todos 10/12", "todos"), ("Changes 123", "changes")]
    assert status_line(status, counts, 78).plain == (
        "Agent (auto-approve)    Running 1  Agents 26/29  Todos 10/12  Changes 123  16%"
    )
    assert "instance night  not trusted" in title_line(status, 78).plain


def test_short_panes_keep_what_runs_and_the_todo_in_progress():
    done = (replace(AGENTS[0], key=key) for key in range(6, 30))
    listed = panes([*done, replace(AGENTS[3], key=30)], Todos(LONG_LIST), FILES * 40)
    for rows in range(2, 30):
        shares = share_out(listed, rows)
        lines = [line for pane, n in zip(listed, shares, strict=True) for line in pane.lines(n, 36)]
        text = "\n".join(line.plain for line in lines)
        assert len(lines) == rows
        assert "● 30 Read the tests" in text
        assert "● Step 30" in text


async def test_a_key_that_crosses_with_the_draining_hits_no_other_message():
    queue = QueuedPrompt(0, "one", after_turn=True), QueuedPrompt(1, "two", after_turn=True)
    async with staged(events.Snapshot(BUSY, OPENING, queue=queue), "up", "up") as stage:
        stage.chat.apply(events.QueueChanged(queue[1:]))
        await stage.play("delete")
        assert "has just been sent" in shown(stage.app)
        assert not stage.feed.sent


@pytest.mark.parametrize("word", ["go", "an", "th"])
async def test_a_sentence_that_starts_with_an_answers_key_grants_nothing(word):
    async with staged(events.Snapshot(BUSY, OPENING, (ASKS_RUN,))) as stage:
        await stage.armed()
        for letter in word:
            await stage.chat.take_input(Key(letter, letter))
        await stage.armed()
        assert not stage.feed.sent
        await stage.play("a")
        await until(lambda: stage.feed.sent)
        assert [sent.choice for sent in stage.feed.sent] == ["command"]
