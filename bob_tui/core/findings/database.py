"""The file that holds a workspace's findings. It keeps the rollback journal: WAL fails on NFS."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from bob_tui.core.errors import BobError
from bob_tui.core.settings.folders import make_private
from bob_tui.core.storage.schema import UNREADABLE
from bob_tui.core.wire import decode
from bob_tui.core.wording import cause_of

T = TypeVar("T")

WAIT_SECONDS = 30

# A database at version N has had the first N of these applied. Append; never edit.
MIGRATIONS = (
    (
        """CREATE TABLE findings (
            branch BLOB, id TEXT, path BLOB NOT NULL, agent BLOB NOT NULL, digest TEXT NOT NULL,
            missing_mark INTEGER, body TEXT NOT NULL, PRIMARY KEY (branch, id)
        )""",
        "CREATE INDEX by_file ON findings (path, agent, branch)",
        "CREATE INDEX by_mark ON findings (missing_mark) WHERE missing_mark IS NOT NULL",
        "CREATE TABLE outlines (digest TEXT PRIMARY KEY, marks BLOB NOT NULL)",
        "CREATE TABLE branches (name BLOB PRIMARY KEY, body TEXT NOT NULL)",
        "CREATE TABLE answers (key BLOB PRIMARY KEY, day INTEGER NOT NULL, body TEXT NOT NULL)",
        "CREATE TABLE stamps (branch BLOB PRIMARY KEY, stamp TEXT NOT NULL)",
    ),
    (),  # findings have a link, which an older BOB would take for damage
)


class Database:
    """Any thread may use it. Nothing is created until the first write."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._turn = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._openings = 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, or a part of the one that this thread is in."""
        with self._explained():
            if self._connection and self._connection.in_transaction:
                yield
                return
            with self._opened() as connection:
                connection.execute("BEGIN IMMEDIATE")
                yield

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            if self._connection and self._connection.in_transaction:
                return self._connection.execute(statement, values).fetchall()
            if statement.startswith(("SELECT", "PRAGMA")) and not self._path.exists():
                return []
            return self._opened().execute(statement, values).fetchall()

    def records(self, kind: type[T], statement: str, *values: object) -> list[T]:
        try:
            found = [decode(body) for (body,) in self.run(statement, *values)]
        except UNREADABLE:
            raise self.damaged("a row cannot be read") from None
        if not all(isinstance(item, kind) for item in found):
            raise self.damaged("a row is of the wrong kind")
        return found

    def state(self) -> object:
        """Differs after any change, by this BOB or another."""
        with self._turn:
            by_others = self.run("PRAGMA data_version")
            return self._openings, by_others, self._connection and self._connection.total_changes

    def close(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()
            self._connection = None

    def damaged(self, cause: str) -> BobError:
        return BobError(
            f"{self._path} is damaged ({cause}). Move that file away to start the findings anew."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except sqlite3.Error as error:
                self.close()
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code == sqlite3.SQLITE_BUSY:
                    raise BobError(f"Another BOB keeps {self._path} busy. Try again.") from None
                if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                    raise self.damaged(str(error)) from None
                raise self._unusable(error) from None

    def _unusable(self, error: Exception) -> BobError:
        return BobError(
            f"BOB cannot keep findings in {self._path} ({cause_of(error)}). "
            "Check that file, its folder and the room on the disk."
        )

    def _opened(self) -> sqlite3.Connection:
        try:
            if not self._path.exists():
                self.close()
                make_private(self._path.parent)
                self._path.touch(0o600)
        except OSError as error:
            raise self._unusable(error) from None
        if self._connection is None:
            self._openings += 1
            self._connection = sqlite3.connect(
                self._path, WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        connection = self._connection
        if self._version(connection) < len(MIGRATIONS):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for statements in MIGRATIONS[self._version(connection) :]:  # another may have won
                    for statement in statements:
                        connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise BobError(f"{self._path} was saved by a newer BOB; upgrade BOB to use findings.")
        return version


def blob(name: str) -> bytes:
    """SQLite takes no text with surrogates, which the names of files and branches may hold."""
    return name.encode(errors="surrogatepass")
