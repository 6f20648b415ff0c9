"""Lets the BOBs that change one file take turns, so that none undoes another's change."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bob_tui.core.disk_faults import WriteFailed

WAIT_SECONDS = 30.0


@contextmanager
def sole_writer(lock: Path, shown: object) -> Iterator[None]:
    """`lock` is a folder, or a file that is never replaced. `shown` names what it guards."""
    is_folder = lock.is_dir()
    descriptor = os.open(lock, os.O_RDONLY if is_folder else os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + WAIT_SECONDS  # a BOB that is stopped may hold it for ever
        while not _take(descriptor, is_folder=is_folder):
            if time.monotonic() > deadline:
                raise WriteFailed(
                    f"Another BOB is changing {shown}; resume or quit it, and try again."
                )
            time.sleep(0.01)
        yield
    finally:
        os.close(descriptor)


def _take(descriptor: int, *, is_folder: bool) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        if not is_folder:  # some network file systems cannot lock a folder
            raise
    return True
