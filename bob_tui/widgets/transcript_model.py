"""The transcript's entries, folds and cursor. Only the pager's thread changes it."""

from collections.abc import Iterable
from dataclasses import replace

from bob_tui.core.state import Entry, EntryRange, NoticeEntry, TextEntry, ToolDetail
from bob_tui.widgets.pager import LazySection
from bob_tui.widgets.render.entries import EntryView, welcome
from bob_tui.widgets.viewport import Viewport

_WELCOME_KEY = -1


class TranscriptModel:
    def __init__(self, viewport: Viewport) -> None:
        self.views: dict[int, EntryView] = {}
        self.oldest_id = 0
        self._viewport = viewport
        self._cursor: EntryView | None = None
        self._welcoming = False
        self._taken_back: tuple[EntryRange, ...] = ()

    def reset(self, entries: tuple[Entry, ...]) -> None:
        self.views, self._cursor, self._welcoming = {}, None, False
        self._viewport.clear()
        self.prepend(entries)
        self._welcoming = self.oldest_id == 0 and all(isinstance(e, NoticeEntry) for e in entries)
        if self._welcoming:
            self._viewport.put(_WELCOME_KEY, LazySection(welcome))

    def prepend(self, entries: tuple[Entry, ...]) -> None:
        for entry in reversed(entries):
            self.put(entry)
        self.oldest_id = entries[0].id if entries else 0

    def put(self, entry: Entry) -> None:
        if view := self.views.get(entry.id):
            view.entry = entry
            view.changed()
            return
        neighbours = self.views.keys() & {entry.id - 1, entry.id + 1}
        if self.views and not neighbours:
            return  # news of a call that is further back than what is loaded
        if self._welcoming and not isinstance(entry, NoticeEntry):
            self._viewport.put(_WELCOME_KEY, LazySection(list))
            self._welcoming = False
        self.views[entry.id] = view = EntryView(entry)
        view.is_taken_back = self._is_taken_back(entry.id)
        self._viewport.put(entry.id, view)
        for neighbour in neighbours:
            upper, lower = (self.views[key] for key in sorted((entry.id, neighbour)))
            _fit_together(upper, lower)

    def take_back(self, ranges: tuple[EntryRange, ...]) -> None:
        self._taken_back = ranges
        for key, view in self.views.items():
            view.is_taken_back = self._is_taken_back(key)
        for key in self.views.keys() & {key + 1 for key in self.views}:
            _fit_together(self.views[key - 1], self.views[key])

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

    def _is_taken_back(self, entry_id: int) -> bool:
        return any(cut.start <= entry_id < cut.end for cut in self._taken_back)

    def _select_first(self, keys: Iterable[int]) -> None:
        if view := next((self.views[key] for key in keys if self.views[key].foldable), None):
            self.drop_cursor()
            view.selected, self._cursor = True, view
            view.changed()
            self._viewport.reveal(view.entry.id)


def _fit_together(upper: EntryView, lower: EntryView) -> None:
    alike = (upper.foldable and lower.foldable) or _both_notices(upper, lower)
    lower.tight = alike and not upper.is_taken_back
    lower.changed()


def _both_notices(*views: EntryView) -> bool:
    return all(isinstance(v.entry, NoticeEntry) and "\n" not in v.entry.text for v in views)
