"""A change to one file, with a cursor on one of its hunks."""

import asyncio
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Literal

from rich.text import Text

from bob_tui.core.state import FileChange
from bob_tui.widgets import theme
from bob_tui.widgets.pager import LazySection, Pager
from bob_tui.widgets.render.diff import DiffDrawing, Notes
from bob_tui.widgets.render.layout import Block
from bob_tui.widgets.render.syntax import lexer_for_file
from bob_tui.widgets.viewport import Position

SIDE_BY_SIDE_COLUMNS = 100
# Past this, the first frame does not wait for a lexer to load; colours follow once it has.
_LARGE_CHARS = 100_000

Marks = Literal["none", "cursor", "ticks"]


class DiffView(Pager):
    """The cursor never leaves the view, so no key acts on a hunk that cannot be seen."""

    def __init__(self, shown: Callable[[], None]) -> None:
        super().__init__()
        self.hunk = 0
        self.hunks = 0
        self.left_out: set[int] = set()
        self.notes: Notes = {}
        """Those of line 0 go above the first hunk."""
        self._shown = shown
        self._drawing: DiffDrawing | None = None
        self._being_coloured: DiffDrawing | None = None
        self._marks: Marks = "none"
        self._chosen_layout: bool | None = None
        self._drawn_layout = False

    @property
    def side_by_side(self) -> bool:
        if self._chosen_layout is not None:
            return self._chosen_layout
        # A new or deleted file has only one side.
        two_sided = self._drawing is not None and self._drawing.change.kind == "edit"
        return two_sided and self.app.size.width >= SIDE_BY_SIDE_COLUMNS

    def show_change(
        self, change: FileChange | None, marks: Marks, hunk: int = 0, left_out: Collection[int] = ()
    ) -> None:
        is_small = change is None or len(change.before) + len(change.after) < _LARGE_CHARS
        self._drawing = DiffDrawing(change, has_colours=is_small) if change else None
        self._marks, self.left_out = marks, set(left_out)
        self.hunks = len(change.hunks) if change else 0
        self.hunk = max(min(hunk, self.hunks - 1), 0)
        self.change(self.viewport.clear)
        self._lay_out()

    def take_key(self, key: str) -> bool:
        """Return whether it was one that changes the view."""
        if key == "v" and self._drawing:
            self._chosen_layout = not self.side_by_side
            self._lay_out()
        elif key in ("j", "k") and self.hunks:
            self._point_at(max(min(self.hunk + (1 if key == "j" else -1), self.hunks - 1), 0))
            self.change(partial(self.viewport.reveal, self.hunk))
        else:
            return self.scroll_by_key(key)
        return True

    def toggle_hunk(self) -> None:
        self.left_out ^= {self.hunk}
        self._redraw([self.hunk])

    def kept_row(self) -> Position | None:
        return Position(self.hunk) if self.hunk else None

    def on_resize(self) -> None:
        if self._drawn_layout != self.side_by_side:
            self._lay_out()

    def frame_shown(self) -> None:
        rows = self.frame.rows
        if self.hunks and rows and not self.has_queued_changes:
            first, last = rows[0].position.section, rows[-1].position.section
            if not first <= self.hunk <= last:
                self._point_at(first if self.hunk < first else last)
        drawing = self._drawing
        if rows and drawing and not drawing.has_colours and drawing is not self._being_coloured:
            self._being_coloured = drawing
            self.run_worker(self._add_colours(drawing))
        self._shown()

    async def _add_colours(self, plain: DiffDrawing) -> None:
        """On the pager's own thread, loading a lexer would hold up scrolling."""
        await asyncio.to_thread(lexer_for_file, plain.change.path)
        if self._drawing is plain:
            self._drawing = DiffDrawing(plain.change)
            self._redraw(range(self.hunks), soon=True)
        if self._being_coloured is plain:
            self._being_coloured = None

    def _point_at(self, hunk: int) -> None:
        before, self.hunk = self.hunk, hunk
        self._redraw({before, hunk})

    def _lay_out(self) -> None:
        self._drawn_layout = self.side_by_side
        self._redraw(range(self.hunks))
        self.change(partial(setattr, self.viewport, "top", Position(self.hunk)))

    def _redraw(self, hunks: Iterable[int], *, soon: bool = False) -> None:
        blocks = self._block_maker()

        def put() -> None:
            for index in hunks:
                self.viewport.put(index, LazySection(partial(blocks, index)))

        self.change(put, soon=soon)

    def _block_maker(self) -> Callable[[int], list[Block]]:
        """It runs later, on the pager's thread, so it holds the state of now."""
        drawing, side_by_side, marks = self._drawing, self._drawn_layout, self._marks
        cursor, left_out, notes = self.hunk, frozenset(self.left_out), self.notes

        def blocks(index: int) -> list[Block]:
            assert drawing
            sign = _sign(marks, has_cursor=index == cursor, is_taken=index not in left_out)
            hunk, dim = drawing.change.hunks[index], index in left_out
            drawn = drawing.blocks(hunk, side_by_side=side_by_side, sign=sign, dim=dim, notes=notes)
            return drawn if index else [*notes.get(0, ()), *drawn]

        return blocks


def _sign(marks: Marks, *, has_cursor: bool, is_taken: bool) -> Text:
    if marks == "none":
        return Text()
    sign = Text.assemble(("› " if has_cursor else "  ", theme.key))
    if marks == "ticks":
        sign.append(
            "[x] " if is_taken else "[ ] left out  ", theme.good if is_taken else theme.warning
        )
    return sign
