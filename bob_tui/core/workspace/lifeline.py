"""Kills the running commands when BOB dies, so that a resumed chat does not meet them again."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

# Each line names the process groups that run now. Only BOB holds the pipe open.
_WATCHER = "while read -r line; do last=$line; done; for id in $last; do kill -s KILL -- -$id; done"


class Lifeline:
    """It blocks, and may be used from any thread. The first command starts its watcher."""

    def __init__(self, groups: Callable[[], Iterable[int]]) -> None:
        self._groups = groups
        self._lock = threading.Lock()
        self._watcher: subprocess.Popen[bytes] | None = None

    def update(self) -> None:
        with self._lock, suppress(OSError):  # a command runs without one too
            line = " ".join(map(str, self._groups()))
            if line and not self._watcher:
                self._watcher = subprocess.Popen(
                    ["/bin/sh", "-c", _WATCHER],
                    cwd="/",
                    env={},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            if self._watcher and self._watcher.stdin:
                os.write(self._watcher.stdin.fileno(), f"{line}\n".encode())

    def close(self) -> None:
        with self._lock:
            watcher, self._watcher = self._watcher, None
        if watcher:
            watcher.communicate(b"\n")
