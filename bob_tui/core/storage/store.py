"""One session's database. Its own thread does all the work, in the order it was asked for."""

import asyncio
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TextIO, TypeVar, cast

from bob_tui.core.disk_faults import explained
from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.history import Message
from bob_tui.core.redaction import redact
from bob_tui.core.settings.folders import make_private
from bob_tui.core.state import Entry, EntryRange, ToolDetail
from bob_tui.core.storage import lock
from bob_tui.core.storage.damage import UNREADABLE, Damaged, is_damage, is_unlinked, revive
from bob_tui.core.storage.records import Keyed
from bob_tui.core.storage.schema import DATABASE_NAME, SessionInfo, connect, read_info
from bob_tui.core.storage.transcript import Row, Shown, shown_entries
from bob_tui.core.wire import encode

T = TypeVar("T")
Write = tuple[str, tuple[object, ...]]

PAGE_SIZE = 200
PAST_NEWEST = 2**62
_PUT_INFO = "REPLACE INTO info VALUES (0, ?)"
_PUT_MESSAGE = "REPLACE INTO messages VALUES (?, ?)"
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
    Without a folder the database lives in memory. A damaged or deleted one is made anew.
    """

    def __init__(self, folder: Path | None) -> None:
        self.on_failure: Callable[[str], object] = lambda _: None
        self.on_recovery: Callable[[str], object] = lambda _: None
        self.folder = folder
        self._thread = ThreadPoolExecutor(1, "store")
        self._lock: TextIO | None = None
        self._connection: sqlite3.Connection | None = None
        self._pending: deque[Write] = deque()
        # The chat holds these anyway. With them, a rescue gives back all that the model needs.
        self._info: SessionInfo | None = None
        self._messages: list[Message] = []
        self._records: dict[str, Keyed] = {}
        self._entries = 0
        self._rescues: deque[str] = deque()
        self._is_read_only = False
        self._in_use = False
        self._write_scheduled = False
        self._failing = False
        self._is_closed = False

    async def load(self) -> SavedSession:
        try:
            saved = await self._run(partial(self._rescuing, self._load))
        except UNREADABLE as error:
            problem = f"Cannot open the session in {self.folder} {explained(error)}"
            raise UsageError(f"{problem}, or pick another chat.") from None
        self._info, self._messages = saved.info, list(saved.messages)
        self._records = {_key_of(item): item for item in saved.records}
        self._entries = saved.newest_entries[-1].id + 1 if saved.newest_entries else 0
        self._in_use = True
        return saved

    def begin(self) -> None:
        """From the next write on, the session is worth keeping."""
        self._in_use = True

    def save_info(self, info: SessionInfo) -> None:
        self._info = info
        self._enqueue(_PUT_INFO, info)

    def add_message(self, message: Message) -> None:
        self.begin()
        self._messages.append(message)
        self._enqueue(_PUT_MESSAGE, len(self._messages), message)

    def replace_message(self, place: int, message: Message) -> None:
        """Places count from 0, and rows from 1."""
        self._messages[place] = message
        self._enqueue(_PUT_MESSAGE, place + 1, message)

    def save_entry(self, entry: Entry, detail: ToolDetail | None = None, agent: int = 0) -> None:
        if agent:
            sql = "REPLACE INTO sub_entries VALUES (?, ?, ?, ?)"
            self._enqueue(sql, agent, entry.id, entry, detail)
        else:
            self._entries = max(self._entries, entry.id + 1)
            self._enqueue(_PUT_ENTRY, entry.id, entry, detail)

    def save_record(self, item: Keyed) -> None:
        self.put_record(item)
        self._schedule_write()

    # These five may be called from any thread. Their writes go with the next, or with `commit`.

    def put_record(self, item: Keyed) -> None:
        self._records[key := _key_of(item)] = item
        self._pending.append((_PUT_RECORD, (key, item)))

    def drop_record(self, item: Keyed) -> None:
        self._records.pop(key := _key_of(item), None)
        self._pending.append(("DELETE FROM records WHERE key = ?", (key,)))

    def put_content(self, digest: str, data: bytes) -> None:
        self._pending.append((_PUT_CONTENT, (digest, data)))

    def content(self, digest: str) -> bytes:
        """Blocks. Empty where it is lost. Raises where the database is out of reach for now."""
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
            return await self._look(lambda: use(shown_entries(self._all_entries(), taken_back)))
        except UNREADABLE as error:
            raise UsageError(
                f"The chat could not be copied {explained(error)}, and try again."
            ) from None

    def tell_of_rescues(self) -> None:
        while self._rescues:
            self.on_failure(self._rescues.popleft())

    async def flush(self) -> None:
        if self._in_use and not self._is_closed:
            await asyncio.shield(self._write())  # it stands for the step's own write too

    async def close(self) -> None:
        await self.flush()
        self._is_closed = True
        await self._run(self._note_use)
        await self._run(self._release)
        self._thread.shutdown(wait=False)

    async def _read(self, work: Callable[[], T]) -> T | None:
        """None where the database is failing, which the writes have already reported."""
        await self.flush()
        if self._is_closed or not self._in_use:
            return None
        try:
            return await self._look(work)
        except UNREADABLE:
            return None

    async def _look(self, work: Callable[[], T]) -> T:
        try:
            return await self._run(partial(self._rescuing, work))
        finally:
            self.tell_of_rescues()

    def _enqueue(self, sql: str, *values: object) -> None:
        self._pending.append((sql, values))
        self._schedule_write()

    def _schedule_write(self) -> None:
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
        self.tell_of_rescues()
        if problem and not was_failing:
            self.on_failure(
                f"This chat is not being saved to {self.folder} {problem}, and BOB will catch up. "
                "If you must leave before that, /export can copy the chat elsewhere."
            )
        elif was_failing and not problem:
            self.on_recovery("This chat is being saved again, and none of it was lost.")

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
            folder = self.folder
            if folder and not self._lock:
                self._lock = lock.acquire(make_private(folder) if create else folder)
            path = folder and folder / DATABASE_NAME
            self._connection = connect(path, create=create)
            self._is_read_only = bool(path and not os.access(path, os.W_OK))
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _release(self) -> None:
        self._disconnect()
        if self._lock:
            self._lock.close()

    def _rescuing(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except UNREADABLE as error:
            if self.folder and is_unlinked(error):
                self._put_back(self.folder)
            elif self.folder and is_damage(error):
                self._rescue(self.folder, str(error))
            else:
                raise
        return work()

    def _put_back(self, folder: Path) -> None:
        from bob_tui.core.storage.rescue import put_back

        if self._lock:
            self._lock.close()  # its file may have gone too
        self._lock = lock.acquire(make_private(folder))
        other = put_back(self._database(), folder)
        self._disconnect()
        aside = f" What had taken its place is set aside as {other}." if other else ""
        self._rescues.append(f"This chat's file was removed, so BOB has saved it again.{aside}")

    def _rescue(self, folder: Path, cause: str) -> None:
        from bob_tui.core.storage.rescue import rescue

        self._disconnect()
        try:
            rescued = rescue(folder, self._entries if self._in_use else None)
        finally:
            with suppress(*UNREADABLE):  # to the new file, or else to the old one again
                self._database(create=False)
        news = f"file was damaged ({cause}), and is set aside as {rescued.original}."
        if not rescued.has_chat:
            raise UsageError(
                f"Cannot open that chat. Its {news} Pick another chat, or start a new one."
            )
        self._rescues.append(f"This chat's {news} The chat goes on with what could be read.")
        known: list[Write] = [(_PUT_INFO, (self._info,))] if self._info else []
        known += ((_PUT_MESSAGE, row) for row in enumerate(self._messages.copy(), 1))
        known += ((_PUT_RECORD, row) for row in self._records.copy().items())
        self._pending.extendleft(reversed(known))

    def _write_pending(self) -> str:
        """What went wrong, if anything."""
        try:
            self._rescuing(self._write_batches)
        except (UsageError, *UNREADABLE) as error:
            return explained(error)
        return ""

    def _write_batches(self) -> None:
        if self._is_read_only:  # SQLite decides that once, as it opens the file
            self._disconnect()
        ends = self._pending.copy().count(_BATCH_END)
        batch = [write for _ in range(ends) for write in iter(self._pending.popleft, _BATCH_END)]
        try:
            with self._database() as database:
                for sql, values in batch:
                    database.execute(sql, list(map(_column, values)))
        except BaseException:
            self._pending.extendleft(reversed([*batch, _BATCH_END]))
            raise

    def _load(self) -> SavedSession:
        database = self._database(create=False)  # it may have been deleted since it was found
        rows = database.execute("SELECT body FROM messages ORDER BY id")
        messages = tuple(revive(body, Message) for (body,) in rows)
        if database.execute("SELECT 1 FROM messages WHERE id > ?", (len(messages),)).fetchone():
            raise Damaged("a row is missing")
        rows = database.execute("SELECT body FROM records")
        records = tuple(revive(body, Keyed) for (body,) in rows)
        return SavedSession(read_info(database), messages, self._page(PAST_NEWEST, 0), records)

    def _content(self, digest: str) -> bytes:
        for sql, values in self._pending.copy():
            if sql == _PUT_CONTENT and values[0] == digest:
                return cast(bytes, values[1])
        sql = "SELECT zlib FROM contents WHERE digest = ?"
        row = self._rescuing(lambda: self._database().execute(sql, [digest]).fetchone())
        return bytes(row[0]) if row else b""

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
        return revive(row[0], ToolDetail) if row and row[0] else None

    def _page(self, before_id: int, agent: int) -> tuple[Entry, ...]:
        sql = f"SELECT body FROM {_entries_of(agent)} id < ? ORDER BY id DESC LIMIT ?"
        rows = self._database().execute(sql, (before_id, PAGE_SIZE)).fetchall()
        return tuple(revive(body, Entry) for (body,) in reversed(rows))


def _entries_of(agent: int) -> str:
    return f"sub_entries WHERE agent = {agent:d} AND" if agent else "entries WHERE"


def _key_of(item: Keyed) -> str:
    return f"{type(item).__name__} {encode(item.key)}"


def _column(value: object) -> object:
    return value if isinstance(value, int | str | bytes | None) else redact(encode(value))
