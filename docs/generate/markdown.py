"""The little Markdown that the references need."""

import re
from collections.abc import Iterable, Sequence


def code(text: object) -> str:
    return f"`{text}`"


def codes(texts: Iterable[object]) -> str:
    return ", ".join(map(code, texts))


def plain(text: str) -> str:
    """Text that was written for a terminal, where these characters mean nothing."""
    return re.sub(r"[\\*<$]", r"\\\g<0>", text)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [_row(heads), "|" + "---|" * len(heads), *map(_row, rows)]
    return "\n".join(lines)


def _row(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |".replace("  |", " |") for cell in map(_cell, cells))


def _cell(text: str) -> str:
    return text.replace("|", "\\|")
