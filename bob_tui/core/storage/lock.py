"""One writer a session. The kernel drops the lock when its process dies, however it dies."""

import fcntl
import io
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from bob_tui.core.errors import UsageError

_PROBE_SECONDS = 5
_INSTANCE = "instance"

_signing = threading.Lock()
_held: list[TextIO] = []
_instance = ""


class _Held(io.TextIOWrapper):
    def close(self) -> None:
        if not self.closed:
            # A child that another thread is starting shares the lock until its exec.
            with suppress(OSError):
                fcntl.flock(self, fcntl.LOCK_UN)
        super().close()


def acquire(folder: Path) -> TextIO:
    """Hold the session until the returned file is closed."""
    file = _Held((folder / "lock").open("a+b"), "utf-8")
    try:
        if not take(file):
            raise UsageError(_refusal(folder.name, _signature_in(folder)))
        with _signing:
            _held[:] = [*(earlier for earlier in _held if not earlier.closed), file]
            _sign(file)
    except BaseException:
        file.close()
        raise
    return file


def is_held(folder: Path) -> bool:
    return is_taken(folder / "lock")


def holder(folder: Path) -> str:
    """Where the session is open, or nothing if it is free."""
    return _signature_in(folder) if is_held(folder) else ""


def sign_as(instance: str) -> None:
    """Name the instance that this process is, in the locks that it holds and will hold."""
    global _instance
    with _signing:
        _instance = instance
        for file in _held:
            with suppress(ValueError):  # it may have been closed since
                _sign(file)


def take(file: TextIO) -> bool:
    """Lock a file that is open to read and write, unless it has a holder. A probe is waited out."""
    deadline = time.monotonic() + _PROBE_SECONDS
    while not _try(file, fcntl.LOCK_EX):
        # Only a holder keeps a shared lock out.
        if not _try(file, fcntl.LOCK_SH):
            return False
        fcntl.flock(file, fcntl.LOCK_UN)
        if time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True


def is_taken(path: Path) -> bool:
    with suppress(OSError), path.open(encoding="utf-8") as file:
        return not _try(file, fcntl.LOCK_SH)
    return False


def _try(file: TextIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _sign(file: TextIO) -> None:
    process = f"process {os.getpid()} on {os.uname().nodename}"
    signature = f'{_INSTANCE} "{_instance}" ({process})' if _instance else process
    # On a full disk a chat must still open, or be deleted. A buffer would fail again at the close.
    with suppress(OSError):
        os.ftruncate(file.fileno(), 0)
        os.write(file.fileno(), os.fsencode(signature))


def _signature_in(folder: Path) -> str:
    with suppress(OSError):
        if signature := (folder / "lock").read_text(encoding="utf-8", errors="replace"):
            return signature
    return "another process"


def _refusal(session: str, place: str) -> str:
    attach = f"attach to it with bob --resume {session}"
    way_out = attach if place.startswith(_INSTANCE) else "quit it there"
    return f"Session {session} is open in {place}; {way_out}."
