"""Encloses any text as code in Markdown, whatever backticks it holds."""

import re


def code_span(text: str) -> str:
    """For one line. A reader drops a space from each end, unless there is nothing else."""
    ticks = _backticks(text, 1)
    gap = " " * (text.strip("` ") != text and bool(text.strip(" ")))
    return f"{ticks}{gap}{text}{gap}{ticks}"


def code_block(text: str, language: str = "") -> str:
    fence, body = _backticks(text, 3), text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
