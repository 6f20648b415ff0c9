"""The session database's tables and how older versions reach them."""

import sqlite3
from pathlib import Path

from bob_tui.core.errors import UsageError
from bob_tui.core.state import Mode
from bob_tui.core.storage.damage import Damaged, revive
from bob_tui.core.wire import record

DATABASE_NAME = "session.db"
OUTPUT_NAME = "output"

# A database at version N has had the first N of these applied. Append; never edit.
MIGRATIONS = (
    """
    CREATE TABLE info (id INTEGER PRIMARY KEY CHECK (id = 0), body TEXT NOT NULL);
    CREATE TABLE messages (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE entries (id INTEGER PRIMARY KEY, body TEXT NOT NULL, detail TEXT);
    """,
    """
    CREATE TABLE records (key TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE contents (digest TEXT PRIMARY KEY, zlib BLOB NOT NULL);
    """,
    """
    CREATE TABLE sub_entries (
        agent INTEGER, id INTEGER, body TEXT NOT NULL, detail TEXT, PRIMARY KEY (agent, id)
    );
    """,
    "",  # entries hold verdicts, which an older BOB could not read
    "",  # entries and records hold plans
)


@record
class SessionInfo:
    id: str
    workspace: str
    title: str = ""
    mode: Mode = "agent"
    profile: str = ""
    turn_finished: bool = True
    context_tokens: int = 0
    cost: float | None = None
    updated_ms: int = 0
    picked_prompt: str = ""
    has_open_todos: bool = False
    todos_are_parked: bool = False
    context_window: int = 0
    gate_was_turned_on: bool = False


class NothingSaved(sqlite3.DatabaseError):
    """Its BOB is about to write to it for the first time, or died just then."""


def connect(path: Path | None, *, create: bool = True, migrate: bool = True) -> sqlite3.Connection:
    """Open a database at the current version. It keeps the rollback journal: WAL fails on NFS.

    Even a reader needs to write, to roll back what a killed BOB left half done.
    """
    address = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}" if path else ":memory:"
    connection = sqlite3.connect(address, uri=True)
    try:
        version = version_of(connection, path)
        if migrate and version < len(MIGRATIONS):
            script, number = "".join(MIGRATIONS[version:]), len(MIGRATIONS)
            connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
    except BaseException:
        connection.close()
        raise
    return connection


def version_of(connection: sqlite3.Connection, path: Path | None) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise UsageError(f"{path} was saved by a newer BOB; upgrade BOB to open it.")
    if version < 0:
        raise Damaged("it has no valid version")
    return version


def read_info(connection: sqlite3.Connection) -> SessionInfo:
    has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    row = has_tables and connection.execute("SELECT body FROM info").fetchone()
    if has_tables and not row and connection.execute("SELECT 1 FROM messages").fetchone():
        raise Damaged("a row is missing")
    if not row:
        raise NothingSaved("nothing was saved in it")
    info: SessionInfo = revive(row[0], SessionInfo)
    return info
