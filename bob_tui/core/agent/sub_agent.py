"""One sub-agent at work: its slot, its line in the roster, and what its parent is told."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from bob_tui.core import events
from bob_tui.core.agent.context.shortening import cut_middle
from bob_tui.core.agent.context.summary import digest
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.roster import Roster
from bob_tui.core.progress import SubAgentState
from bob_tui.core.providers.base import Completion, Retry, Waiting
from bob_tui.core.state import ToolEntry, ToolStatus
from bob_tui.core.storage.schema import SessionInfo
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.tools.base import Outcome
from bob_tui.core.watchdog import Watchdog
from bob_tui.core.wording import abridged, count, now_ms

_TOOL_CHARS = 80
_ROOM_FOR_NOTES = 800


class SubAgentRun:
    def __init__(
        self,
        key: int,
        roster: Roster,
        store: SessionStore,
        slots: asyncio.Semaphore,
        watchdog: Watchdog,
    ) -> None:
        self.key = key
        self.watchdog = watchdog
        self.was_cancelled = False
        self.conversation = Conversation(
            store, self._follow, SavedSession(SessionInfo("", "")), sub_agent=key
        )
        self._roster = roster
        self._slots = slots
        self._has_slot = False
        self._children = 0
        self._calls: dict[int, ToolEntry] = {}

    async def take_slot(self) -> None:
        if self._has_slot:
            return
        self._show()
        with self.watchdog.paused():
            self._has_slot = await self._slots.acquire()
        self._roster.update(self.key, started_ms=self._roster.get(self.key).started_ms or now_ms())
        self._show()

    @contextmanager
    def delegating(self) -> Iterator[None]:
        """It gives its slot up until its next step, so that nesting cannot deadlock."""
        self._free_slot()
        self._children += 1
        self._show()
        try:
            yield
        finally:
            self._children -= 1

    def report(self, item: Waiting | Retry | Completion) -> None:
        if isinstance(item, Completion) and item.usage:
            tokens = self._roster.get(self.key).tokens + item.usage.total_tokens
            self._roster.update(self.key, tokens=tokens)

    def finish(self, state: SubAgentState, text: str, result_chars: int) -> Outcome:
        """`text` is its answer, or else why there is none."""
        self._free_slot()
        self._roster.update(self.key, state=state, tool="", ended_ms=now_ms())
        room = max(result_chars - _ROOM_FOR_NOTES, result_chars // 2)
        calls = self._roster.get(self.key).tool_calls
        if state == "done":
            return Outcome(cut_middle(text, room), count(calls, "tool"))
        conversation = self.conversation
        conversation.notify("warning", text)
        work = [message for index, message in conversation.unsummarised() if index]
        found = digest(conversation.compaction.summary, work, room)
        found = f"What it had found so far:\n{found}" if found else "It had found nothing yet."
        status: ToolStatus = "interrupted" if state == "cancelled" else "error"
        return Outcome(f"The sub-agent did not finish. {text}\n\n{found}", state, status)

    def _free_slot(self) -> None:
        if self._has_slot:
            self._has_slot = False
            self._slots.release()

    def _follow(self, event: events.Event) -> None:
        match event:
            case events.ToolCalled(entry):
                self._calls[entry.id] = entry
                calls = self._roster.get(self.key).tool_calls + 1
                self._roster.update(self.key, tool_calls=calls)
            case events.ToolProgressed(entry) if entry.id in self._calls:
                self._calls[entry.id] = entry
            case events.ToolFinished(entry):
                del self._calls[entry.id]
            case _:
                return
        self._show()

    def _show(self) -> None:
        asking = [call for call in self._calls.values() if call.state == "asking"]
        call = next(iter(asking or self._calls.values()), None)
        state: SubAgentState = "running" if self._has_slot or call else "queued"
        if asking or self._children:
            state = "asking" if asking else "delegating"
        tool = abridged(f"{call.label} {call.subject}", _TOOL_CHARS) if call else ""
        self._roster.update(self.key, state=state, tool=tool)
