"""A conversation on screen: the main one, or a sub-agent's."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from textual import events as input_events
from textual.message import Message

from bob_tui.core import events
from bob_tui.core.errors import BobError
from bob_tui.core.queries import GetOlderEntries, GetSubAgentEntries, GetToolDetail, Query
from bob_tui.core.state import Entry, EntryRange, TextEntry, ToolDetail, ToolEntry, is_within
from bob_tui.widgets.pager import Pager
from bob_tui.widgets.transcript_model import HEADING_BLOCK, TranscriptModel
from bob_tui.widgets.viewport import Frame, Position

_LOAD_AHEAD_ENTRIES = 60

Ask = Callable[[Query[Any]], Awaitable[Any]]


class Transcript(Pager):
    def __init__(self, ask: Ask, sub_agent: int = 0) -> None:
        super().__init__(follows=True)
        self.browsing = False
        self._model = TranscriptModel(self.viewport)
        self._ask = ask
        self._sub_agent = sub_agent
        self._asked: set[Query[Any]] = set()
        # The model belongs to the pager's thread, and keys cannot wait for that.
        self._folds: set[int] = set()
        self._answers: dict[int, list[str]] = {}
        self._taken_back: tuple[EntryRange, ...] = ()
        self.has_folds = False

    @property
    def settled(self) -> bool:
        return super().settled and not self._asked

    @property
    def last_answer(self) -> str:
        shown = (key for key in self._answers if not is_within(key, self._taken_back))
        return "".join(self._answers.get(max(shown, default=-1), ()))

    @property
    def last_id_in_view(self) -> int:
        return self.frame.rows[-1].position.section if self.frame.rows else 0

    def apply(self, event: events.Event) -> None:
        model = self._model
        match event:
            case events.TextDelta(entry_id, text):
                if entry_id in self._answers:
                    self._answers[entry_id].append(text)
                self.change(partial(model.append_text, entry_id, text), soon=True)
            case events.TextFinished(entry_id):
                self.change(partial(model.finish_text, entry_id))
            case events.TextDiscarded(entry_id):
                self._answers.pop(entry_id, None)
                self.change(partial(model.discard_text, entry_id))
            case events.EntryAdded(entry) | events.ToolCalled(entry):
                self._note([entry])
                self.change(partial(model.put, entry), soon=True)
            case events.ToolProgressed(entry) | events.ToolFinished(entry):
                self.change(partial(model.put, entry), soon=True)
            case events.Snapshot(_, entries, taken_back=ranges):
                self.workers.cancel_group(self, "fetch")
                self._asked, self._folds, self._answers = set(), set(), {}
                self._taken_back, self.has_folds = ranges, False
                self._note(entries)
                self.change(partial(model.reset, entries, ranges))
            case events.EntriesTakenBack(ranges):
                self._taken_back = ranges
                self.has_folds = not all(is_within(key, ranges) for key in self._folds)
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

    def look_for(self, words: str) -> None:
        """Highlight them wherever they are in view."""
        self.change(partial(self._model.look_for, words))

    async def show_match(self, entry_id: int, nth: int) -> None:
        """Load the pages back to the entry, of which none is drawn on the way."""
        while (before := await self.read(lambda: self._model.older_end)) > entry_id:
            self._prepend(before, await self._ask(GetOlderEntries(before, self._sub_agent)))
        view = await self.read(lambda: self._model.views.get(entry_id))
        detail = None
        if view and isinstance(view.entry, ToolEntry) and view.entry.finished:
            detail = await self._ask(GetToolDetail(entry_id, self._sub_agent))
        self.change(partial(self._model.show_match, entry_id, nth, detail))

    def kept_row(self) -> Position | None:
        return self._model.kept_row

    def decorate(self, frame: Frame) -> Frame:
        return self._model.matches.mark(frame)

    def on_click(self, event: input_events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y < len(self.frame.rows) and not self.text_selection:
            position = self.frame.rows[offset.y].position
            if position.block == HEADING_BLOCK:
                self.change(partial(self._model.toggle, position.section))

    def frame_shown(self) -> None:
        model, before = self._model, self._model.older_end
        in_view = {row.position.section for row in self.frame.rows}
        is_near = min(in_view, default=0) < model.oldest_id + _LOAD_AHEAD_ENTRIES
        if before > 0 and (is_near or not self.frame.more_above):
            self._fetch(GetOlderEntries(before, self._sub_agent), partial(self._prepend, before))
        for key in in_view & model.views.keys():
            if model.views[key].lacks_detail:
                self._fetch(GetToolDetail(key, self._sub_agent), partial(self._set_detail, key))

    def _prepend(self, before: int, entries: tuple[Entry, ...]) -> None:
        self._note(entries)
        self.change(partial(self._model.prepend, before, entries))

    def _set_detail(self, key: int, detail: ToolDetail) -> None:
        self.change(partial(self._model.set_detail, key, detail))

    def _fetch(self, request: Query[Any], use: Callable[[Any], None]) -> None:
        async def fetch() -> None:
            with suppress(BobError):  # the link to an instance is down; a later frame asks again
                use(await self._ask(request))
            self._asked.discard(request)

        if request not in self._asked:
            self._asked.add(request)
            self.run_worker(fetch(), group="fetch")

    def _note(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if isinstance(entry, TextEntry) and entry.kind == "answer":
                if entry.text or entry.streaming:
                    self._answers[entry.id] = [entry.text]
            elif isinstance(entry, TextEntry | ToolEntry):
                self._folds.add(entry.id)
                self.has_folds |= not is_within(entry.id, self._taken_back)


class SubAgentTranscript(Transcript):
    """A sub-agent publishes no entries, so its newest page is asked for."""

    class Grew(Message):
        pass

    def __init__(self, ask: Ask, sub_agent: int) -> None:
        super().__init__(ask, sub_agent)
        self._page: tuple[Entry, ...] = ()
        self._is_behind = False

    def catch_up(self) -> None:
        request = GetSubAgentEntries(self._sub_agent)
        self._is_behind = request in self._asked  # that reply may predate the news
        self._fetch(request, self._take_page)

    def _take_page(self, page: tuple[Entry, ...]) -> None:
        if page and page != self._page:
            self._page = page
            self._note(page)
            self.change(partial(self._model.catch_up, page))
            self.post_message(self.Grew())
        if self._is_behind:
            self.call_later(self.catch_up)
