"""Queries that must not hold the next key up."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from bob_tui.core.errors import BobError
from bob_tui.screens.base import KeyboardScreen


class Background:
    def __init__(self, screen: KeyboardScreen, flash: Callable[[str], None]) -> None:
        self._screen = screen
        self._flash = flash

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        async def reporting() -> None:
            try:
                await work
            except BobError as error:
                self._flash(str(error))

        task = asyncio.create_task(reporting())
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it has begun
        self._screen.run_worker(task)  # which ends it with the app, and reports a crash
        return task


async def finished(task: asyncio.Task[None] | None, seconds: float | None = None) -> None:
    if task and not task.done():
        await asyncio.wait([task], timeout=seconds)
