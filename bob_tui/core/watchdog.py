"""Ends an agent's work once it makes no progress. Waiting on someone else does not count."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from bob_tui.core.errors import Stalled


class Watchdog:
    def __init__(self, seconds: float = 0, setting: str = "") -> None:
        """With 0 seconds it never ends anything."""
        self.seconds = seconds
        self._setting = setting
        self._waits: set[object] = set()
        self._progress_at = 0.0

    def note_progress(self) -> None:
        self._progress_at = time.monotonic()

    def set_waiting(self, reason: object, is_waiting: bool) -> None:
        (self._waits.add if is_waiting else self._waits.discard)(reason)
        self.note_progress()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.set_waiting(reason := object(), True)
        try:
            yield
        finally:
            self.set_waiting(reason, False)

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        loop, limit = asyncio.get_running_loop(), asyncio.timeout(None)

        task = asyncio.current_task()
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            left = self.seconds - (0 if self._waits else time.monotonic() - self._progress_at)
            if left > 0:
                timer = loop.call_later(left, check)
            elif self.seconds and not (task and task.cancelling()):  # or it would cut a clean-up
                limit.reschedule(loop.time())

        self.note_progress()
        timer = loop.call_later(self.seconds, check)
        try:
            async with limit:
                yield
        except TimeoutError:
            if not limit.expired():
                raise
            raise Stalled(
                f"Stopped after {self.seconds:g}s without progress, the limit of {self._setting}."
            ) from None
        finally:
            timer.cancel()
