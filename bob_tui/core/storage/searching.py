"""Counts matches in a whole transcript, in the text that a front end would show."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from bob_tui.core.sanitise import clean
from bob_tui.core.search_queries import EntryMatches, search_pattern
from bob_tui.core.state import Entry, TextEntry, ToolDetail, ToolEntry
from bob_tui.core.storage.transcript import Shown

_ROWS_A_PAUSE, _PAUSE_SECONDS = 40, 0.0001
# Code keeps its text and loses its marks; bold loses its stars.
_MARKS = re.compile(r"^ *```[^\n`]*\n((?s:.*?))(?:^ *```|\Z)|`([^`\n]+)`|\*\*", re.MULTILINE)


def count_matches(
    words: str, newest: Sequence[Entry], saved: Iterable[Shown]
) -> tuple[EntryMatches, ...]:
    """Of `newest`, what still streams counts in place of what is saved of it."""
    pattern = search_pattern(words)
    streaming = ((e, None) for e in newest if isinstance(e, TextEntry) and e.streaming)
    counts = {
        entry.id: sum(1 for _ in pattern.finditer(clean(_text_of(entry, detail))))
        for entry, detail in chain(_giving_way(saved), streaming)
    }
    return tuple(EntryMatches(key, count) for key, count in sorted(counts.items()) if count)


def _giving_way(rows: Iterable[Shown]) -> Iterator[Shown]:
    """SQLite drops the interpreter's lock for each row, too briefly for a key's thread to get it.

    Each drop also restarts that thread's wait, so it never asks for its turn.
    """
    for number, row in enumerate(rows):
        if number % _ROWS_A_PAUSE == 0:
            time.sleep(_PAUSE_SECONDS)
        yield row


def _text_of(entry: Entry, detail: ToolDetail | None) -> str:
    match entry:
        case TextEntry(_, "answer", text):
            return _MARKS.sub(r"\1\2", text)
        case ToolEntry():
            reasons = (
                text for each in entry.verdicts for text in (each.reasoning, *each.suggestions)
            )
            output = detail.text if detail else entry.tail
            return "\n".join((entry.label, entry.subject, entry.summary, *reasons, output))
    return entry.text
