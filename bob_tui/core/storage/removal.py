"""Deleting sessions, on request or by age. It holds the lock, so none is taken from its user."""

import shutil
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.folders import Folders
from bob_tui.core.storage import lock
from bob_tui.core.storage.damage import UNREADABLE, was_set_aside
from bob_tui.core.storage.schema import DATABASE_NAME, OUTPUT_NAME, connect, version_of

_FIRST_EXPIRING_FORMAT = 3
_DAY_SECONDS = 24 * 60 * 60


def delete_session(folder: Path) -> None:
    try:
        with suppress(FileNotFoundError), lock.acquire(folder):  # an unused one has no folder
            _empty(folder)
    except OSError as error:
        raise UsageError(f"Cannot delete {folder} ({error.strerror}); remove it by hand.") from None
    _remove_rest(folder)


def expire_sessions(folders: Folders, days: int, stop: threading.Event) -> None:
    """In all workspaces, as some are never visited again. What fails waits for the next start."""
    with suppress(OSError):
        for folder in (folders.data / "sessions").glob("*/*"):
            if stop.is_set():
                return
            with suppress(UsageError, *UNREADABLE):
                _expire(folder, days, stop)


def _expire(folder: Path, days: int, stop: threading.Event) -> None:
    database = folder / DATABASE_NAME
    if database.exists():
        dated = database
    elif {path.name for path in folder.iterdir()} <= {"lock", OUTPUT_NAME}:  # left by a crash
        dated = folder / "lock"
    else:
        return
    if not _is_older(dated, days) or folder.is_symlink() or was_set_aside(database):
        return
    # Judged without the lock, or a user who opens one that stays would be told that it is in use.
    if lock.is_held(folder) or (dated == database and not _may_expire(database, stop)):
        return
    with lock.acquire(folder):
        if database.exists() and not _is_older(database, days):  # it has been used meanwhile
            return
        _empty(folder)
    _remove_rest(folder)


def _may_expire(database: Path, stop: threading.Event) -> bool:
    """A damaged one stays. So does one of an earlier format, whose release promised that."""
    from bob_tui.core.storage.rescue import is_whole

    with closing(connect(database, migrate=False)) as connection:
        is_covered = version_of(connection, database) >= _FIRST_EXPIRING_FORMAT
        return is_covered and is_whole(connection, stop)


def _is_older(path: Path, days: int) -> bool:
    return time.time() - path.stat().st_mtime > days * _DAY_SECONDS


def _empty(folder: Path) -> None:
    """The database goes last, so that a session stays listed while any of its output is left."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / OUTPUT_NAME)
    (folder / DATABASE_NAME).unlink(missing_ok=True)


def _remove_rest(folder: Path) -> None:
    """Once the lock is closed: NFS keeps a folder that holds an open file."""
    shutil.rmtree(folder, ignore_errors=True)
