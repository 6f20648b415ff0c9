"""A chat's two records: the history for the model and the transcript for people.

Each change is kept, saved and published here, so that the three cannot disagree.
"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, TypeVar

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
from bob_tui.core.storage.records import Checkpoint, Compaction, Cut
from bob_tui.core.storage.store import PAGE_SIZE, SavedSession, SessionStore
from bob_tui.core.tools.base import Outcome

_FACT_END = " Read a file again before you edit it.]"

Shown = TypeVar("Shown", Checkpoint, Compaction)


class Conversation:
    def __init__(
        self, store: SessionStore, publish: Publish, saved: SavedSession, sub_agent: int = 0
    ) -> None:
        """A sub-agent is never resumed, so only its transcript is saved."""
        self._sub_agent = sub_agent
        self._stored = list(saved.messages)
        points = (item for item in saved.records if isinstance(item, Checkpoint))
        self._checkpoints = sorted(points, key=lambda point: point.key)
        self._cuts = {item.key: item for item in saved.records if isinstance(item, Cut)}
        steps = (item for item in saved.records if isinstance(item, Compaction))
        self._compactions = sorted(steps, key=lambda step: step.key)
        self._find_uncut()
        self._store = store
        self._publish = publish
        self._page = {entry.id: entry for entry in saved.newest_entries}
        self.first_new_id = self._next_id = max(self._page, default=-1) + 1
        self._streaming: TextEntry | None = None
        self._pieces: list[str] = []
        self._answer_entries: list[TextEntry] = []
        for entry in saved.newest_entries:
            if after_crash(entry) is not entry:
                self._keep(after_crash(entry))

    def newest_page(self) -> tuple[Entry, ...]:
        return tuple(
            replace(self._streaming, text="".join(self._pieces))
            if self._streaming and entry.id == self._streaming.id
            else entry
            for entry in self._page.values()
        )

    def remember(self, message: Message) -> None:
        self._uncut.append((len(self._stored), message))
        self._stored.append(message)
        if not self._sub_agent:
            self._store.add_message(message)

    @property
    def last_message(self) -> Message | None:
        return self._uncut[-1][1] if self._uncut else None

    def unsummarised(self) -> list[tuple[int, Message]]:
        """Each with its place among the stored messages."""
        return self._uncut[bisect_left(self._uncut, (self.compaction.first_message,)) :]

    def first_request(self) -> dict[int, str]:
        """By its place among the stored messages, like those below."""
        requests = ((index, _request_in(message)) for index, message in self._uncut)
        return next(({index: request} for index, request in requests if request), {})

    def newest_requests(self, *, since_finished_work: bool = False) -> dict[int, str]:
        """The prompts of the newest turn, or also of the turns that it goes on with."""
        found = {}
        for point in reversed(self.checkpoints):
            found[point.message] = self.prompt_at(point)
            if point.starts_turn and not (since_finished_work and point.goes_on):
                break
        return dict(reversed(found.items()))

    def compact(self, compaction: Compaction) -> None:
        self.compaction = compaction
        self._compactions.append(compaction)
        self._save_record(compaction)

    async def saved(self) -> None:
        await self._store.flush()

    def add_prompt(
        self, text: str, *, starts_turn: bool = False, goes_on: bool = False
    ) -> Checkpoint:
        entry = UserEntry(self._take_id(), text)
        self._checkpoints.append(Checkpoint(entry.id, len(self._stored), starts_turn, goes_on))
        self._save_record(self._checkpoints[-1])
        self.remember(UserMessage(text))
        self._add(entry)
        return self._checkpoints[-1]

    def amend(self, point: Checkpoint, message: UserMessage) -> None:
        """Only before the model has seen it."""
        self._stored[point.message] = message
        at = bisect_left(self._uncut, (point.message,))
        if at < len(self._uncut) and self._uncut[at][0] == point.message:
            self._uncut[at] = point.message, message
        self._store.replace_message(point.message, message)

    def tell_model(self, fact: str) -> None:
        """Between turns only."""
        self.remember(UserMessage(f"[{fact}{_FACT_END}"))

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
        message = self._stored[point.message]
        return message.request if isinstance(message, UserMessage) else message.text

    def typed_at(self, point: Checkpoint) -> str:
        message = self._stored[point.message]
        return (isinstance(message, UserMessage) and message.typed) or self.prompt_at(point)

    def cut_at(self, point: Checkpoint) -> int:
        """Take back the prompt and all that follows. Return the cut's key."""
        before = self._uncut
        key = self._cut(point.key, point.message)
        for _, message in before[len(self._uncut) :]:
            # What the user did to the files of earlier turns is still so.
            if _is_fact(message):
                self.remember(message)
        return key

    def clear(self) -> None:
        self._cut(0, 0)

    def restorable_prompts(self, key: int | None) -> int:
        """None can come back once the conversation has gone on."""
        if key not in self._cuts:
            return 0
        cut = self._cuts[key]
        points = _outside(self._checkpoints, (c for c in self._cuts.values() if c is not cut))
        if max(self.compaction.key, points[-1].key if points else -1) >= cut.end_entry:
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

    def add_step(self, label: str, subject: str, name: str = "") -> ToolEntry:
        entry = ToolEntry(self._take_id(), "", name, label, subject, "running")
        self._add(entry)
        return entry

    def finish_step(self, entry: ToolEntry, outcome: Outcome) -> None:
        entry = replace(entry, state=outcome.status, summary=outcome.summary)
        self._keep(entry, ToolDetail(outcome.text))
        self._publish(events.ToolProgressed(entry))

    def show_progress(self, entry: ToolEntry, state: ToolState, tail: str = "") -> None:
        entry = replace(entry, state=state, tail=tail)
        if entry.id in self._page:
            self._page[entry.id] = entry
        self._publish(events.ToolProgressed(entry))

    def finish_call(self, entry: ToolEntry, outcome: Outcome) -> None:
        entry = replace(entry, state=outcome.status, summary=outcome.summary, plan=outcome.plan)
        entry = replace(entry, tail=outcome.shown)
        self.remember(ToolResult(entry.call_id, outcome.text, outcome.status != "success"))
        self._keep(entry, outcome.detail or ToolDetail(outcome.text))
        self._publish(events.ToolFinished(entry, outcome.text))

    def _cut(self, first_entry: int, first_message: int) -> int:
        key = max(self._cuts, default=0) + 1
        self._cuts[key] = Cut(key, first_entry, self._next_id, first_message, len(self._stored))
        self._save_record(self._cuts[key])
        self._cuts_changed()
        return key

    def _cuts_changed(self) -> None:
        self._find_uncut()
        self._publish(events.EntriesTakenBack(self.taken_back))

    def _find_uncut(self) -> None:
        cut = {i for c in self._cuts.values() for i in range(c.first_message, c.end_message)}
        self._uncut = [placed for placed in enumerate(self._stored) if placed[0] not in cut]
        self.compaction = [Compaction(), *_outside(self._compactions, self._cuts.values())][-1]

    def _save_record(self, item: Checkpoint | Cut | Compaction) -> None:
        if not self._sub_agent:
            self._store.put_record(item)

    def _end_entry(self) -> None:
        if entry := self._streaming:
            self._keep(replace(entry, text="".join(self._pieces), streaming=False))
            self._streaming, self._pieces = None, []
            self._publish(events.TextFinished(entry.id))

    def _take_id(self) -> int:
        self._next_id += 1
        self._page.pop(self._next_id - 1 - PAGE_SIZE, None)
        return self._next_id - 1

    def _add(self, entry: Entry) -> None:
        self._keep(entry)
        self._publish(events.EntryAdded(entry))

    def _keep(self, entry: Entry, detail: ToolDetail | None = None) -> None:
        if entry.id >= self._next_id - PAGE_SIZE:
            self._page[entry.id] = entry
        self._store.save_entry(entry, detail, self._sub_agent)


def after_crash(entry: Entry) -> Entry:
    """A saved call that has no end was running when BOB died."""
    if isinstance(entry, ToolEntry) and not entry.finished:
        return replace(entry, state="interrupted", summary="interrupted")
    return entry


def _is_fact(message: Message) -> bool:
    return isinstance(message, UserMessage) and message.text.endswith(_FACT_END)


def _request_in(message: Message) -> str:
    return message.request if isinstance(message, UserMessage) and not _is_fact(message) else ""


def _outside(points: list[Shown], cuts: Iterable[Cut]) -> list[Shown]:
    ranges = sorted((cut.first_entry, cut.end_entry) for cut in cuts)[::-1]
    outside, end = [], 0
    for point in points:
        while ranges and ranges[-1][0] <= point.key:
            end = max(end, ranges.pop()[1])
        if point.key >= end:
            outside.append(point)
    return outside
