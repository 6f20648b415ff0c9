"""Blocks, and the few ways of fitting styled text to a width."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from rich.cells import chop_cells
from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from bob_tui.core.sanitise import unjoin
from bob_tui.widgets import theme

TAB_SIZE = 4
BLOCK_LINES = 40
BLOCK_CHARS = 4000

_CODE = re.compile(r"^ *```[\w+#-]*\n((?s:.+?))\n *```$|(?<!`)`([^`\n]+)`(?!`)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Block:
    """A small piece that always draws the same at one width, so it is cached by identity."""

    draw: Callable[[int], list[Text]]


BLANK = Block(lambda _: [Text()])
NOTHING = Block(lambda _: [])


@cache
def _console() -> Console:
    return Console(file=io.StringIO())


def _measurable(text: Text) -> Text:
    if "\u200d" in text.plain:
        text = text.copy()
        text.plain = unjoin(text.plain)
    return text


def wrap(text: Text, width: int) -> list[Text]:
    """Break at spaces."""
    if text.plain.isprintable() and text.cell_len <= width:  # most lines, and Rich is slow on them
        return [text.copy()]
    lines = _measurable(text).wrap(_console(), max(width, 2), overflow="fold", tab_size=TAB_SIZE)
    return list(lines)


def fold(line: Text, width: int) -> list[Text]:
    """Break one line at the edge, keeping every character."""
    line = _measurable(line)
    if "\t" in line.plain:
        line = line.copy()
        line.expand_tabs(TAB_SIZE)
    if line.cell_len <= width:
        return [line]
    pieces = chop_cells(line.plain, max(width, 2))
    return list(line.divide(accumulate(map(len, pieces[:-1]))))


def hang(lines: Iterable[Text], first: Text, rest: Text | None = None) -> list[Text]:
    """Put `first` before the first line, and `rest` or as many spaces before the others."""
    rest = Text(" " * first.cell_len) if rest is None else rest
    return [Text.assemble(rest if index else first, line) for index, line in enumerate(lines)]


def fill(line: Text, width: int, style: Style | str = "") -> Text:
    """Pad to the width, with `style` beneath the line's own."""
    return Text.assemble(Text.assemble(line, " " * (width - line.cell_len), style=style))


def shorten(line: Text, width: int) -> Text:
    line = line.copy()
    line.truncate(max(width, 1), overflow="ellipsis")
    return line


def spread(left: Text, right: Text, width: int) -> Text:
    """One line with both at its ends. The left gives way."""
    room = width - right.cell_len
    return Text.assemble(fill(shorten(left, room - 2 * bool(right)), room), right)


def slices(text: str) -> Iterator[str]:
    """Cut text into pieces small enough for a block, between lines where it can."""
    start = 0
    while start <= len(text):
        window = text[start : start + BLOCK_CHARS]
        lines = window.split("\n", BLOCK_LINES)
        if len(lines) <= BLOCK_LINES and len(window) < BLOCK_CHARS:
            yield window
            return
        piece = "\n".join(lines[:-1]) if len(lines) > 1 else window
        yield piece
        start += len(piece) + (len(lines) > 1)


def with_code(words: str, style: Style | str = "") -> Text:
    """A reviewer's words, with colour in place of the backticks. Nothing else is Markdown."""
    text = Text(style=style)
    for index, piece in enumerate(_CODE.split(words)):
        text.append(piece or "", theme.inline_code if index % 3 else None)
    return text


def to_strip(line: Text, width: int) -> Strip:
    segments = fill(line, width, theme.base).render(_console())
    return Strip(list(segments)).adjust_cell_length(width, theme.base)
