"""The client of a session that runs in an instance. It imports nothing of the agent."""

import asyncio
import itertools
import socket
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, cast

from bob_tui.core import crash_log
from bob_tui.core.bus import QUEUE_LIMIT, Client
from bob_tui.core.commands import Command
from bob_tui.core.errors import BobError
from bob_tui.core.events import Event
from bob_tui.core.instance import protocol
from bob_tui.core.queries import Query, Reply

_PARTING_SECONDS = 1


@asynccontextmanager
async def remote_client(link: socket.socket, name: str) -> AsyncIterator[Client]:
    """Over a link that has been welcomed. Once that is lost, all but `send` raise `BobError`."""
    reader, writer = await asyncio.open_unix_connection(sock=link, limit=protocol.LINE_BYTES)
    client = _Remote(name, writer)
    reading = asyncio.create_task(client.read(reader))
    try:
        yield client
    finally:
        # Closing at once could lose the last commands, which the instance has yet to read.
        with suppress(OSError):
            writer.write_eof()
        await asyncio.wait([reading], timeout=_PARTING_SECONDS)
        reading.cancel()
        writer.transport.abort()


class _Remote:
    def __init__(self, name: str, writer: asyncio.StreamWriter) -> None:
        self._name = name
        self._writer = writer
        self._numbers = itertools.count()
        self._inboxes: dict[int, asyncio.Queue[Any]] = {}
        self._goodbye: protocol.Goodbye | None = None

    def send(self, command: Command) -> None:
        self._post(command)

    async def subscribe(self) -> AsyncGenerator[Event, None]:
        while True:
            with self._request(protocol.Subscribe(next(self._numbers))) as inbox:
                while inbox.qsize() < QUEUE_LIMIT:
                    yield _opened(await inbox.get()).event

    async def query(self, request: Query[Reply]) -> Reply:
        with self._request(protocol.Ask(next(self._numbers), request)) as inbox:
            return cast(Reply, _opened(await inbox.get()).reply)

    async def read(self, reader: asyncio.StreamReader) -> None:
        reason = f'Instance "{self._name}" has gone: it was killed, or it crashed.'
        try:
            while message := await protocol.receive(reader):
                if isinstance(message, protocol.Goodbye):
                    reason = message.reason
                    break
                inbox = self._inboxes.get(message.number)
                if inbox and inbox.qsize() < QUEUE_LIMIT:
                    inbox.put_nowait(message)
        except Exception as error:
            reason = crash_log.report(error)
        self._goodbye = protocol.Goodbye(reason)
        for inbox in self._inboxes.values():
            inbox.put_nowait(self._goodbye)

    @contextmanager
    def _request(self, request: protocol.Subscribe | protocol.Ask) -> Iterator[asyncio.Queue[Any]]:
        if self._goodbye:
            raise BobError(self._goodbye.reason)
        self._inboxes[request.number] = asyncio.Queue()
        self._post(request)
        try:
            yield self._inboxes[request.number]
        finally:
            del self._inboxes[request.number]
            self._post(protocol.Cancel(request.number))

    def _post(self, message: object) -> None:
        if not self._writer.is_closing():
            with suppress(RuntimeError):  # after the end of its writing
                self._writer.write(protocol.line_of(message))


def _opened(message: Any) -> Any:
    if isinstance(message, protocol.Goodbye):
        raise BobError(message.reason)
    if isinstance(message, protocol.Failed):
        raise message.error()
    return message
