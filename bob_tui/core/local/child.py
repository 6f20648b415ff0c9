"""A logged program that ends when BOB does, however BOB ends."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bob_tui.core.redaction import redact
from bob_tui.core.settings.folders import make_private
from bob_tui.core.wording import home_relative

# The shell becomes the program, and leaves a watcher on a pipe that only BOB holds open.
_LIFELINE = 'exec 3<&0; (read _ <&3; kill -s KILL 0) & exec "$@" 3<&- </dev/null'
_TELLING = re.compile(r"(?<![\w-])error(?![\w-])(?!: subprocess-exited)|\wError:", re.IGNORECASE)
_LINE_CHARS = 300


class Child:
    def __init__(self, argv: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
        self._log = log
        make_private(log.parent)
        with suppress(FileNotFoundError):
            log.replace(log.with_suffix(".log.1"))
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _LIFELINE, "sh", *argv],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._is_ended = False

    def wait(self, seconds: float = 0) -> int | None:
        """The exit code, or None while it runs."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode

    def end(self) -> None:
        """Kill it and all that it started. Neither a server nor a build has anything to save."""
        if not self._is_ended:
            self._is_ended = True
            with suppress(ProcessLookupError, PermissionError):  # macOS: only zombies are left
                os.killpg(self._process.pid, signal.SIGKILL)
        if self._process.stdin:
            self._process.stdin.close()
        self._process.wait()

    def explain(self) -> str:
        """Why it ended, and where the rest is."""
        code = self._process.returncode
        if code == -signal.SIGKILL:
            cause = "it was killed, probably for lack of memory"
        elif code < 0 and code != -signal.SIGABRT:
            cause = f"it crashed ({signal.strsignal(-code)})"
        else:
            cause = self._telling_line() or f"it exited with code {code}"
        return f"{cause}. Its log is {home_relative(self._log)}"

    def _telling_line(self) -> str:
        """The first error is the cause, and later ones are its effects."""
        last = ""
        with suppress(OSError), self._log.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                last = line.strip() or last
                if _TELLING.search(line):
                    break
        return last and f'"{redact(last)[:_LINE_CHARS]}"'
