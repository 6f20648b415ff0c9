"""A terminal that knows when each thing on its screen arrived, however slow the emulator is."""

import os
import queue
import re
import select
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.terminal import Terminal

SIZE = (120, 40)
LIMIT_SECONDS = 120
_COLOURS = re.compile(rb"\x1b\[[\d;]*m")


class TimedTerminal(Terminal):
    def __init__(self, project: Path, env: dict[str, str], *arguments: str) -> None:
        sys.setswitchinterval(0.0005)  # or the emulator would hold up the thread that notes times
        self.started_at = self.painted_at = time.monotonic()
        super().__init__(project, "--trust", *arguments, size=SIZE, env=env)
        self._rows = [""] * SIZE[1]
        self._arrived: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self._check: Callable[[], object] = lambda: None
        self._is_closing = False
        self._listener = threading.Thread(target=self._listen)
        self._listener.start()

    @property
    def text(self) -> str:
        for y in self.screen.dirty & set(range(SIZE[1])):
            line = self.screen.buffer[y]
            self._rows[y] = "".join([line[x].data for x in range(SIZE[0])])
        self.screen.dirty.clear()
        return "\n".join(self._rows)

    def arrival(self, condition: Callable[[], object]) -> float:
        """Wait for the condition. Return when the output that made it true came."""
        deadline = time.monotonic() + LIMIT_SECONDS
        while not condition():
            is_hopeful = time.monotonic() < deadline and self.process.poll() is None
            assert is_hopeful, f"the condition never held:\n{self.text}"
            self._read(0.005)
        return self.painted_at

    def delay(self, keys: str, condition: Callable[[], object]) -> float:
        """The seconds from pressing the keys until the screen meets the condition."""
        while self._read(0):
            pass
        assert not condition(), f"the keys would change nothing:\n{self.text}"
        pressed = time.monotonic()
        self.press(keys)
        return self.arrival(condition) - pressed

    @contextmanager
    def checking(self, check: Callable[[], object]) -> Iterator[None]:
        """Call it after each piece of output, whatever else is being waited for."""
        self._check = check
        yield
        self._check = lambda: None

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.arrival(lambda: time.monotonic() >= end and self._arrived.empty())

    def close(self) -> None:
        self.process.terminate()
        with suppress(AssertionError):
            self.exit_code()
        self._is_closing = True
        self._listener.join()
        super().close()

    def _listen(self) -> None:
        with suppress(OSError):  # the program has closed the terminal
            while not self._is_closing:
                if select.select([self.fd], [], [], 0.1)[0]:
                    self._arrived.put((time.monotonic(), os.read(self.fd, 1 << 16)))

    def _read(self, timeout: float) -> bool:
        try:
            self.painted_at, data = self._arrived.get(timeout=timeout)
        except queue.Empty:
            return False
        self._stream.feed(re.sub(rb"\x1b\[[<>]\d*u", b"", _COLOURS.sub(b"", data)))
        self._check()
        return True
