"""Finds a workspace's saved sessions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

from bob_tui.core.errors import UsageError
from bob_tui.core.storage import lock
from bob_tui.core.storage.schema import DATABASE_NAME, SessionInfo, connect, read_info

SessionStatus = Literal["active", "completed", "paused"]


def find_session(sessions: Path, wanted: str) -> Path:
    """The folder of the session with this id, or of the newest for `latest`."""
    wanted = wanted.strip().lower()
    for folder in _newest_first(sessions):
        if wanted in ("latest", folder.name):
            return folder
    if wanted == "latest":
        raise UsageError("This folder has no saved session yet; start without --resume.")
    raise UsageError(f'This folder has no session "{wanted}"; bob --list-tasks shows the ids.')


def list_sessions(
    sessions: Path, warn: Callable[[str], None]
) -> Iterator[tuple[SessionInfo, SessionStatus]]:
    for folder in _newest_first(sessions):
        try:
            info = saved_info(folder)
        except (sqlite3.Error, UsageError) as error:
            warn(f"Skipped session {folder.name}: {error}")
            continue
        resting: SessionStatus = "completed" if info.turn_finished else "paused"
        yield info, "active" if lock.is_held(folder) else resting


def saved_info(folder: Path) -> SessionInfo:
    """Writes nothing: the session may be open in an older BOB, and its time sets the order."""
    with closing(connect(folder / DATABASE_NAME, migrate=False)) as connection:
        return read_info(connection)


def _newest_first(sessions: Path) -> list[Path]:
    databases = sessions.glob(f"*/{DATABASE_NAME}")
    return [path.parent for path in sorted(databases, key=lambda path: -path.stat().st_mtime_ns)]
