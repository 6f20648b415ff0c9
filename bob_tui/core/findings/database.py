"""The file that holds a workspace's findings. It keeps the rollback journal: WAL fails on NFS."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from bob_tui.core.disk_faults import explained, sqlite_code
from bob_tui.core.errors import BobError
from bob_tui.core.settings.folders import make_private
from bob_tui.core.storage.damage import UNREADABLE, Damaged, is_damage, revive, set_aside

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
        self._file: os.stat_result | None = None
        """The one that the connection is to. Another BOB may have set it aside."""
        self._is_read_only = False
        self._openings = 0
        self._is_in_use = False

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
        with self._explained():
            return [revive(body, kind) for (body,) in self.run(statement, *values)]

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

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Only the outermost use deals with a failure, once its transaction is rolled back."""
        with self._turn:
            is_inner, self._is_in_use = self._is_in_use, True
            try:
                yield
            except UNREADABLE as error:
                if is_inner:
                    raise
                self.close()
                raise BobError(self._deal_with(error)) from None
            finally:
                self._is_in_use = is_inner

    def _deal_with(self, error: Exception) -> str:
        if sqlite_code(error) == sqlite3.SQLITE_BUSY:
            return f"Another BOB keeps {self._path} busy. Try again."
        if not is_damage(error):
            return f"BOB cannot keep findings in {self._path} {explained(error)}, and try again."
        damaged = f"{self._path} was damaged ({error})"
        try:
            place = f" as {set_aside(self._path).name}" if self._is_same_file() else ""
        except OSError as failure:
            return f"{damaged}, and cannot be set aside {explained(failure)}."
        return f"{damaged}, and is set aside{place}. The findings start anew with the next review."

    def _is_same_file(self) -> bool:
        with suppress(FileNotFoundError):
            return self._file is not None and os.path.samestat(self._file, self._path.stat())
        return False

    def _opened(self) -> sqlite3.Connection:
        # SQLite decides once, as it opens the file, whether it can write.
        if not self._is_same_file() or self._is_read_only == os.access(self._path, os.W_OK):
            self.close()
        if self._connection is None:
            if not self._path.exists():
                make_private(self._path.parent)
                self._path.touch(0o600)
            self._file = self._path.stat()
            self._is_read_only = not os.access(self._path, os.W_OK)
            self._openings += 1
            self._connection = sqlite3.connect(
                self._path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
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
        if version < 0:
            raise Damaged("it has no valid version")
        if version > len(MIGRATIONS):
            raise BobError(f"{self._path} was saved by a newer BOB; upgrade BOB to use findings.")
        return version


def blob(name: str) -> bytes:
    """SQLite takes no text with surrogates, which the names of files and branches may hold."""
    return name.encode(errors="surrogatepass")
