"""One session's database. Its own thread does all the work, in the order it was asked for."""

import asyncio
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar, cast

from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.history import Message
from bob_tui.core.redaction import redact
from bob_tui.core.settings.folders import make_private
from bob_tui.core.state import Entry, EntryRange, ToolDetail
from bob_tui.core.storage import lock
from bob_tui.core.storage.records import Keyed
from bob_tui.core.storage.schema import DATABASE_NAME, UNREADABLE, SessionInfo, connect, read_info
from bob_tui.core.storage.transcript import Row, Shown, shown_entries
from bob_tui.core.wire import decode, encode
from bob_tui.core.wording import cause_of

T = TypeVar("T")

PAGE_SIZE = 200
PAST_NEWEST = 2**62
_PUT_RECORD = "REPLACE INTO records VALUES (?, ?)"
_PUT_CONTENT = "INSERT OR IGNORE INTO contents VALUES (?, ?)"
_PUT_ENTRY = "REPLACE INTO entries VALUES (?, ?, ?)"
_BATCH_END = ("", ())


@frozen
class SavedSession:
    info: SessionInfo
    messages: tuple[Message, ...] = ()
    newest_entries: tuple[Entry, ...] = ()
    records: tuple[Keyed, ...] = ()


class SessionStore:
    """Writes return at once. Those that fail are kept, and tried again with the next.

    Nothing reaches the disk before the first message, so an unused session leaves no trace.
    Without a folder the database lives in memory.
    """

    def __init__(self, folder: Path | None) -> None:
        self.on_failure: Callable[[str], object] = lambda _: None
        self.folder = folder
        self._thread = ThreadPoolExecutor(1, "store")
        self._resources = ExitStack()
        self._connection: sqlite3.Connection | None = None
        self._pending: deque[tuple[str, tuple[object, ...]]] = deque()
        self._in_use = False
        self._write_scheduled = False
        self._failing = False
        self._is_closed = False

    async def load(self) -> SavedSession:
        try:
            saved = await self._run(self._load)
        except UNREADABLE as error:
            raise UsageError(
                f"Cannot open the session in {self.folder} ({error}); pick another chat, or "
                "start a new one."
            ) from None
        self._in_use = True
        return saved

    def begin(self) -> None:
        """From the next write on, the session is worth keeping."""
        self._in_use = True

    def save_info(self, info: SessionInfo) -> None:
        self._enqueue("REPLACE INTO info VALUES (0, ?)", info)

    def add_message(self, message: Message) -> None:
        self.begin()
        self._enqueue("INSERT INTO messages (body) VALUES (?)", message)

    def replace_message(self, place: int, message: Message) -> None:
        """Places count from 0, and rows from 1."""
        self._enqueue("UPDATE messages SET body = ? WHERE id = ?", message, place + 1)

    def save_entry(self, entry: Entry, detail: ToolDetail | None = None, agent: int = 0) -> None:
        if agent:
            sql = "REPLACE INTO sub_entries VALUES (?, ?, ?, ?)"
            self._enqueue(sql, agent, entry.id, entry, detail)
        else:
            self._enqueue(_PUT_ENTRY, entry.id, entry, detail)

    def save_record(self, item: Keyed) -> None:
        self._enqueue(_PUT_RECORD, _key_of(item), item)

    # These five may be called from any thread. Their writes go with the next, or with `commit`.

    def put_record(self, item: Keyed) -> None:
        self._pending.append((_PUT_RECORD, (_key_of(item), item)))

    def drop_record(self, item: Keyed) -> None:
        self._pending.append(("DELETE FROM records WHERE key = ?", (_key_of(item),)))

    def put_content(self, digest: str, data: bytes) -> None:
        self._pending.append((_PUT_CONTENT, (digest, data)))

    def content(self, digest: str) -> bytes:
        """Blocks. Empty where it cannot be read."""
        return self._thread.submit(self._content, digest).result()

    def commit(self) -> None:
        """Blocks. A failure is reported with the next write of the chat."""
        if self._in_use:
            self._pending.append(_BATCH_END)
            self._thread.submit(self._write_pending).result()

    async def entries_before(self, entry_id: int, agent: int = 0) -> tuple[Entry, ...]:
        return await self._read(lambda: self._page(entry_id, agent)) or ()

    async def tool_detail(self, entry_id: int, agent: int = 0) -> ToolDetail | None:
        return await self._read(lambda: self._detail(entry_id, agent))

    async def read_transcript(
        self, taken_back: Sequence[EntryRange], use: Callable[[Iterator[Shown]], T]
    ) -> T:
        """`use` runs on the store's thread, so it sees one state, and writes wait for it."""
        await self.flush()
        try:
            return await self._run(lambda: use(shown_entries(self._all_entries(), taken_back)))
        except (sqlite3.Error, OSError) as error:
            raise UsageError(f"The chat could not be copied ({error}); try again.") from None

    async def flush(self) -> None:
        if self._in_use and not self._is_closed:
            await asyncio.shield(self._write())  # it stands for the step's own write too

    async def close(self) -> None:
        await self.flush()
        self._is_closed = True
        await self._run(self._note_use)
        await self._run(self._resources.close)
        self._thread.shutdown(wait=False)

    async def _read(self, work: Callable[[], T]) -> T | None:
        """None where the database is failing, which the writes have already reported."""
        await self.flush()
        if self._is_closed or not self._in_use:
            return None
        try:
            return await self._run(work)
        except (sqlite3.Error, OSError):
            return None

    def _enqueue(self, sql: str, *values: object) -> None:
        self._pending.append((sql, values))
        if self._in_use and not self._write_scheduled:
            # What happens in one step of the event loop is saved in one transaction.
            self._write_scheduled = True
            asyncio.get_running_loop().call_soon(self._write_step)

    def _write_step(self) -> None:
        if self._write_scheduled and not self._is_closed:  # or a flush has come first
            self._write()

    def _write(self) -> asyncio.Future[str]:
        self._write_scheduled = False
        self._pending.append(_BATCH_END)  # the thread may get to it in the middle of a later step
        written = self._run(self._write_pending)
        written.add_done_callback(self._report)
        return written

    def _report(self, written: asyncio.Future[str]) -> None:
        if written.cancelled():
            return
        problem, was_failing = written.result(), self._failing
        self._failing = bool(problem)
        if problem and not was_failing:
            self.on_failure(
                f"This chat is not being saved to {self.folder} ({problem}). "
                "Free some space or make the folder writable, and BOB will catch up."
            )

    def _run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    # The rest runs on the store's thread.

    def _note_use(self) -> None:
        """Expiry goes by the file's time, and an instance can stay open but idle for weeks."""
        if self._connection and self.folder:
            with suppress(OSError):
                os.utime(self.folder / DATABASE_NAME)

    def _database(self, *, create: bool = True) -> sqlite3.Connection:
        if self._connection is None:
            with ExitStack() as opened:
                if folder := self.folder:
                    opened.enter_context(lock.acquire(make_private(folder) if create else folder))
                connection = connect(folder and folder / DATABASE_NAME, create=create)
                opened.callback(connection.close)
                self._connection, self._resources = connection, opened.pop_all()
        return self._connection

    def _write_pending(self) -> str:
        ends = self._pending.copy().count(_BATCH_END)
        batch = [write for _ in range(ends) for write in iter(self._pending.popleft, _BATCH_END)]
        try:
            with self._database() as database:
                for sql, values in batch:
                    database.execute(sql, list(map(_column, values)))
        except (sqlite3.Error, OSError) as error:
            self._pending.extendleft(reversed(batch))
            return cause_of(error)
        return ""

    def _load(self) -> SavedSession:
        database = self._database(create=False)  # it may have been deleted since it was found
        rows = database.execute("SELECT body FROM messages ORDER BY id")
        messages = tuple(decode(body) for (body,) in rows)
        records = tuple(decode(body) for (body,) in database.execute("SELECT body FROM records"))
        return SavedSession(read_info(database), messages, self._page(PAST_NEWEST, 0), records)

    def _content(self, digest: str) -> bytes:
        sql = "SELECT zlib FROM contents WHERE digest = ?"
        with suppress(sqlite3.Error, OSError):
            for (data,) in self._database().execute(sql, (digest,)):
                return bytes(data)
        unwritten = (values for sql, values in self._pending.copy() if sql == _PUT_CONTENT)
        return next((cast(bytes, data) for name, data in unwritten if name == digest), b"")

    def _all_entries(self) -> Iterator[Row]:
        """Also those that cannot be saved, which is when a copy matters most."""
        unwritten = {row[0]: row for sql, row in self._pending.copy() if sql == _PUT_ENTRY}
        if self._connection:
            for row in self._connection.execute("SELECT * FROM entries ORDER BY id"):
                yield tuple(map(_column, unwritten.pop(row[0], row)))
        yield from (tuple(map(_column, row)) for row in unwritten.values())

    def _detail(self, entry_id: int, agent: int) -> ToolDetail | None:
        sql = f"SELECT detail FROM {_entries_of(agent)} id = ?"
        row = self._database().execute(sql, (entry_id,)).fetchone()
        return decode(row[0]) if row and row[0] else None

    def _page(self, before_id: int, agent: int) -> tuple[Entry, ...]:
        sql = f"SELECT body FROM {_entries_of(agent)} id < ? ORDER BY id DESC LIMIT ?"
        rows = self._database().execute(sql, (before_id, PAGE_SIZE)).fetchall()
        return tuple(decode(body) for (body,) in reversed(rows))


def _entries_of(agent: int) -> str:
    return f"sub_entries WHERE agent = {agent:d} AND" if agent else "entries WHERE"


def _key_of(item: Keyed) -> str:
    return f"{type(item).__name__} {encode(item.key)}"


def _column(value: object) -> object:
    return value if isinstance(value, int | str | bytes | None) else redact(encode(value))
