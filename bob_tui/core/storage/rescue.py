"""Makes a new database of what a damaged or deleted one still holds, under the session's lock.

Records name messages and entries by their places, so a stand-in takes the place of each lost one.
"""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from bob_tui.core.frozen import frozen
from bob_tui.core.history import Message, UserMessage
from bob_tui.core.state import NoticeEntry
from bob_tui.core.storage.damage import UNREADABLE, Damaged, is_damage, revive, set_aside
from bob_tui.core.storage.records import (
    Checkpoint,
    Compaction,
    Cut,
    Intent,
    Keyed,
    Reversal,
    Step,
    TrackedFile,
)
from bob_tui.core.storage.schema import (
    DATABASE_NAME,
    NothingSaved,
    SessionInfo,
    connect,
    read_info,
    version_of,
)
from bob_tui.core.storage.transcript import Row, read_entry
from bob_tui.core.wire import encode
from bob_tui.core.wording import now_ms

LOST = "A part of this chat was lost here, as its file was damaged."

_SPARE_NAME = f"{DATABASE_NAME}.new"
_TABLES = ("info", "messages", "entries", "sub_entries", "records", "contents")
_WIDEST_GAP = 10**7
_ROWS_AT_ONCE = 200


@frozen
class Rescued:
    original: Path
    """Where the damaged file is now."""
    has_chat: bool
    """If not, nothing has taken its place."""


def rescue(folder: Path, shown_entries: int | None) -> Rescued:
    """`shown_entries` counts those of a running chat. After a failure, all is as it was."""
    path, spare = folder / DATABASE_NAME, folder / _SPARE_NAME
    spare.unlink(missing_ok=True)
    try:
        with (
            closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as old,
            closing(connect(spare)) as new,
            new,
        ):
            _refuse_if_newer(old, path)
            has_chat = _copy(old, new, folder.name, shown_entries or 0)
        has_chat |= shown_entries is not None
        original = set_aside(path)
        if has_chat:
            spare.rename(path)
    finally:
        spare.unlink(missing_ok=True)
    return Rescued(original, has_chat)


def put_back(unlinked: sqlite3.Connection, folder: Path) -> Path | None:
    """Copy a database that is open, but no longer there. A file in its place is set aside."""
    path, spare = folder / DATABASE_NAME, folder / _SPARE_NAME
    spare.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(spare)) as copy:
            unlinked.backup(copy)
        other = set_aside(path) if path.exists() else None
        spare.rename(path)
    finally:
        spare.unlink(missing_ok=True)
    return other


def is_whole(database: sqlite3.Connection, stop: threading.Event) -> bool:
    """Reads all of it. False if it is stopped. Some kinds of damage raise."""
    if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
        return False
    with suppress(NothingSaved):
        read_info(database)
    for table in _TABLES:
        cursor = database.execute(f"SELECT * FROM {table}")
        while rows := cursor.fetchmany(1 if table == "contents" else _ROWS_AT_ONCE):
            if stop.is_set() or not all(_is_sound(table, row) for row in rows):
                return False
    return True


def _refuse_if_newer(old: sqlite3.Connection, path: Path) -> None:
    try:
        old.execute("PRAGMA writable_schema = ON")  # or SQLite reads nothing of a file cut short
        version_of(old, path)
    except UNREADABLE as error:
        if not is_damage(error):
            raise


def _copy(old: sqlite3.Connection, new: sqlite3.Connection, id: str, entries: int) -> bool:
    """Whether any of the conversation was left."""
    losses = {table for table in _TABLES if not _copy_table(old, new, table)}
    messages, found = _end_of(new, "messages"), _end_of(new, "entries")
    has_chat, entries = bool(messages or found), max(entries, found)
    messages = max(0, messages - 1)  # their rows count from 1
    for key, body in new.execute("SELECT * FROM records").fetchall():
        match item := revive(body, Keyed):
            case Checkpoint():
                messages, entries = max(messages, item.message + 1), max(entries, item.key + 1)
            case Cut():
                messages, entries = max(messages, item.end_message), max(entries, item.end_entry)
            case Compaction():
                messages, entries = max(messages, item.first_message), max(entries, item.key + 1)
            case Step() | Intent() | TrackedFile() | Reversal() if "records" in losses:
                # An undo by half a journal could write a file that never was.
                new.execute("DELETE FROM records WHERE key = ?", (key,))
    fill, lost = "INSERT OR IGNORE INTO", encode(UserMessage(f"[{LOST}]"))
    new.execute(f"{fill} info VALUES (0, ?)", [encode(SessionInfo(id, "", updated_ms=now_ms()))])
    new.executemany(f"{fill} messages VALUES (?, ?)", ((n + 1, lost) for n in range(messages)))
    new.executemany(f"{fill} entries VALUES (?, ?, NULL)", _stand_ins(entries))
    for agent, last in new.execute("SELECT agent, max(id) FROM sub_entries GROUP BY 1").fetchall():
        rows = ((agent, *row) for row in _stand_ins(last))
        new.executemany(f"{fill} sub_entries VALUES (?, ?, ?, NULL)", rows)
    return has_chat


def _copy_table(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> bool:
    """Whether all of it came across."""
    is_complete = True
    for row in _rows(old, table):
        if row and _is_sound(table, row):
            new.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        else:
            is_complete = False
    return is_complete


def _rows(database: sqlite3.Connection, table: str) -> Iterator[Row | None]:
    """None for each try that fails. Ever longer jumps find the far side of a bad page."""
    statement = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
    last, jump = -1, 0
    while jump < _WIDEST_GAP:
        try:
            if not (row := database.execute(statement, (last + jump,)).fetchone()):
                return
            if not last < row[0] <= last + _WIDEST_GAP:
                raise Damaged("a row has a wrong number")
        except UNREADABLE as error:
            if not is_damage(error):
                raise
            jump += 1 + jump // 8
            yield None
        else:
            last, jump = row[0], 0
            yield row[1:]


def _is_sound(table: str, row: Row) -> bool:
    try:
        match table, row:
            case "info", (0, str(body)):
                return bool(revive(body, SessionInfo))
            case "messages", (int(), str(body)):
                return bool(revive(body, Message))
            case "records", (str(), str(body)):
                return bool(revive(body, Keyed))
            case "contents", (str(), bytes(data)):
                zlib.decompress(data)
                return True
            case "entries" | "sub_entries", (*_, int(id), str(body), detail):
                entry, _ = read_entry(body, detail)
                return entry.id == id
    except (Damaged, zlib.error):
        pass
    return False


def _end_of(database: sqlite3.Connection, table: str) -> int:
    return int(database.execute(f"SELECT ifnull(max(id) + 1, 0) FROM {table}").fetchone()[0])


def _stand_ins(number: int) -> Iterator[tuple[int, str]]:
    return ((id, encode(NoticeEntry(id, "warning", LOST))) for id in range(number))
