"""Telling a damaged database from one that cannot be reached, and setting it aside."""

import sqlite3
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import UnionType
from typing import Any

from bob_tui.core.disk_faults import sqlite_code
from bob_tui.core.wire import decode

UNREADABLE = (sqlite3.Error, OSError, UnicodeDecodeError)
"""What a use of a database raises. The last comes when SQLite's message quotes garbage."""

_ASIDE = ".damaged-"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Damaged(sqlite3.DatabaseError):
    """SQLite can read it, but it is not what BOB wrote."""


def is_damage(error: Exception) -> bool:
    code = sqlite_code(error)
    is_bad_text = isinstance(error, sqlite3.OperationalError) and not code
    return code in _DAMAGE or is_bad_text or isinstance(error, Damaged | UnicodeDecodeError)


def is_unlinked(error: Exception) -> bool:
    """Whether the file that is open has been deleted, moved or replaced since."""
    return getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_DBMOVED


def revive(body: str, kind: type | UnionType) -> Any:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if isinstance(item := decode(body), kind):
            return item
    raise Damaged("a row cannot be read")


def set_aside(database: Path) -> Path:
    """Return its new path, in the same folder. It needs no room on the disk."""
    places = (database.with_name(f"{database.name}{_ASIDE}{number}") for number in count(1))
    place = next(place for place in places if not place.exists())
    with suppress(FileNotFoundError):  # or SQLite would play it back into the next database
        Path(f"{database}-journal").rename(f"{place}-journal")
    return database.rename(place)


def was_set_aside(database: Path) -> bool:
    return any(database.parent.glob(f"{database.name}{_ASIDE}*"))
