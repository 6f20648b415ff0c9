"""Code in Markdown: how to tell it from prose, and how to enclose any text as code."""

import re
from typing import NamedTuple

from bob_tui.core.wording import backticks

CODE = r"""(?m:^)[ \t]*+(?P<fence>`{3,}+(?![^\n]*```)|~{3,}+)(?s:.*?)(?:(?m:^)[ \t]*+(?P=fence)|\Z)
         | (?P<ticks>`{2,8}+)[^\n]{1,500}?(?P=ticks) | `[^`\n]*+`"""
"""A verbose pattern for a block or a span. Put it first, so that what it holds is passed over."""

_FENCE = re.compile(r"( *)(?:(`{3,})([^`]*)|(~{3,})(.*))")


class FenceLine(NamedTuple):
    indent: int
    marker: str
    info: str


def fence_line(line: str) -> FenceLine | None:
    """None unless the line could open or close a block."""
    if not (found := _FENCE.fullmatch(line)):
        return None
    return FenceLine(len(found[1]), found[2] or found[4], (found[3] or found[5] or "").strip())


def code_span(text: str) -> str:
    """For one line. A reader drops a space from each end, unless there is nothing else."""
    ticks = backticks(text, 1)
    gap = " " * (text.strip("` ") != text and bool(text.strip(" ")))
    return f"{ticks}{gap}{text}{gap}{ticks}"


def code_block(text: str, language: str = "") -> str:
    fence, body = backticks(text, 3), text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"
