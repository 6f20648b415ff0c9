"""Draws a proposed change, side by side or unified."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate, pairwise, zip_longest

from rich.style import Style
from rich.text import Text

from bob_tui.core.frozen import frozen
from bob_tui.core.lines import split_lines, without_ending
from bob_tui.core.sanitise import one_line
from bob_tui.core.state import FileChange, Hunk, Span
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import Block, fill, fold, hang, shorten
from bob_tui.widgets.render.syntax import ColouredFile

_ROWS_A_BLOCK = 20
_WORD = re.compile(r"\w+|\s+|.")
_DEFINITION = re.compile(r"[^\W\d].*[(:{]\s*$")
_MOST_WORDS = 5000
_LEAST_SIMILARITY = 0.35
_HEADING_REACH = 300
_LONGEST_WHOLE_LINE = 2000
_CONTEXT_CHARS = 100

Notes = Mapping[int, Sequence[Block]]
"""What to draw under lines of the new text, which count from 1."""


@frozen
class _Look:
    sign: Text
    line: Style
    word: Style


_SAME = _Look(Text(" "), Style(), Style())
_REMOVED = _Look(Text("−", theme.bad), theme.removed_line, theme.removed_word)
_ADDED = _Look(Text("+", theme.good), theme.added_line, theme.added_word)


class _Side:
    def __init__(self, path: str, text: str, other: str) -> None:
        both_have_bom = text.startswith("\ufeff") and other.startswith("\ufeff")
        self.lines = split_lines(text[both_have_bom:])
        self.coloured = ColouredFile(path, self.lines)


class DiffDrawing:
    def __init__(self, change: FileChange, *, has_colours: bool = True) -> None:
        self.change = change
        self.has_colours = has_colours
        self._language = change.path if has_colours else ""

    @cached_property
    def _old(self) -> _Side:
        return _Side(self._language, self.change.before, self.change.after)

    @cached_property
    def _new(self) -> _Side:
        return _Side(self._language, self.change.after, self.change.before)

    @cached_property
    def _digits(self) -> int:
        return max(3, len(str(max(len(self._old.lines), len(self._new.lines)))))

    def blocks(
        self,
        hunk: Hunk,
        *,
        side_by_side: bool,
        sign: Text | None = None,
        dim: bool = False,
        notes: Notes | None = None,
    ) -> list[Block]:
        heading = Block(partial(self._heading, hunk, sign or Text()))
        blocks: list[Block] = []
        for span in hunk.spans:
            old_size, new_size = span.old_end - span.old_start, span.new_end - span.new_start
            own = {
                line - span.new_start: note
                for line, note in (notes or {}).items()
                if span.new_start < line <= span.new_end
            }
            if side_by_side:
                blocks += _in_blocks(partial(self._both, span), max(old_size, new_size), own)
                continue
            if span.changed:
                blocks += _in_blocks(partial(self._unified_old, span), old_size, {})
            blocks += _in_blocks(partial(self._unified_new, span), new_size, own)
        if dim:
            blocks = [Block(partial(_dimmed, block)) for block in blocks]
        return [heading, *blocks] if self.change.kind == "edit" and hunk.spans else blocks

    def _heading(self, hunk: Hunk, sign: Text, width: int) -> list[Text]:
        span = next((span for span in hunk.spans if span.changed), hunk.spans[0])
        first, line = span.old_start, span.new_start + 1
        above = reversed(self._old.lines[max(first - _HEADING_REACH, 0) : first])
        definition = one_line(without_ending(next(filter(_DEFINITION.match, above), ""))[:200])
        parts = (f"@@ line {line}", definition if span.changed else "unchanged")
        title = Text(" · ".join(filter(None, parts)), theme.faint)
        return [shorten(Text.assemble(sign, title), width)]

    def _both(self, span: Span, offset: int, width: int) -> list[Text]:
        left_width = (width - 1) // 2
        right_width = width - 1 - left_width
        old, new = self._pair(span, offset)
        looks = (_REMOVED, _ADDED) if span.changed else (_SAME, _SAME)
        left = self._cell([span.old_start + offset], old, looks[0], left_width)
        right = self._cell([span.new_start + offset], new, looks[1], right_width)
        return [
            Text.assemble(fill(a, left_width), ("│", theme.rule), b)
            for a, b in zip_longest(left, right, fillvalue=Text())
        ]

    def _unified_old(self, span: Span, offset: int, width: int) -> list[Text]:
        old, _ = self._pair(span, offset)
        return self._cell([span.old_start + offset, None], old, _REMOVED, width)

    def _unified_new(self, span: Span, offset: int, width: int) -> list[Text]:
        _, new = self._pair(span, offset)
        numbers = [None if span.changed else span.old_start + offset, span.new_start + offset]
        return self._cell(numbers, new, _ADDED if span.changed else _SAME, width)

    def _pair(self, span: Span, offset: int) -> tuple[Text | None, Text | None]:
        old_index, new_index = span.old_start + offset, span.new_start + offset
        old = self._old.coloured.line(old_index) if old_index < span.old_end else None
        new = self._new.coloured.line(new_index) if new_index < span.new_end else None
        if old is not None and new is not None and max(len(old), len(new)) > _LONGEST_WHOLE_LINE:
            old, new = _without_shared_ends(old, new)
        if span.changed and old is not None and new is not None:
            _mark_words(old, new)
            endings = _ending(self._old.lines[old_index]), _ending(self._new.lines[new_index])
            if endings[0] != endings[1]:
                old.append(endings[0], theme.muted)
                new.append(endings[1], theme.muted)
        return old, new

    def _cell(
        self, indexes: list[int | None], line: Text | None, look: _Look, width: int
    ) -> list[Text]:
        if line is None:
            return []
        if self.change.kind != "edit":
            indexes = [index for index in indexes if index is not None]
        numbers = " ".join(f"{'' if i is None else i + 1:>{self._digits}}" for i in indexes)
        gutter = Text.assemble(
            (f" {numbers} ", theme.faint if look is _SAME else ""), look.sign, " "
        )
        rows = hang(fold(line, width - gutter.cell_len), gutter)
        return [fill(row, width, look.line) for row in rows]


def _in_blocks(
    draw_row: Callable[[int, int], list[Text]], rows: int, notes: Notes
) -> Iterator[Block]:
    def draw(offsets: range, width: int) -> list[Text]:
        return [line for offset in offsets for line in draw_row(offset, width)]

    for start, end in pairwise(sorted({*range(0, rows, _ROWS_A_BLOCK), *notes, rows})):
        yield Block(partial(draw, range(start, end)))
        yield from notes.get(end, ())


def _dimmed(block: Block, width: int) -> list[Text]:
    return [Text(line.plain, theme.faint) for line in block.draw(width)]


def _ending(line: str) -> str:
    if line.endswith("\n"):
        return "␍" if line.endswith("\r\n") else ""
    return "  (no newline at the end)"


def _without_shared_ends(old: Text, new: Text) -> tuple[Text, Text]:
    """For minified lines, where the change would be lost. What differs is never left out."""
    from rapidfuzz.distance import Postfix, Prefix

    head = Prefix.similarity(old.plain, new.plain)
    tail = Postfix.similarity(old.plain[head:], new.plain[head:])
    before, after = (max(shared - _CONTEXT_CHARS, 0) for shared in (head, tail))

    def gap(size: int) -> Text:
        return Text(f"‹{size:,} unchanged characters›" if size else "", theme.muted)

    def shortened(line: str) -> Text:
        return Text.assemble(gap(before), line[before : len(line) - after], gap(after))

    return shortened(old.plain), shortened(new.plain)


def _mark_words(old: Text, new: Text) -> None:
    from rapidfuzz.distance import Indel

    old_words, new_words = _WORD.findall(old.plain), _WORD.findall(new.plain)
    if max(len(old_words), len(new_words)) > _MOST_WORDS:
        return
    # In unrelated lines nearly everything would be marked, which says nothing.
    if Indel.normalized_similarity(old.plain[:2000], new.plain[:2000]) < _LEAST_SIMILARITY:
        return
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (old_words, new_words))
    for op in Indel.opcodes(old_words, new_words):
        if op.tag != "equal":
            old.stylize(_REMOVED.word, old_at[op.src_start], old_at[op.src_end])
            new.stylize(_ADDED.word, new_at[op.dest_start], new_at[op.dest_end])
