"""The transcript's entries, folds and cursor. Only the pager's thread changes it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from bob_tui.core.state import (
    Entry,
    EntryRange,
    NoticeEntry,
    TextEntry,
    ToolDetail,
    ToolEntry,
    is_within,
)
from bob_tui.widgets.matches import Matches
from bob_tui.widgets.pager import LazySection
from bob_tui.widgets.render.entries import SHORT_SUBJECT, EntryView, welcome
from bob_tui.widgets.viewport import Position, Viewport

HEADING_BLOCK = 1
_WELCOME_KEY = -1
_ROWS_ABOVE_MATCH = 3


class TranscriptModel:
    """What was taken back is neither fetched nor drawn, however much of it there is."""

    def __init__(self, viewport: Viewport) -> None:
        self.views: dict[int, EntryView] = {}
        self.oldest_id = 0
        self.matches = Matches(viewport)
        self._viewport = viewport
        self._opened_for_match: EntryView | None = None
        self._cursor: EntryView | None = None
        self._taken_back: tuple[EntryRange, ...] = ()
        self._end = 0
        self._whole_from = 0
        """No entry from here on was skipped."""

    @property
    def older_end(self) -> int:
        """Where the next older page ends. 0 if there is none."""
        end = self.oldest_id
        for cut in sorted(self._taken_back, key=lambda cut: -cut.end):
            if cut.start < end <= cut.end:
                end = cut.start
        return end

    @property
    def kept_row(self) -> Position | None:
        cursor = Position(self._cursor.entry.id, HEADING_BLOCK) if self._cursor else None
        return self.matches.place or cursor

    def reset(self, entries: tuple[Entry, ...], taken_back: tuple[EntryRange, ...] = ()) -> None:
        self.views, self._cursor, self._taken_back = {}, None, taken_back
        self._viewport.clear()
        self.oldest_id = self._whole_from = self._end = entries[0].id if entries else 0
        for entry in entries:
            self.put(entry)
        self._greet()

    def prepend(self, end: int, entries: tuple[Entry, ...]) -> None:
        if end != self.older_end:
            return  # the chat has changed since that page was asked for
        for entry in reversed(entries):
            self._add(entry)
        self.oldest_id = entries[0].id if entries else 0
        if end == self._whole_from:
            self._whole_from = self.oldest_id
        self._greet()

    def put(self, entry: Entry) -> None:
        """News of a call that is further back than what is loaded is dropped."""
        if view := self.views.get(entry.id):
            view.entry = entry
            view.changed()
        elif entry.id >= self._end:
            self._end = entry.id + 1
            self._add(entry)

    def catch_up(self, page: tuple[Entry, ...]) -> None:
        """Take the newest page in, keeping the place and what is open."""
        if page[0].id > self._end:
            self.reset(page)
        for entry in page:
            view = self.views.get(entry.id)
            if view and view.entry == entry:
                continue
            if view and isinstance(entry, TextEntry):
                if not entry.text.startswith(view.text):
                    view.clear()
                view.append(entry.text[len(view.text) :])
            self.put(entry)

    def take_back(self, ranges: tuple[EntryRange, ...]) -> None:
        if not set(self._taken_back) <= set(ranges):  # what was skipped may be due again
            for key in range(self.oldest_id, self._whole_from):
                self.views.pop(key, None)
                self._viewport.remove(key)
            self.oldest_id = self._whole_from
        self._taken_back = ranges
        for view in self.views.values():
            self._place(view)
        for key in self.views.keys() & {key + 1 for key in self.views}:
            _fit_together(self.views[key - 1], self.views[key])
        self._greet()

    def append_text(self, entry_id: int, text: str) -> None:
        if view := self.views.get(entry_id):
            view.append(text)

    def finish_text(self, entry_id: int) -> None:
        if (view := self.views.get(entry_id)) and isinstance(view.entry, TextEntry):
            self.put(replace(view.entry, streaming=False))

    def discard_text(self, entry_id: int) -> None:
        if view := self.views.get(entry_id):
            view.clear()
            self.finish_text(entry_id)

    def set_detail(self, entry_id: int, detail: ToolDetail) -> None:
        if view := self.views.get(entry_id):
            view.detail = detail
            view.changed()
            if view is self._cursor:
                self._viewport.reveal(entry_id)

    def look_for(self, words: str) -> None:
        """When a search ends, what it has opened stays open to be read."""
        self.matches.look_for(words)
        if words:
            self._close_for_match()
        self._opened_for_match = None

    def show_match(self, entry_id: int, nth: int, detail: ToolDetail | None) -> None:
        """A call or reasoning that hides the match opens, until the search moves on."""
        view, matches = self.views.get(entry_id), self.matches
        if view is None or matches.pattern is None:
            return
        self._close_for_match()
        entry = view.entry
        first_block = HEADING_BLOCK + (view.foldable and _is_below_heading(entry, matches.pattern))
        if view.foldable and not view.expanded and not matches.choose(entry_id, nth, first_block):
            view.expanded, self._opened_for_match = True, view
        if view.expanded:
            view.detail = view.detail or detail
            view.changed()
        matches.choose(entry_id, nth, first_block)
        self._viewport.bring_into_view(matches.place or Position(entry_id), _ROWS_ABOVE_MATCH)

    def _close_for_match(self) -> None:
        if view := self._opened_for_match:
            view.expanded, view.detail, self._opened_for_match = False, None, None
            view.changed()

    def open_newest(self) -> None:
        """Start at the last call or reasoning in view, or else above it."""
        rows = self._viewport.frame().rows
        last_in_view = rows[-1].position.section if rows else 0
        self._select_first(sorted(self.views, key=lambda key: (key > last_in_view, -key)))
        if self._cursor and not self._cursor.expanded:
            self.toggle()

    def move_cursor(self, step: int) -> None:
        if self._cursor:
            at = self._cursor.entry.id
            beyond = (key for key in self.views if (key - at) * step > 0)
            self._select_first(sorted(beyond, reverse=step < 0))

    def drop_cursor(self) -> None:
        if view := self._cursor:
            view.selected, self._cursor = False, None
            view.changed()

    def toggle(self, entry_id: int | None = None) -> None:
        view = self._cursor if entry_id is None else self.views.get(entry_id)
        if view and view.foldable:
            view.expanded, view.detail = not view.expanded, None
            view.changed()
            self._viewport.reveal(view.entry.id)

    def _add(self, entry: Entry) -> None:
        self.views[entry.id] = view = EntryView(entry)
        self._place(view)
        if not isinstance(entry, NoticeEntry):
            self._viewport.remove(_WELCOME_KEY)
        for neighbour in self.views.keys() & {entry.id - 1, entry.id + 1}:
            upper, lower = (self.views[key] for key in sorted((entry.id, neighbour)))
            _fit_together(upper, lower)

    def _place(self, view: EntryView) -> None:
        key = view.entry.id
        view.is_taken_back = is_within(key, self._taken_back)
        if view.is_taken_back:
            self._viewport.remove(key)
        else:
            self._viewport.put(key, view)

    def _greet(self) -> None:
        shown = (view.entry for view in self.views.values() if not view.is_taken_back)
        if not self.older_end and all(isinstance(entry, NoticeEntry) for entry in shown):
            self._viewport.put(_WELCOME_KEY, LazySection(welcome))
        else:
            self._viewport.remove(_WELCOME_KEY)

    def _select_first(self, keys: Iterable[int]) -> None:
        if view := next((self.views[key] for key in keys if self.views[key].foldable), None):
            self.drop_cursor()
            view.selected, self._cursor = True, view
            view.changed()
            self._viewport.reveal(view.entry.id)


def _is_below_heading(entry: Entry, pattern: re.Pattern[str]) -> bool:
    """A long subject is cut short in the heading, and stands in full below it."""
    if isinstance(entry, ToolEntry):
        return len(entry.subject) > SHORT_SUBJECT and bool(pattern.search(entry.subject))
    return True


def _fit_together(upper: EntryView, lower: EntryView) -> None:
    alike = (upper.foldable and lower.foldable) or _both_notices(upper, lower)
    lower.tight = alike and not upper.is_taken_back
    lower.changed()


def _both_notices(*views: EntryView) -> bool:
    return all(isinstance(v.entry, NoticeEntry) and "\n" not in v.entry.text for v in views)
