"""Reads a whole transcript as it is shown, one row at a time."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bob_tui.core.state import Entry, EntryRange, ToolDetail
from bob_tui.core.storage.damage import revive
from bob_tui.core.storage.records import Cut

Row = tuple[Any, ...]
"""It starts with an entry's id."""
Shown = tuple[Entry, ToolDetail | None]


def shown_entries(rows: Iterable[Row], taken_back: Sequence[EntryRange]) -> Iterator[Shown]:
    for _, body, detail in _outside(rows, taken_back):
        yield read_entry(body, detail)


def read_entry(body: str, detail: str | None) -> Shown:
    return revive(body, Entry), revive(detail, ToolDetail) if detail else None


def what_was_said(connection: sqlite3.Connection) -> Iterator[str]:
    """The prompts and the answers, in a database of any format."""
    # Quotes within a text are escaped, so these match only a record's own fields.
    rows = connection.execute(
        "SELECT id, body FROM entries "
        """WHERE instr(body, '"type": "UserEntry"') OR instr(body, '"kind": "answer"')"""
    )
    return (revive(body, Entry).text for _, body in _outside(rows, _taken_back(connection)))


def _taken_back(connection: sqlite3.Connection) -> list[EntryRange]:
    if connection.execute("PRAGMA user_version").fetchone() == (1,):
        return []
    rows = connection.execute("SELECT body FROM records WHERE key GLOB 'Cut *'")
    cuts = (revive(body, Cut) for (body,) in rows)
    return [EntryRange(cut.first_entry, cut.end_entry) for cut in cuts]


def _outside(rows: Iterable[Row], ranges: Sequence[EntryRange]) -> Iterator[Row]:
    return (row for row in rows if not any(r.start <= row[0] < r.end for r in ranges))
