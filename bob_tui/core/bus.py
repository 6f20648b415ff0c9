"""The boundary between a session and its front ends. Publishing never blocks."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from typing import Protocol

from bob_tui.core.commands import Command
from bob_tui.core.events import Event, Snapshot
from bob_tui.core.queries import Query, Reply

QUEUE_LIMIT = 10_000

Publish = Callable[[Event], None]


class Client(Protocol):
    """All that a front end may do with a session."""

    def send(self, command: Command) -> None: ...

    def subscribe(self) -> AsyncGenerator[Event, None]: ...

    async def query(self, request: Query[Reply]) -> Reply: ...


class _Subscriber:
    def __init__(self) -> None:
        self.events: deque[Event] = deque()
        self.needs_snapshot = True
        self.wake = asyncio.Event()


class Bus:
    """State must change before its event is published, so that a snapshot never lags."""

    def __init__(self, snapshot: Callable[[], Snapshot], queue_limit: int = QUEUE_LIMIT) -> None:
        self._snapshot = snapshot
        self._queue_limit = queue_limit
        self._subscribers: set[_Subscriber] = set()
        self._has_ended = False

    def end(self) -> None:
        """End each stream at once, whatever it has yet to yield."""
        self._has_ended = True
        for subscriber in self._subscribers:
            subscriber.wake.set()

    def publish(self, event: Event) -> None:
        for subscriber in self._subscribers:
            if len(subscriber.events) >= self._queue_limit:
                subscriber.events.clear()
                subscriber.needs_snapshot = True
            if not subscriber.needs_snapshot:
                subscriber.events.append(event)
            subscriber.wake.set()

    async def subscribe(self) -> AsyncGenerator[Event, None]:
        subscriber = _Subscriber()
        self._subscribers.add(subscriber)
        try:
            while not self._has_ended:
                if subscriber.needs_snapshot:
                    subscriber.needs_snapshot = False
                    yield self._snapshot()
                elif subscriber.events:
                    yield subscriber.events.popleft()
                else:
                    subscriber.wake.clear()
                    await subscriber.wake.wait()
        finally:
            self._subscribers.remove(subscriber)
