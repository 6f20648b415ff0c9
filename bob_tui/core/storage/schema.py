"""The session database's tables and how older versions reach them."""

import sqlite3
from pathlib import Path

from bob_tui.core.errors import UsageError
from bob_tui.core.state import Mode
from bob_tui.core.wire import decode, record

DATABASE_NAME = "session.db"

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


def connect(path: Path | str, *, migrate: bool = True) -> sqlite3.Connection:
    """Open a database at the current version. It keeps the rollback journal: WAL fails on NFS."""
    connection = sqlite3.connect(path)
    try:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise UsageError(f"{path} was saved by a newer BOB; upgrade BOB to open it.")
        for number, script in enumerate(MIGRATIONS[version:] * migrate, start=version + 1):
            connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
    except BaseException:
        connection.close()
        raise
    return connection


def read_info(connection: sqlite3.Connection) -> SessionInfo:
    row = connection.execute("SELECT body FROM info").fetchone()
    if row is None:
        raise sqlite3.DatabaseError("nothing was saved in it")
    info: SessionInfo = decode(row[0])
    return info
