"""Draws what a command has already changed, from the unified diff that an approval carries."""

import re
from collections.abc import Iterator
from functools import partial

from rich.style import Style
from rich.text import Text

from bob_tui.core.sanitise import reveal
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import BLANK, Block, fill, fold, hang, wrap

_HUNK = re.compile(r"@@ line (\d+)")
_LOOKS = {
    "+": (Text("+", theme.good), theme.added_line),
    "-": (Text("−", theme.bad), theme.removed_line),
}


def written_blocks(diff: str) -> Iterator[Block]:
    number = 1
    for line in reveal(diff).split("\n"):
        if line.startswith("## "):
            yield BLANK
            yield Block(partial(wrap, Text(line[3:], theme.strong)))
        elif hunk := _HUNK.fullmatch(line):
            number = int(hunk[1])
            yield from [Block(partial(wrap, Text(line, theme.faint)))] * (number > 1)
        elif line:
            is_removed = line[0] == "-"
            yield Block(partial(_draw, line, "" if is_removed else str(number)))
            number += not is_removed


def _draw(line: str, number: str, width: int) -> list[Text]:
    sign, shade = _LOOKS.get(line[0], (Text(" "), Style()))
    gutter = Text.assemble((f" {number:>3} ", "" if shade else theme.faint), sign, " ")
    rows = hang(fold(Text(line[1:]), width - gutter.cell_len), gutter)
    return [fill(row, width, shade) for row in rows]
