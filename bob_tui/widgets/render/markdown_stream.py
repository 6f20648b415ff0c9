"""Cuts streaming Markdown into blocks, so that only the last one is ever drawn again.

The blocks depend on the text alone, not on how it arrived.
"""

import copy
import re
from functools import partial

from bob_tui.core.frozen import frozen
from bob_tui.core.markdown_code import fence_line
from bob_tui.core.sanitise import clean
from bob_tui.widgets.render.layout import BLANK, BLOCK_CHARS, BLOCK_LINES, Block

_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
_TABLE_RULE = re.compile(r"[ :-]*\|[ |:-]*")
_MOST_LINES = 4 * BLOCK_LINES
_DEEPEST_INDENT = 12


@frozen
class _Fence:
    marker: str
    indent: int
    language: str

    def is_closed_by(self, line: str) -> bool:
        mark = line.strip()
        aligned = _indent(line) < self.indent + 4
        return aligned and mark.startswith(self.marker) and not mark.strip(self.marker[0])


class MarkdownStream:
    def __init__(self) -> None:
        self._finished: list[Block] = []
        self._lines: list[str] = []
        self._unfinished_line = ""
        self._fence: _Fence | None = None
        self._in_list = False
        self._gap_due = False

    def feed(self, text: str) -> None:
        text, start = self._unfinished_line + text, 0
        while True:
            end = text.find("\n", start, start + BLOCK_CHARS)
            if end < 0 and len(text) - start < BLOCK_CHARS:
                break
            if end < 0:  # a line too long for one block
                end = max(text.rfind(" ", start, start + BLOCK_CHARS), 0) or start + BLOCK_CHARS - 1
            self._add(text[start : end + 1])
            start = end + 1
        self._unfinished_line = text[start:]

    def blocks(self) -> list[Block]:
        ended = copy.copy(self)
        ended._finished, ended._lines = list(self._finished), list(self._lines)
        if self._unfinished_line.strip("`" if self._fence else ""):  # not half a closing fence
            ended._add(self._unfinished_line)
        ended._end_block()
        return ended._finished

    def _add(self, raw: str) -> None:
        for line in clean(raw).removesuffix("\n").split("\n"):
            if self._fence:
                self._add_code(line, self._fence)
            else:
                self._add_prose(line)

    def _add_code(self, line: str, fence: _Fence) -> None:
        if fence.is_closed_by(line):
            self._end_block()
            self._fence, self._gap_due = None, True
            return
        self._lines.append(line[min(_indent(line), fence.indent) :])
        if self._is_full(_MOST_LINES) or (self._is_full(BLOCK_LINES) and self._outside_strings()):
            self._end_block()

    def _add_prose(self, line: str) -> None:
        opening = fence_line(line)
        if opening or not line.strip():
            self._end_block()
            self._gap_due = True
            if opening:
                language = opening.info.partition(" ")[0].lower()
                self._fence = _Fence(opening.marker, opening.indent, language)
            return
        if self._is_full(_MOST_LINES) or (self._is_full(BLOCK_LINES) and _LIST_ITEM.match(line)):
            header = self._lines[:2]
            self._end_block()
            if len(header) == 2 and _TABLE_RULE.fullmatch(header[1]):
                self._lines = header
        self._lines.append(line)

    def _is_full(self, lines: int) -> bool:
        return len(self._lines) >= lines or sum(map(len, self._lines)) >= lines * 100

    def _outside_strings(self) -> bool:
        """A guess, to keep a cut out of a multi-line string: the next block is lexed afresh."""
        code = "\n".join(self._lines)
        balanced = all(code.count(quote) % 2 == 0 for quote in ('"""', "'''", "`"))
        return balanced and code.count("/*") <= code.count("*/")

    def _end_block(self) -> None:
        lines, self._lines = self._lines, []
        if not lines:
            return
        from bob_tui.widgets.render.markdown import draw_code, draw_prose  # its parser loads slowly

        if self._gap_due and self._finished:
            self._finished.append(BLANK)
        self._gap_due = False
        if fence := self._fence:
            draw = partial(draw_code, lines, fence.language, min(fence.indent, _DEEPEST_INDENT))
        elif (indent := min(map(_indent, lines))) >= 4 and not self._in_list:
            draw = partial(draw_code, [line[4:] for line in lines], "", 0)
        else:
            self._in_list = any(map(_LIST_ITEM.match, lines)) or (self._in_list and indent > 0)
            source = "\n".join(line[indent:] for line in lines)
            draw = partial(draw_prose, source, min(indent, _DEEPEST_INDENT))
        self._finished.append(Block(draw))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
