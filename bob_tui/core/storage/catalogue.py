"""Finds, lists, searches and renames a workspace's saved sessions. It blocks, and never migrates.

A session may be open in an older BOB, which must still be able to read it.
"""

import heapq
import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from bob_tui.core.disk_faults import explained
from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.history import Message
from bob_tui.core.overviews import SessionRow
from bob_tui.core.redaction import redact
from bob_tui.core.storage import lock
from bob_tui.core.storage.damage import UNREADABLE, is_damage, revive, was_set_aside
from bob_tui.core.storage.schema import (
    DATABASE_NAME,
    NothingSaved,
    SessionInfo,
    connect,
    read_info,
)
from bob_tui.core.storage.transcript import what_was_said
from bob_tui.core.wording import abridged, home_relative, listed

SessionStatus = Literal["active", "completed", "paused"]

TITLE_CHARS = 80


@frozen
class _Found:
    folder: Path
    info: SessionInfo
    problem: str = ""
    """Why it cannot be read. Its info is then made up from its folder."""

    def status(self, *, is_open: bool) -> SessionStatus:
        if is_open:
            return "active"
        return "completed" if self.info.turn_finished and not self.info.has_open_todos else "paused"


def find_session(sessions: Path, wanted: str) -> Path:
    """The folder of the session whose id starts so, or of the newest for `latest`."""
    wanted = wanted.strip().lower()
    if wanted == "latest":
        return _latest(sessions)
    folders = [f for _, f in _by_last_write(sessions) if wanted and f.name.startswith(wanted)]
    if not folders:
        way_out = _whereabouts(sessions, wanted) or "bob --list-tasks shows the ids."
        raise UsageError(f'This folder has no session "{wanted}"; {way_out}')
    if len(folders) > 1:
        ids = listed([folder.name for folder in folders], 3)
        raise UsageError(f'Several ids start with "{wanted}": {ids}. Give more of it.')
    return folders[0]


def list_sessions(
    sessions: Path, warn: Callable[[str], None]
) -> Iterator[tuple[SessionInfo, SessionStatus]]:
    for found in _newest_first(sessions):
        if found.problem:
            warn(f"Skipped session {found.folder.name}: {found.problem}")
        else:
            yield found.info, found.status(is_open=lock.is_held(found.folder))


def search_sessions(sessions: Path, words: str, own: Path | None) -> tuple[SessionRow, ...]:
    """Those that cannot be read are listed too, so that they can be deleted."""
    rows, wanted = [], words.casefold().split()
    for found in _newest_first(sessions):
        if _mentions(found, wanted):
            folder, info = found.folder, found.info
            place = "" if folder == own else lock.holder(folder)
            status = found.status(is_open=bool(place) or folder == own)
            rows.append(SessionRow(folder.name, info.title, status, info.updated_ms, place))
    return tuple(rows)


def saved_info(folder: Path) -> SessionInfo:
    with closing(_peek(folder)) as connection:
        info = read_info(connection)
        return info if info.title else replace(info, title=_first_words(connection) or info.id)


def rename_session(folder: Path, title: str) -> None:
    try:
        with lock.acquire(folder), closing(_peek(folder)) as connection, connection:
            read_info(connection)
            # As plain JSON, because a record would bring fields that its format lacks.
            fields = json.loads(connection.execute("SELECT body FROM info").fetchone()[0])
            connection.execute(
                "UPDATE info SET body = ?", (redact(json.dumps(fields | {"title": title})),)
            )
    except UNREADABLE as error:
        raise UsageError(
            f"Cannot rename the session in {folder}: {_problem(folder, error)}"
        ) from None


def _latest(sessions: Path) -> Path:
    """Never the one before a lost one, as a script would then go on with another task."""
    if not (found := next(_newest_first(sessions), None)):
        raise UsageError("This folder has no saved session yet; start without --resume.")
    since_ms = _written_ms(found.folder / DATABASE_NAME)
    for file in sessions.glob(f"*/{DATABASE_NAME}*"):
        folder = file.parent
        if _written_ms(file) > since_ms and _is_lost(folder) and not lock.is_held(folder):
            raise UsageError(
                f"Nothing can be read of the newest session, {folder.name}. To go on with the "
                f"one before it: bob --resume {found.folder.name}"
            )
    return found.folder


def _is_lost(folder: Path) -> bool:
    database = folder / DATABASE_NAME
    try:
        return not database.stat().st_size
    except OSError:
        return was_set_aside(database)


def _whereabouts(sessions: Path, wanted: str) -> str:
    for folder in sessions.parent.glob("*/*"):
        with suppress(UsageError, *UNREADABLE):
            if wanted and folder.name.startswith(wanted) and (uri := saved_info(folder).workspace):
                workspace = Path(unquote(urlsplit(uri).path))
                where = home_relative(workspace)
                return f"it belongs to {where}. Start BOB there, or move this folder back there."
    return ""


def _peek(folder: Path) -> sqlite3.Connection:
    return connect(folder / DATABASE_NAME, create=False, migrate=False)


def _first_words(connection: sqlite3.Connection) -> str:
    row = connection.execute("SELECT body FROM messages ORDER BY id LIMIT 1").fetchone()
    return abridged(revive(row[0], Message).text, TITLE_CHARS) if row else ""


def _mentions(found: _Found, words: Sequence[str]) -> bool:
    missing = [word for word in words if word not in found.info.title.casefold()]
    if missing:
        with suppress(UsageError, *UNREADABLE), closing(_peek(found.folder)) as connection:
            for text in map(str.casefold, what_was_said(connection)):
                if not (missing := [word for word in missing if word not in text]):
                    break
    return not missing


def _newest_first(sessions: Path) -> Iterator[_Found]:
    """Opens no more databases than it must: none was updated later than its file was written."""
    read: list[tuple[int, Path, _Found]] = []
    for written_ms, folder in _by_last_write(sessions):
        while read and -read[0][0] > written_ms:
            yield heapq.heappop(read)[-1]
        if found := _read(folder, written_ms):
            heapq.heappush(read, (-found.info.updated_ms, folder, found))
    yield from (found for *_, found in sorted(read))


def _read(folder: Path, written_ms: int) -> _Found | None:
    try:
        return _Found(folder, saved_info(folder))
    except NothingSaved:
        return None
    except (UsageError, *UNREADABLE) as error:
        is_there = os.path.lexists(folder / DATABASE_NAME)
        info = SessionInfo(folder.name, "", f"Cannot be read: {folder.name}", updated_ms=written_ms)
        return _Found(folder, info, _problem(folder, error)) if is_there else None


def _problem(folder: Path, error: Exception) -> str:
    if isinstance(error, UsageError):
        return str(error)
    if is_damage(error):
        return f"it is damaged ({error}). bob --resume {folder.name} tries to rescue it."
    return f"its file cannot be used {explained(error)}."


def _by_last_write(sessions: Path) -> list[tuple[int, Path]]:
    found = ((_written_ms(folder / DATABASE_NAME), folder) for folder in sessions.glob("*"))
    return sorted((pair for pair in found if pair[0] >= 0), reverse=True)


def _written_ms(file: Path) -> int:
    try:
        return file.stat().st_mtime_ns // 1_000_000
    except OSError:  # another BOB may be creating or deleting it
        return -1
