"""Runs a command's event loop, and takes the signals and the errors that nothing awaits.

Python would print such an error as a traceback, and leave whatever depended on it waiting.
"""

import asyncio
import selectors
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from bob_tui.cli import console, signals
from bob_tui.core.errors import BobError

T = TypeVar("T")


class _Strays:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.ender: Callable[[BobError], object] | None = None
        self.untold: list[str] = []
        self._loop = loop

    def from_loop(self, _: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """A callback has a handle. A task that no one has awaited has held no one up."""
        self._take(context.get("exception"), may_hold_up="handle" in context)

    def from_thread(self, hook: threading.ExceptHookArgs) -> None:
        self._take(hook.exc_value, may_hold_up=True)

    def _take(self, error: BaseException | None, *, may_hold_up: bool) -> None:
        from bob_tui.core import crash_log

        if not isinstance(error, Exception) or (isinstance(error, BobError) and not may_hold_up):
            return  # such as the answer to a question whose asker has left
        self.untold.append(report := crash_log.report(error))
        # What fails inside a library alone is mostly the clean-up of a connection.
        if may_hold_up and crash_log.own_places(error):
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._end, report)

    def _end(self, report: str) -> None:
        if end := self.ender:
            self.ender = None
            self.untold.remove(report)
            end(BobError(report))


_strays: ContextVar[_Strays] = ContextVar("strays")


def run(main: Coroutine[Any, Any, T], *, reads_terminal: bool = False) -> T:
    """As `asyncio.run`. The errors that have ended nothing are told once the terminal is free."""
    selector = selectors.SelectSelector() if reads_terminal else None  # kqueue refuses /dev/tty
    strays = _Strays(loop := asyncio.SelectorEventLoop(selector))
    loop.set_exception_handler(strays.from_loop)
    earlier_hook, threading.excepthook = threading.excepthook, strays.from_thread
    token = _strays.set(strays)
    try:
        with signals.handlers_restored(), asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(main)
    finally:
        _strays.reset(token)
        threading.excepthook = earlier_hook
        for report in dict.fromkeys(strays.untold):
            console.say(report)


def on_stop_signals(stop: Callable[[], object]) -> None:
    for number in signals.stop_signals():
        asyncio.get_running_loop().add_signal_handler(number, stop)


@contextmanager
def on_crash(end: Callable[[BobError], object]) -> Iterator[None]:
    """`end` is called if a callback or a thread of BOB's fails, as its work will never be done."""
    strays = _strays.get()
    strays.ender = end
    try:
        yield
    finally:
        strays.ender = None


async def unless_crashed(work: Coroutine[Any, Any, T]) -> T:
    task, crashes = asyncio.create_task(work), list[BobError]()

    def end(error: BobError) -> None:
        crashes.append(error)
        task.cancel()

    with on_crash(end):
        try:
            return await task
        finally:
            if crashes:
                raise crashes[0]
