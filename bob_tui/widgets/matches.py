"""Finds a search's matches in drawn rows, and colours them. It runs on the pager's thread."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from textual.strip import Strip

from bob_tui.core.search_queries import search_pattern
from bob_tui.widgets import theme
from bob_tui.widgets.pager import highlight
from bob_tui.widgets.viewport import Frame, Position, Row, Viewport

_CUT = "\0"
"""Ends a row that reaches the edge, where a word may have been cut in two."""
_MARGIN = re.compile(r"\s*(?:│ +)*")


class Piece(NamedTuple):
    """The part of a match that lies in one row."""

    line: int
    start: int
    end: int


class Matches:
    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.look_for("")

    def look_for(self, words: str) -> None:
        self.pattern = search_pattern(words, _CUT) if words.strip() else None
        self._current: tuple[int, int, int] | None = None
        """A section, a block, and which match of it. A resize changes none of them."""

    @property
    def place(self) -> Position | None:
        """The row on which the current match starts."""
        if self._current is None:
            return None
        key, block, nth = self._current
        found = self._in_block(key, block)[nth : nth + 1]
        return Position(key, block, found[0][0].line if found else 0)

    def choose(self, key: int, nth: int, first_block: int = 0) -> bool:
        """Return whether the section shows that many. If not, its last match stands in."""
        self._current = (key, first_block, 0)
        for block in range(first_block, self._viewport.block_count(key)):
            if found := len(self._in_block(key, block)):
                self._current = (key, block, min(nth, found - 1))
                if nth < found:
                    return True
                nth -= found
        return False

    def mark(self, frame: Frame) -> Frame:
        if self.pattern is None:
            return frame
        in_block = cache(self._in_block)

        def marked(row: Row) -> Row:
            (key, block, line), strip = row
            for nth, pieces in enumerate(in_block(key, block)):
                style = theme.badge if (key, block, nth) == self._current else theme.selected
                for piece in pieces:
                    if piece.line == line:
                        strip = highlight(strip, piece.start, piece.end, style)
            return Row(row.position, strip)

        return replace(frame, rows=list(map(marked, frame.rows)))

    def _in_block(self, key: int, block: int) -> list[list[Piece]]:
        return list(find(self.pattern, self._viewport.strips(key, block))) if self.pattern else []


def find(pattern: re.Pattern[str], strips: Sequence[Strip]) -> Iterator[list[Piece]]:
    """A match may go on in the next row, after its margin."""
    margins, texts = [], []
    for strip in strips:
        row = strip.text.rstrip()
        margin = _MARGIN.match(row)
        margins.append(margin.end() if margin else 0)
        is_full = len(strip.text) - len(row) <= 2  # code has a border, and a wide letter a gap
        texts.append(row[margins[-1] :] + (_CUT if is_full else "\n"))
    starts = [0, *accumulate(map(len, texts))]
    for match in pattern.finditer("".join(texts)):
        first, last = (bisect_right(starts, at) - 1 for at in (match.start(), match.end() - 1))
        yield [
            Piece(
                line,
                margins[line] + max(match.start() - starts[line], 0),
                margins[line] + min(match.end() - starts[line], len(texts[line]) - 1),
            )
            for line in range(first, last + 1)
        ]
