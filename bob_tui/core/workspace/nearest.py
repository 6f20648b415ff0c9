"""Tells the model where to look when its old text fits no place, or several.

Lines are quoted only with `may_quote`: the user may not have allowed reading the file.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from bob_tui.core.sanitise import well_formed

_MOST_PLACES = 8
_MOST_LINES = 12
_LINE_CHARS = 200


def occurrences(text: str, wanted: str) -> list[int]:
    """Where the first few start, overlapping ones too."""

    def starts() -> Iterator[int]:
        at = -1
        while (at := text.find(wanted, at + 1)) >= 0:
            yield at

    return list(islice(starts(), _MOST_PLACES))


def name_places(text: str, rows: list[int], may_quote: bool) -> tuple[str, str]:
    """The numbers of these rows, and a quotation of each with its neighbours."""
    numbers = ", ".join(dict.fromkeys(str(row + 1) for row in rows))
    around = (row + step for row in rows for step in (-1, 0, 1))
    return numbers, quote(text, around) if may_quote else ""


def name_nearest(text: str, wanted: str, may_quote: bool) -> tuple[str, str]:
    """A sentence on the line most like the longest wanted one, and a quotation around it."""
    from rapidfuzz import fuzz, process

    own = [line.strip() for line in wanted.split("\n")]
    longest = max(own, key=len)
    lines = (line.strip()[:_LINE_CHARS] for line in text.split("\n"))
    found = longest and process.extractOne(
        longest[:_LINE_CHARS], lines, scorer=fuzz.ratio, score_cutoff=1
    )
    row = found[2] if found else 0
    first = row - min(own.index(longest) + 2, _MOST_LINES // 2)
    quotation = quote(text, range(first, first + len(own) + 4)) if may_quote else ""
    return f" Line {row + 1} comes nearest." if found else "", quotation


def quote(text: str, rows: Iterable[int]) -> str:
    wanted = sorted({row for row in rows if row >= 0})[:_MOST_LINES]
    lines = text.removesuffix("\n").split("\n", wanted[-1] + 1) if text else []
    return "".join(f"\n{row + 1}:{_shortened(lines[row])}" for row in wanted if row < len(lines))


def _shortened(line: str) -> str:
    return well_formed(line[:_LINE_CHARS]) + "…" * (len(line) > _LINE_CHARS)
