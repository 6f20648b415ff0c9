"""Syntax colours."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from pygments.token import Token
from rich.style import Style
from rich.text import Text

from bob_tui.core.lines import without_ending
from bob_tui.core.sanitise import reveal
from bob_tui.widgets import theme

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Lexers backtrack, so a minified line could take minutes.
_LONGEST_COLOURED_LINE = 1000
_LEAD_IN_LINES = 500
_WINDOW_LINES = 4000

_STYLES = {
    Token.Comment: Style(color=theme.MUTED, italic=True),
    Token.Comment.Preproc: Style(color=theme.PURPLE),
    Token.Keyword: Style(color=theme.PURPLE),
    Token.Keyword.Constant: Style(color=theme.ORANGE),
    Token.Keyword.Type: Style(color=theme.YELLOW),
    Token.Operator.Word: Style(color=theme.PURPLE),
    Token.Name.Attribute: Style(color=theme.YELLOW),
    Token.Name.Builtin: Style(color=theme.CYAN),
    Token.Name.Class: Style(color=theme.YELLOW),
    Token.Name.Decorator: Style(color=theme.YELLOW),
    Token.Name.Function: Style(color=theme.BLUE),
    Token.Name.Tag: Style(color=theme.BLUE),
    Token.Name.Variable: Style(color=theme.CYAN),
    Token.Literal.Number: Style(color=theme.ORANGE),
    Token.Literal.String: Style(color=theme.GREEN),
    Token.Generic.Deleted: theme.bad,
    Token.Generic.Inserted: theme.good,
    Token.Generic.Heading: theme.strong,
    Token.Generic.Subheading: theme.accent,
}


@lru_cache(maxsize=64)
def lexer_for_language(name: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name

    return _find(get_lexer_by_name, name) if name else None


@lru_cache(maxsize=64)
def lexer_for_file(path: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_for_filename

    return _find(get_lexer_for_filename, PurePath(path).name) if path else None


def colour_lines(lines: list[str], lexer: "Lexer | None") -> Iterator[Text]:
    """One text for each sanitised line. The lexer only adds colour: the text is always ours."""
    source = "".join(f"{line}\n" if len(line) <= _LONGEST_COLOURED_LINE else "\n" for line in lines)
    tokens = lexer.get_tokens(source) if lexer else iter(())
    index, column, current = 0, 0, Text(lines[0] if lines else "")
    for kind, value in tokens:
        style = _style_of(kind)
        for part_number, part in enumerate(value.split("\n")):
            if part_number:
                yield current
                index, column = index + 1, 0
                if index == len(lines):
                    return
                current = Text(lines[index])
            if style:
                current.stylize(style, column, column + len(part))
            column += len(part)
    yield from map(Text, lines[index:])


class ColouredFile:
    """A file's lines, with controls spelled out, coloured only as far as they are asked for."""

    def __init__(self, path: str, lines: list[str]) -> None:
        self._path = path
        self._lines = lines
        self._stream: Iterator[Text] = iter(())
        self._coloured: list[Text] = []
        self._start = self._end = 0

    def line(self, index: int) -> Text:
        reached = self._start + len(self._coloured)
        if not self._start <= index < min(self._end, reached + _LEAD_IN_LINES):
            self._restart(index)
        while self._start + len(self._coloured) <= index:
            self._coloured.append(next(self._stream))
        return self._coloured[index - self._start].copy()

    def _restart(self, index: int) -> None:
        """Begin far enough back, at a line that is unlikely to be inside a string."""
        start = max(index - _LEAD_IN_LINES, 0)
        if start:
            start = next((i for i in range(start, index) if self._starts_definition(i)), index)
        self._start, self._end, self._coloured = start, start + _WINDOW_LINES, []
        window = [reveal(without_ending(line)) for line in self._lines[start : self._end]]
        self._stream = colour_lines(window, lexer_for_file(self._path))

    def _starts_definition(self, index: int) -> bool:
        return self._lines[index][:1].isalpha() and self._lines[index - 1].isspace()


def _find(search: Callable[..., "Lexer"], name: str) -> "Lexer | None":
    from pygments.util import ClassNotFound

    try:
        return search(name, stripnl=False)
    except ClassNotFound:
        return None


@cache
def _style_of(kind: Any) -> Style | None:
    return None if kind is None else _STYLES.get(kind) or _style_of(kind.parent)
