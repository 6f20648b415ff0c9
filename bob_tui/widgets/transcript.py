"""The conversation on screen."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from textual import events as input_events

from bob_tui.core import events
from bob_tui.core.queries import GetOlderEntries, GetToolDetail, Query
from bob_tui.core.state import Entry, TextEntry, ToolEntry
from bob_tui.widgets.pager import Pager
from bob_tui.widgets.transcript_model import TranscriptModel

_LOAD_AHEAD_ENTRIES = 60
_HEADING_BLOCK = 1


class Transcript(Pager):
    def __init__(self, ask: Callable[[Query[Any]], Awaitable[Any]]) -> None:
        super().__init__(follows=True)
        self.has_folds = False
        self.browsing = False
        self._model = TranscriptModel(self.viewport)
        self._ask = ask
        self._asked: set[Query[Any]] = set()
        self._answer_id: int | None = None
        self._answer: list[str] = []

    @property
    def settled(self) -> bool:
        return super().settled and not self._asked

    @property
    def last_answer(self) -> str:
        return "".join(self._answer)

    def apply(self, event: events.Event) -> None:
        model = self._model
        match event:
            case events.TextDelta(entry_id, text):
                if entry_id == self._answer_id:
                    self._answer.append(text)
                self.change(partial(model.append_text, entry_id, text), soon=True)
            case events.TextFinished(entry_id):
                self.change(partial(model.finish_text, entry_id))
            case events.TextDiscarded(entry_id):
                if entry_id == self._answer_id:
                    self._answer = []
                self.change(partial(model.discard_text, entry_id))
            case events.EntryAdded(entry) | events.ToolCalled(entry):
                self._note(entry)
                self.change(partial(model.put, entry), soon=True)
            case events.ToolProgressed(entry) | events.ToolFinished(entry):
                self.change(partial(model.put, entry), soon=True)
            case events.Snapshot(_, entries):
                for known in entries:
                    self._note(known)
                self.change(partial(model.reset, entries))
                self.change(partial(model.take_back, event.taken_back))
            case events.EntriesTakenBack(ranges):
                self.change(partial(model.take_back, ranges))

    def set_browsing(self, browsing: bool) -> None:
        """While browsing, a cursor moves over the tool calls and reasoning."""
        self.browsing = browsing
        self.change(self._model.open_newest if browsing else self._model.drop_cursor)

    def browse_by_key(self, key: str) -> bool:
        if key in ("up", "down"):
            self.change(partial(self._model.move_cursor, -1 if key == "up" else 1))
        elif key in ("enter", "space"):
            self.change(self._model.toggle)
        else:
            return self.scroll_by_key(key)
        return True

    def on_click(self, event: input_events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y < len(self.frame.rows) and not self.text_selection:
            position = self.frame.rows[offset.y].position
            if position.block == _HEADING_BLOCK:
                self.change(partial(self._model.toggle, position.section))

    def frame_shown(self) -> None:
        model = self._model
        in_view = {row.position.section for row in self.frame.rows}
        is_near = min(in_view, default=0) < model.oldest_id + _LOAD_AHEAD_ENTRIES
        if model.oldest_id > 0 and (is_near or not self.frame.more_above):
            self._fetch(GetOlderEntries(model.oldest_id), model.prepend)
        for key in in_view & model.views.keys():
            if model.views[key].lacks_detail:
                self._fetch(GetToolDetail(key), partial(model.set_detail, key))

    def _fetch(self, request: Query[Any], use: Callable[[Any], None]) -> None:
        async def fetch() -> None:
            self.change(partial(use, await self._ask(request)))
            self._asked.discard(request)

        if request not in self._asked:
            self._asked.add(request)
            self.run_worker(fetch())

    def _note(self, entry: Entry) -> None:
        if isinstance(entry, TextEntry) and entry.kind == "answer":
            self._answer_id, self._answer = entry.id, [entry.text]
        elif isinstance(entry, TextEntry | ToolEntry):
            self.has_folds = True
