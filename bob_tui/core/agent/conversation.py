"""A chat's two records: the history for the model and the transcript for people.

Each change is kept, saved and published here, so that the three cannot disagree.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from bob_tui.core import events
from bob_tui.core.bus import Publish
from bob_tui.core.history import Message, ToolCall, ToolResult, UserMessage
from bob_tui.core.state import (
    Entry,
    EntryRange,
    Level,
    NoticeEntry,
    TextEntry,
    ToolDetail,
    ToolEntry,
    ToolState,
    UserEntry,
)
from bob_tui.core.storage.records import Checkpoint, Cut
from bob_tui.core.storage.store import PAGE_SIZE, SavedSession, SessionStore
from bob_tui.core.tools.base import Outcome

_FACT_END = " Read a file again before you edit it.]"


class Conversation:
    def __init__(self, store: SessionStore, publish: Publish, saved: SavedSession) -> None:
        self._stored = list(saved.messages)
        points = (item for item in saved.records if isinstance(item, Checkpoint))
        self._checkpoints = sorted(points, key=lambda point: point.key)
        self._cuts = {item.key: item for item in saved.records if isinstance(item, Cut)}
        self.messages = self._uncut_messages()
        self._store = store
        self._publish = publish
        self._page = {entry.id: entry for entry in saved.newest_entries}
        self.first_new_id = self._next_id = max(self._page, default=-1) + 1
        self._streaming: TextEntry | None = None
        self._pieces: list[str] = []
        self._answer_entries: list[TextEntry] = []
        for entry in saved.newest_entries:
            if isinstance(entry, ToolEntry) and not entry.finished:  # BOB died during the call
                self._keep(replace(entry, state="interrupted", summary="interrupted"))

    def newest_page(self) -> tuple[Entry, ...]:
        return tuple(
            replace(self._streaming, text="".join(self._pieces))
            if self._streaming and entry.id == self._streaming.id
            else entry
            for entry in self._page.values()
        )

    def remember(self, message: Message) -> None:
        self.messages.append(message)
        self._stored.append(message)
        self._store.add_message(message)

    async def saved(self) -> None:
        await self._store.flush()

    def add_prompt(self, text: str, *, starts_turn: bool = False) -> None:
        entry = UserEntry(self._take_id(), text)
        self._checkpoints.append(Checkpoint(entry.id, len(self._stored), starts_turn))
        self._store.put_record(self._checkpoints[-1])
        self.remember(UserMessage(text))
        self._add(entry)

    def tell_model(self, fact: str) -> None:
        """Between turns only."""
        self.remember(UserMessage(f"[{fact}{_FACT_END}"))

    def size(self) -> int:
        """Roughly, in characters."""
        return sum(len(message.text) for message in self.messages)

    @property
    def last_prompt_id(self) -> int:
        return self._checkpoints[-1].key if self._checkpoints else 0

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return _outside(self._checkpoints, self._cuts.values())

    @property
    def taken_back(self) -> tuple[EntryRange, ...]:
        return tuple(EntryRange(cut.first_entry, cut.end_entry) for cut in self._cuts.values())

    def prompt_at(self, point: Checkpoint) -> str:
        return self._stored[point.message].text

    def cut_at(self, point: Checkpoint) -> int:
        """Take back the prompt and all that follows. Return the cut's key."""
        key, before = max(self._cuts, default=0) + 1, self.messages
        self._cuts[key] = Cut(key, point.key, self._next_id, point.message, len(self._stored))
        self._store.put_record(self._cuts[key])
        self._cuts_changed()
        for message in before[len(self.messages) :]:
            # What the user did to the files of earlier turns is still so.
            if isinstance(message, UserMessage) and message.text.endswith(_FACT_END):
                self.remember(message)
        return key

    def restorable_prompts(self, key: int | None) -> int:
        """None can come back once the conversation has gone on."""
        if key not in self._cuts:
            return 0
        cut = self._cuts[key]
        points = _outside(self._checkpoints, (c for c in self._cuts.values() if c is not cut))
        if points and points[-1].key >= cut.end_entry:
            return 0
        return sum(point.key >= cut.first_entry for point in points)

    def restore(self, key: int) -> None:
        self._store.drop_record(self._cuts.pop(key))
        self._cuts_changed()

    def notify(self, level: Level, text: str) -> None:
        self._add(NoticeEntry(self._take_id(), level, text))

    def stream(self, kind: Literal["answer", "reasoning"], text: str) -> None:
        if self._streaming is None or self._streaming.kind != kind:
            self._end_entry()
            self._streaming = TextEntry(self._take_id(), kind, streaming=True)
            self._answer_entries.append(self._streaming)
            self._keep(replace(self._streaming, streaming=False))
            self._publish(events.EntryAdded(self._streaming))
        self._pieces.append(text)
        self._publish(events.TextDelta(self._streaming.id, text))

    def end_stream(self) -> None:
        self._end_entry()
        self._answer_entries = []

    def discard_stream(self) -> None:
        self._streaming, self._pieces = None, []
        for entry in self._answer_entries:
            self._keep(replace(entry, streaming=False))
            self._publish(events.TextDiscarded(entry.id))
        self._answer_entries = []

    def add_call(self, call: ToolCall, label: str, subject: str) -> ToolEntry:
        entry = ToolEntry(self._take_id(), call.id, call.name, label, subject)
        self._keep(entry)
        self._publish(events.ToolCalled(entry, call.arguments))
        return entry

    def show_progress(self, entry: ToolEntry, state: ToolState, tail: str = "") -> None:
        entry = replace(entry, state=state, tail=tail)
        if entry.id in self._page:
            self._page[entry.id] = entry
        self._publish(events.ToolProgressed(entry))

    def finish_call(self, entry: ToolEntry, outcome: Outcome) -> None:
        entry = replace(entry, state=outcome.status, summary=outcome.summary)
        self.remember(ToolResult(entry.call_id, outcome.text, outcome.status != "success"))
        self._keep(entry, outcome.detail or ToolDetail(outcome.text))
        self._publish(events.ToolFinished(entry, outcome.text))

    def _cuts_changed(self) -> None:
        self.messages = self._uncut_messages()
        self._publish(events.EntriesTakenBack(self.taken_back))

    def _uncut_messages(self) -> list[Message]:
        cut = {i for c in self._cuts.values() for i in range(c.first_message, c.end_message)}
        return [message for index, message in enumerate(self._stored) if index not in cut]

    def _end_entry(self) -> None:
        if entry := self._streaming:
            self._keep(replace(entry, text="".join(self._pieces), streaming=False))
            self._streaming, self._pieces = None, []
            self._publish(events.TextFinished(entry.id))

    def _take_id(self) -> int:
        self._next_id += 1
        self._page.pop(self._next_id - 1 - PAGE_SIZE, None)
        return self._next_id - 1

    def _add(self, entry: UserEntry | NoticeEntry) -> None:
        self._keep(entry)
        self._publish(events.EntryAdded(entry))

    def _keep(self, entry: Entry, detail: ToolDetail | None = None) -> None:
        if entry.id >= self._next_id - PAGE_SIZE:
            self._page[entry.id] = entry
        self._store.save_entry(entry, detail)


def _outside(points: list[Checkpoint], cuts: Iterable[Cut]) -> list[Checkpoint]:
    ranges = sorted((cut.first_entry, cut.end_entry) for cut in cuts)[::-1]
    outside, end = [], 0
    for point in points:
        while ranges and ranges[-1][0] <= point.key:
            end = max(end, ranges.pop()[1])
        if point.key >= end:
            outside.append(point)
    return outside
