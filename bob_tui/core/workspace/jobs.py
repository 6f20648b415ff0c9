"""One command of a terminal, from its start until the last process that it started is gone."""

import os
import selectors
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from bob_tui.core.frozen import frozen
from bob_tui.core.limits import MB, SAVED_OUTPUT_BYTES
from bob_tui.core.workspace.output import OutputCapture
from bob_tui.core.workspace.process_sessions import GRACE_SECONDS, end_sessions, members

Cut = Literal["timeout", "interrupt", "stopped"]

_RECENT_BYTES = 32_000
_RECHECK_SECONDS = 2
_GIVE_UP_SECONDS = 2


@frozen
class Report:
    command: str
    output: str
    code: int | None
    cut: Cut | None
    running: bool
    """With a code, it is something that the shell has left behind."""


class Record:
    """A command's output and ending. Its attributes may be read from any thread."""

    def __init__(self, command: str, result_chars: int, folder: Path) -> None:
        self.command = command
        self.code: int | None = None
        self.cut: Cut | None = None
        self.running = True
        self.has_news = True
        self.recent = b""
        self._lock = threading.RLock()
        self._capture = partial(OutputCapture, result_chars, folder)
        self._unread = self._capture(SAVED_OUTPUT_BYTES)

    def add(self, data: bytes) -> None:
        with self._lock:
            self._unread.add(data)
            self.recent = (self.recent + data[-_RECENT_BYTES:])[-_RECENT_BYTES:]

    def take(self) -> Report:
        """What is new since the last time."""
        with self._lock:
            self.has_news = self.running
            taken, self._unread = self._unread, self._capture(self._unread.disk_left)
            return Report(self.command, taken.finish(), self.code, self.cut, self.running)

    def finish(self) -> None:
        with self._lock:
            self._unread.close()
            self.running = False


class Job(Record):
    """Its two threads block until there is output or an exit."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        command: str,
        result_chars: int,
        folder: Path,
        on_change: Callable[[], None],
    ) -> None:
        super().__init__(command, result_chars, folder)
        assert process.stdout
        self.returned = threading.Event()
        """Set once the shell has exited and all of its own output is here."""
        self._process, self._pipe, self._on_change = process, process.stdout, on_change
        os.set_blocking(self._pipe.fileno(), False)
        self._abandoned, self._abandon = os.pipe()
        self._reader = threading.Thread(target=self._read_to_end, name="job output", daemon=True)
        self._watcher = threading.Thread(target=self._watch, name="job", daemon=True)
        self._reader.start()
        self._watcher.start()

    @property
    def group(self) -> int:
        return self._process.pid

    @property
    def shell_runs(self) -> bool:
        return self._process.returncode is None

    @staticmethod
    def end(records: Sequence[Record], cut: Cut) -> None:
        """End them together, so that they share one grace period."""
        jobs = [record for record in records if isinstance(record, Job)]
        running = [job for job in jobs if job.running]
        for job in running:
            job.cut = job.cut or cut
        end_sessions([job._process for job in running])
        for job in running:
            with job._lock:
                if job.running:  # a daemon in a session of its own may hold the pipe for ever
                    os.write(job._abandon, b".")
        for job in jobs:
            job._watcher.join(_GIVE_UP_SECONDS)

    def _watch(self) -> None:
        code = self._process.wait()
        self._reader.join(GRACE_SECONDS)  # as in `> >(tee log)`, the last output may come late
        with self._lock:
            self._read()
            self.code = code
        if self._reader.is_alive() or members(self._process):
            self.returned.set()
            self._reader.join()
            while (left := members(self._process)) and self._await_exit(left[0]):
                pass
            self._read()
        self.finish()
        self._pipe.close()
        os.close(self._abandoned)
        os.close(self._abandon)
        self.returned.set()
        self._on_change()

    def _read_to_end(self) -> None:
        with selectors.DefaultSelector() as sources:
            sources.register(self._pipe, selectors.EVENT_READ)
            sources.register(self._abandoned, selectors.EVENT_READ)
            while self._is_wanted(sources, None) and self._read():
                pass

    def _read(self) -> bool:
        """Take all that the pipe holds, and say whether more can come."""
        with self._lock:
            try:
                data = os.read(self._pipe.fileno(), MB)
            except BlockingIOError:
                return True
            self.add(data)
            return bool(data)

    def _await_exit(self, pid: int) -> bool:
        with selectors.DefaultSelector() as sources, ExitStack() as cleanup:
            sources.register(self._abandoned, selectors.EVENT_READ)
            timeout: float | None = _RECHECK_SECONDS
            with suppress(AttributeError, OSError):  # only Linux has these, since 5.3
                handle = os.pidfd_open(pid)
                cleanup.callback(os.close, handle)
                sources.register(handle, selectors.EVENT_READ)
                timeout = None
            return self._is_wanted(sources, timeout)

    def _is_wanted(self, sources: selectors.BaseSelector, timeout: float | None) -> bool:
        return all(key.fd != self._abandoned for key, _ in sources.select(timeout))
