"""A slow job that may be asked for at any rate."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from textual.dom import DOMNode


class Throttle:
    """Runs it at once, then rests. All who ask meanwhile share one more run.

    With `awaits_calm`, each of them begins the rest anew, so a held key runs it only twice.
    """

    def __init__(
        self, job: Callable[[], Awaitable[None]], rest_seconds: float, *, awaits_calm: bool = False
    ) -> None:
        self._job = job
        self._rest_seconds = rest_seconds
        self._awaits_calm = awaits_calm
        self._rest_began = 0.0
        self._is_due = asyncio.Event()
        self._is_running = False

    @property
    def settled(self) -> bool:
        return not (self._is_due.is_set() or self._is_running)

    def ask(self) -> None:
        self._is_due.set()
        if self._awaits_calm:
            self._rest_began = time.monotonic()

    def start(self, owner: DOMNode) -> None:
        """It ends with its owner."""
        owner.run_worker(self._serve())

    async def _serve(self) -> None:
        while await self._is_due.wait():
            self._is_due.clear()
            self._is_running = True
            await self._job()
            self._is_running, self._rest_began = False, time.monotonic()
            while (left := self._rest_began + self._rest_seconds - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(left)
