"""Blocking work that cannot be interrupted, and so must never hold up BOB's exit."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def detach(work: Callable[[], T]) -> Future[T]:
    """Run on a daemon thread. A waiter that is cancelled leaves the work running."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
