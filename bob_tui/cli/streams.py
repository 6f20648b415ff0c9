"""Makes the standard streams safe to use, whether they are closed, full or no longer read.

It runs before the first paint, so it imports little.
"""

import fcntl
import io
import os
import select
import sys
from contextlib import suppress


class _Results(io.FileIO):
    """A failure is raised once, so that Python's own last flush has nothing to complain of."""

    failure: Exception | None = None

    def write(self, data: bytes) -> int:  # type: ignore[override]
        if not self.failure:
            try:
                write_all(self.fileno(), data)
            except OSError as error:
                self.failure = output_failure(error)
                raise self.failure from None
        return len(data)


class _Remarks(io.FileIO):
    """No work is given up because its progress cannot be shown."""

    def write(self, data: bytes) -> int:  # type: ignore[override]
        with suppress(OSError):
            write_all(self.fileno(), data)
        return len(data)


def prepare() -> None:
    """Streams that a caller has put in place of Python's own are left as they are."""
    # The number of a closed one would go to the next file that is opened.
    if _access(0) in (None, os.O_WRONLY):  # the second is what nohup leaves
        _put_null_at(0, os.O_RDONLY)
    if _access(1) is None:
        _put_null_at(1, os.O_RDONLY)  # so that results which go nowhere still fail
    if _access(2) is None:
        _put_null_at(2, os.O_WRONLY)
    if sys.stdin is sys.__stdin__ is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(io.FileIO(0, closefd=False)), "utf-8")
    if sys.stdout is sys.__stdout__:
        sys.stdout = _as_text(_Results(1, "w", closefd=False), "replace")
    if sys.stderr is sys.__stderr__:
        sys.stderr = _as_text(_Remarks(2, "w", closefd=False), "backslashreplace")
        sys.__stderr__ = sys.__stderr__ or sys.stderr  # type: ignore[misc]  # Textual needs one


def finish() -> None:
    """Raise if any result was lost, even if its writer passed over that, as argparse does."""
    sys.stdout.flush()
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if isinstance(raw, _Results) and raw.failure:
        raise raw.failure


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # another program that shares it has made it non-blocking
            select.select([], [descriptor], [])


def output_failure(error: OSError) -> Exception:
    """A reader that has seen enough, as `head` does, is no reason for a message."""
    from bob_tui.core.errors import BobError  # too slow to load before the first paint

    if isinstance(error, BrokenPipeError):
        return error
    return BobError(f"The output cannot be written ({error.strerror}); send it somewhere else.")


def _access(descriptor: int) -> int | None:
    try:
        return fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
    except OSError:
        return None


def _put_null_at(descriptor: int, mode: int) -> None:
    if (null := os.open(os.devnull, mode)) != descriptor:
        os.dup2(null, descriptor)
        os.close(null)
    os.set_inheritable(descriptor, True)


def _as_text(raw: io.FileIO, errors: str) -> io.TextIOWrapper:
    encoding = getattr(sys.__stdout__ or sys.__stderr__, "encoding", "utf-8")
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, errors, line_buffering=True)
