"""Whether two reports speak of the same fault, going by their words alone."""

import re
from functools import lru_cache

from rapidfuzz import fuzz

from bob_tui.core.findings.records import Reported
from bob_tui.core.reviews import Finding

_WORD = re.compile(r"\w+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ions?|ated|ates?|ing|ed|es|ly|e|s)$")
_FILLER = re.compile(
    r"an?|the|is|are|be|being|in|into|of|on|to|for|from|with|via|by|at|as|and|or|it|its|this|that"
    r"|may|might|can|could|possibl[ey]|potential(?:ly)?|risk|vulnerability|issue|problem"
)


def likeness(one: Reported | Finding, other: Reported | Finding) -> float:
    """From 0, for different faults, to 1.

    A title may gain or lose words. Where one is swapped, as in "missing null check" and "missing
    bounds check", the details must agree.
    """
    titles = _shared(one.title, other.title)
    letters = fuzz.ratio(one.title.casefold(), other.title.casefold()) / 100
    details = _shared(one.detail, other.detail)
    if titles >= 0.8 or letters >= 0.85 or (titles >= 0.5 and details >= 0.6):
        return (2 * titles + 2 * letters + details) / 5
    return 0


def is_repeat(one: Reported, other: Reported) -> bool:
    """Stricter, as a reviewer that makes two reports at once mostly means two faults."""
    if not _words(one.title) or _words(one.title) != _words(other.title):
        return one == other
    return not (one.detail and other.detail) or _shared(one.detail, other.detail) >= 0.5


def gist(title: str) -> str:
    return " ".join(sorted(_words(title)))


def _shared(one: str, other: str) -> float:
    """How much of the shorter text the longer one has. A single word proves little."""
    first, second = _words(one), _words(other)
    if first == second:
        return float(bool(first))
    return len(first & second) / max(2, min(len(first), len(second)))


@lru_cache(4096)
def _words(text: str) -> frozenset[str]:
    words = _WORD.findall(text.casefold().replace("-", ""))
    return frozenset(_ENDING.sub("", word) for word in words if not _FILLER.fullmatch(word))
