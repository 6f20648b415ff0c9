"""SIGTERM and SIGHUP end any command as Ctrl+C does: in order, and with exit code 130."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_ECHO_SECONDS = 1


def stop_signals() -> list[signal.Signals]:
    """Under nohup, a hang-up is none."""
    heeds_hang_up = signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * heeds_hang_up]


@contextmanager
def handlers_restored() -> Iterator[None]:
    before = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def interrupting() -> Iterator[None]:
    """For as long as a command has no handlers of its own."""
    last = -float(_ECHO_SECONDS)

    def interrupt(_: int, frame: FrameType | None) -> None:
        nonlocal last
        # One signal can arrive by several ways, and a second interrupt would cut the clean-up.
        if (now := time.monotonic()) - last >= _ECHO_SECONDS:
            last = now
            on_ctrl_c = signal.getsignal(signal.SIGINT)  # that of asyncio cancels the main task
            (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(signal.SIGINT, frame)

    with handlers_restored():
        for number in set(stop_signals()) - {signal.SIGINT}:
            signal.signal(number, interrupt)
        yield
