"""Draws a file or a command exactly as it is."""

from functools import partial

from rich.text import Text

from bob_tui.core.lines import split_lines
from bob_tui.core.sanitise import reveal
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import Block, fill, fold, hang, wrap
from bob_tui.widgets.render.syntax import ColouredFile, colour_lines, lexer_for_language


def file_blocks(path: str, text: str, marked_line: int) -> list[Block]:
    """One block a line."""
    lines = split_lines(text)
    coloured, digits = ColouredFile(path, lines), len(str(len(lines)))

    def draw(index: int, width: int) -> list[Text]:
        marked = index + 1 == marked_line
        gutter = Text(f"{'▸' if marked else ' '}{index + 1:>{digits}}  ", theme.faint)
        rows = hang(fold(coloured.line(index), width - gutter.cell_len), gutter)
        return [fill(row, width, theme.cursor_row) for row in rows] if marked else rows

    return [Block(partial(draw, index)) for index in range(len(lines))]


def command_blocks(command: str) -> list[Block]:
    def draw(width: int) -> list[Text]:
        rows = []
        lines = colour_lines(reveal(command).split("\n"), lexer_for_language("bash"))
        for index, line in enumerate(lines):
            # A wrapped row has no sign, so it cannot pass for a line of its own.
            rows += hang(fold(line, width - 4), Text(" > " if index else " $ ", theme.faint))
        return [fill(row, width, theme.panel) for row in rows]

    return [Block(draw)]


def sent_blocks(text: str) -> list[Block]:
    def draw(line: str, width: int) -> list[Text]:
        indent = Text(" " * min(len(line) - len(line.lstrip(" ")) + 1, width // 2))
        rows = wrap(Text(reveal(line.lstrip(" "))), width - indent.cell_len - 1)
        return [fill(row, width, theme.panel) for row in hang(rows, indent)]

    return [Block(partial(draw, line)) for line in text.split("\n")]
