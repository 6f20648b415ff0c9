"""Counts matches in a whole transcript, in the text that a front end would show."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from bob_tui.core.sanitise import clean
from bob_tui.core.search_queries import EntryMatches, search_pattern
from bob_tui.core.state import Entry, TextEntry, ToolDetail, ToolEntry
from bob_tui.core.storage.transcript import Shown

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
        for entry, detail in chain(saved, streaming)
    }
    return tuple(EntryMatches(key, count) for key, count in sorted(counts.items()) if count)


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
