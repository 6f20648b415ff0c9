"""Remembers what the terminal shows, and sends it no more than the difference.

Rows that have moved are scrolled, blanks are erased and not padded, and a colour is named only
when it changes.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count, groupby
from operator import ne, or_
from typing import NamedTuple

from rich.cells import split_graphemes

_FEWEST_MOVED_ROWS = 3
_FEWEST_ERASED = " " * 12


class Pen(NamedTuple):
    """SGR codes. Empty ones stand for the terminal's default."""

    attributes: str = ""
    ink: str = ""
    paper: str = ""


@dataclass
class _Row:
    cells: list[str]
    """The second cell of a wide character is empty."""
    pens: list[Pen]

    def copy(self) -> "_Row":
        return _Row(self.cells.copy(), self.pens.copy())

    @property
    def key(self) -> str:
        """Its left half, as a pane on the right stays put while the rest scrolls."""
        return "".join(self.cells[: len(self.cells) // 2]).rstrip()

    @property
    def is_plain(self) -> bool:
        """One character in each cell, so that any terminal agrees on where a cell is."""
        return "" not in self.cells and len("".join(self.cells)) == len(self.cells)


class Painter:
    def __init__(self, *, can_erase: bool) -> None:
        """`can_erase`: whether erasing leaves the background that is in force."""
        self._can_erase = can_erase
        self._width = 0
        self._wanted: list[_Row] = []
        self._shown: list[_Row | None] = []
        self._touched: set[int] = set()
        self._pen = Pen()

    def resize(self, width: int, height: int) -> None:
        if (width, height) != (self._width, len(self._wanted)):
            self._width = width
            self._wanted = [_Row([" "] * width, [Pen()] * width) for _ in range(height)]
            self.forget()

    def forget(self) -> None:
        """Someone else may have written to the terminal."""
        self._shown = [None] * len(self._wanted)
        self._touched = set(range(len(self._wanted)))

    def put(self, x: int, y: int, runs: Iterable[tuple[str, Pen]]) -> None:
        row, start = self._wanted[y], x
        for text, pen in runs:
            marks, cells = ("", text) if text.isascii() else _cells(text)
            if marks and start < x <= self._width:
                row.cells[x - 1] += marks
            row.cells[x : x + len(cells)] = cells
            row.pens[x : x + len(cells)] = [pen] * len(cells)
            x += len(cells)
        del row.cells[self._width :], row.pens[self._width :]
        self._touched.add(y)

    def flush(self) -> str:
        """What brings the terminal up to date. It leaves no colour and no margins in force."""
        changed = [y for y in self._touched if self._wanted[y] != self._shown[y]]
        output = [self._scroll(changed)] if len(changed) > _FEWEST_MOVED_ROWS else []
        for y in sorted(self._touched):
            if self._wanted[y] != self._shown[y]:
                output += self._draw(y)
                self._shown[y] = self._wanted[y].copy()
        self._touched.clear()
        return "".join(output) + self._take(Pen())

    def _scroll(self, changed: list[int]) -> str:
        """A guess. Whatever it gets wrong is drawn afterwards, like any other difference."""
        old_keys = {y: row.key for y in changed if (row := self._shown[y])}
        places = {key: y for y, key in old_keys.items() if key}
        moves = {y: places[key] - y for y in changed if (key := self._wanted[y].key) in places}
        lines, votes = max(Counter(moves.values()).items(), key=lambda c: c[1], default=(0, 0))
        if not lines or votes < _FEWEST_MOVED_ROWS:
            return ""
        moved = [y for y, by in moves.items() if by == lines]
        top, end = min(moved) + min(lines, 0), max(moved) + max(lines, 0) + 1
        region, fresh = self._shown[top:end], [None] * abs(lines)
        self._shown[top:end] = [*region[lines:], *fresh] if lines > 0 else [*fresh, *region[:lines]]
        self._touched.update(range(top, end))
        # Unlike CSI S and CSI T, every terminal since the VT100 knows these.
        edge, step = (end, "\n") if lines > 0 else (top + 1, "\x1bM")
        return f"\x1b[{top + 1};{end}r\x1b[{edge}H{step * abs(lines)}\x1b[r"

    def _draw(self, y: int) -> Iterator[str]:
        new, old = self._wanted[y], self._shown[y]
        x, end = 0, self._width
        if old and old.is_plain and new.is_plain:
            differs = map(or_, map(ne, old.cells, new.cells), map(ne, old.pens, new.pens))
            columns = list(compress(count(), differs))
            x, end = columns[0], columns[-1] + 1
        yield f"\x1b[{y + 1};{x + 1}H" if x else f"\x1b[{y + 1}H"
        for pen, run in groupby(new.pens[x:end]):
            start, x = x, x + len(list(run))
            yield from self._write("".join(new.cells[start:x]), pen, x)

    def _write(self, text: str, pen: Pen, end: int) -> Iterator[str]:
        is_bare = not pen.attributes  # so its blanks show nothing but the paper
        yield self._take(pen._replace(ink=self._pen.ink) if is_bare and text.isspace() else pen)
        words = text.rstrip(" ")
        if not (is_bare and self._can_erase):
            yield text
        elif end == self._width and text.endswith(" "):
            yield f"{words}\x1b[K"
        elif text.endswith(_FEWEST_ERASED):
            yield f"{words}\x1b[{len(text) - len(words)}X\x1b[{min(end + 1, self._width)}G"
        else:
            yield text

    def _take(self, pen: Pen) -> str:
        before, self._pen = self._pen, pen
        return _change(before, pen)


@lru_cache(maxsize=1024)
def _change(before: Pen, after: Pen) -> str:
    if before == after:
        return ""
    if before.attributes not in ("", after.attributes) or after == Pen():
        codes = ["0", *after]
    else:
        steps = zip(before, after, ("", "39", "49"), strict=True)
        codes = [new or default for old, new, default in steps if old != new]
    return f"\x1b[{';'.join(filter(None, codes))}m"


@lru_cache(maxsize=512)
def _cells(text: str) -> tuple[str, Sequence[str]]:
    """First the marks that belong to the character before the text."""
    cells = [""]
    for start, end, width in split_graphemes(text)[0]:
        if width:
            cells += [text[start:end], *[""] * (width - 1)]
        else:
            cells[-1] += text[start:end]
    return cells[0], cells[1:]
