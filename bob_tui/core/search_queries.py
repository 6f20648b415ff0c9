"""Searching the open chat, and what counts as a match there."""

import re

from bob_tui.core.queries import SessionQuery
from bob_tui.core.wire import record

MOST_SEARCHED_CHARS = 200


@record
class EntryMatches:
    entry_id: int
    count: int


@record
class SearchChat(SessionQuery[tuple[EntryMatches, ...]]):
    """The oldest first. What was taken back is left out."""

    words: str


def search_pattern(words: str, line_break: str = "") -> re.Pattern[str]:
    """The words in a row, in any case. A `line_break` may stand between or within them."""
    within = f"{line_break}?" if line_break else ""
    spelled = (within.join(map(re.escape, word)) for word in words[:MOST_SEARCHED_CHARS].split())
    return re.compile(rf"[\s{line_break}]+".join(spelled) or "(?!)", re.IGNORECASE)
