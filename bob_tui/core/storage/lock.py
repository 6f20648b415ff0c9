"""One writer a session. The kernel drops the lock when its process dies, however it dies."""

import fcntl
import os
from pathlib import Path
from typing import TextIO

from bob_tui.core.errors import UsageError


def acquire(folder: Path) -> TextIO:
    """Hold the session until the returned file is closed."""
    file = (folder / "lock").open("a+", encoding="utf-8")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with file:
            file.seek(0)
            owner = file.read()
        raise UsageError(f"Session {folder.name} is open in {owner}; quit it there.") from None
    file.truncate(0)
    file.write(f"process {os.getpid()} on {os.uname().nodename}")
    file.flush()
    return file


def is_held(folder: Path) -> bool:
    try:
        with (folder / "lock").open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
