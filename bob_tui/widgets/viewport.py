"""A window onto a document of any length that draws only what is in view.

The window is anchored to a place in the document, not to a line count from its top. So nothing
out of view needs a height, and neither a resize nor growth above or below moves what is read.
"""

import textwrap
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple, Protocol

from textual.selection import Selection
from textual.strip import Strip

from bob_tui.core.frozen import frozen
from bob_tui.widgets.render.layout import Block, fold, to_strip

_CACHED_BLOCKS = 200
_BITS = 24
_MARGIN_COLUMNS = 1
_ROWS_BELOW = 2


class Section(Protocol):
    def blocks(self) -> Sequence[Block]: ...


class Position(NamedTuple):
    section: int
    block: int = 0
    line: int = 0

    @property
    def number(self) -> int:
        """A stable, ordered stand-in for the line number, which selections need."""
        return (((self.section << _BITS) + self.block) << _BITS) + self.line

    @classmethod
    def from_number(cls, number: int) -> "Position":
        rest, line = divmod(number, 1 << _BITS)
        return cls(*divmod(rest, 1 << _BITS), line)


class Row(NamedTuple):
    position: Position
    strip: Strip


@frozen
class Frame:
    rows: Sequence[Row] = ()
    more_above: bool = False
    below: Position | None = None
    """The first row that did not fit."""

    @property
    def more_below(self) -> bool:
        return self.below is not None


class Viewport:
    """Keys order the sections. With `follows`, a window at the end stays at the end."""

    def __init__(self, *, follows: bool = False) -> None:
        self.width, self.height = 80, 24
        self._follows = follows
        self._draw = lru_cache(maxsize=_CACHED_BLOCKS)(_draw)
        self.clear()

    def clear(self) -> None:
        self._sections: dict[int, Section] = {}
        self._keys: list[int] = []
        self.top: Position | None = None if self._follows else Position(0)

    def put(self, key: int, section: Section) -> None:
        if key not in self._sections:
            insort(self._keys, key)
        self._sections[key] = section

    def remove(self, key: int) -> None:
        if self._sections.pop(key, None):
            del self._keys[bisect_left(self._keys, key)]

    @property
    def _first(self) -> int:
        return self._keys[0] if self._keys else 0

    @property
    def _end(self) -> int:
        return self._keys[-1] + 1 if self._keys else 0

    def block_count(self, key: int) -> int:
        return len(self._sections[key].blocks()) if key in self._sections else 0

    def strips(self, key: int, block: int) -> list[Strip]:
        if block >= self.block_count(key):
            return []
        return self._draw(self._sections[key].blocks()[block], self.width)

    def resize(self, width: int, height: int, anchor: Callable[[], Position | None]) -> None:
        """The top row stays near its text, unless that would push the anchor out of view."""
        was_in_view, top = self.shows(anchor()), self.top
        rows_before = len(self.strips(*top[:2])) if top and top.line else 0
        self.width, self.height = width, height
        if top and rows_before:
            rows = len(self.strips(*top[:2]))
            self.top = top._replace(line=min(round(top.line * rows / rows_before), rows - 1))
        if was_in_view and (place := anchor()):
            self.bring_into_view(place)

    def shows(self, position: Position | None) -> bool:
        rows = self.frame().rows if position else ()
        return bool(position and rows and rows[0].position <= position <= rows[-1].position)

    def bring_into_view(self, position: Position, rows_above: int = 0) -> None:
        """With a few rows of what follows it."""
        frame = self.frame()
        rows = frame.rows[
            rows_above * frame.more_above : -_ROWS_BELOW if frame.more_below else None
        ]
        if not (rows and rows[0].position <= position <= rows[-1].position):
            self.show_near_top(position, self.height // 3)

    def frame(self) -> Frame:
        if self.top is not None:
            rows = list(islice(self._from(self.top), self.height + 1))
            if len(rows) > self.height:
                return Frame(rows[:-1], any(self._before(self.top)), rows[-1].position)
        rows = list(islice(self._before(Position(self._end)), self.height + 1))
        shown = rows[: self.height][::-1]
        self.top = None if self._follows else shown[0].position if shown else Position(0)
        return Frame(shown, more_above=len(rows) > self.height)

    def scroll(self, lines: int) -> None:
        top = self._current_top()
        rows = (
            islice(self._before(top), -lines) if lines < 0 else islice(self._from(top), lines + 1)
        )
        for row in rows:
            self.top = row.position

    def scroll_to_start(self) -> None:
        self.top = Position(self._first)

    def scroll_to_end(self) -> None:
        self.top = None

    def show_near_top(self, position: Position, rows_above: int) -> None:
        above = [row.position for row in islice(self._before(position), rows_above)]
        self.top = above[-1] if above else position

    def reveal(self, key: int) -> None:
        """Scroll as little as shows the section, or its start if it is too tall."""
        ending_there = list(islice(self._before(Position(key + 1)), self.height))
        if ending_there:
            self.top = min(Position(key), max(self._current_top(), ending_there[-1].position))

    def text(self, selection: Selection) -> str:
        shown = self.frame().rows
        if not shown:
            return ""
        start, end = selection
        first = Position.from_number(start.y) if start else shown[0].position
        last = Position.from_number(end.y) if end else shown[-1].position
        lines = []
        for row in takewhile(lambda row: row.position <= last, self._from(first)):
            left, right = selection.get_span(row.position.number) or (0, 0)
            # The first line keeps its column, so that the margin is taken off all lines alike.
            lines.append(" " * left + row.strip.text[left : None if right < 0 else right].rstrip())
        text = textwrap.dedent("\n".join(lines))
        return text.lstrip(" ") if start and start.x > _MARGIN_COLUMNS else text

    def _current_top(self) -> Position:
        rows = self.frame().rows
        return rows[0].position if rows else Position(self._first)

    def _from(self, start: Position) -> Iterator[Row]:
        for at in range(bisect_left(self._keys, start.section), len(self._keys)):
            key = self._keys[at]
            blocks = self._sections[key].blocks()
            for index in range(start.block if key == start.section else 0, len(blocks)):
                skipped = start.line if (key, index) == start[:2] else 0
                strips = self._draw(blocks[index], self.width)
                for line in range(skipped, len(strips)):
                    yield Row(Position(key, index, line), strips[line])

    def _before(self, end: Position) -> Iterator[Row]:
        for at in reversed(range(bisect_right(self._keys, end.section))):
            key = self._keys[at]
            blocks = self._sections[key].blocks()
            stop = min(end.block + 1, len(blocks)) if key == end.section else len(blocks)
            for index in reversed(range(stop)):
                strips = self._draw(blocks[index], self.width)
                count = min(end.line, len(strips)) if (key, index) == end[:2] else len(strips)
                for line in reversed(range(count)):
                    yield Row(Position(key, index, line), strips[line])


def _draw(block: Block, width: int) -> list[Strip]:
    return [to_strip(row, width) for line in block.draw(width) for row in fold(line, width)]
