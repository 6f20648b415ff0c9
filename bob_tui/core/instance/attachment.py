"""The instance's end of one attached terminal."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from bob_tui.core import crash_log
from bob_tui.core.bus import Client
from bob_tui.core.commands import Command
from bob_tui.core.errors import BobError
from bob_tui.core.events import Event, HandOverRequested, Snapshot, StatusChanged
from bob_tui.core.instance import protocol
from bob_tui.core.limits import MB
from bob_tui.core.queries import Query

BACKLOG_BYTES = 4 * MB
PATIENCE_SECONDS = 2.0


class Attachment:
    def __init__(self, name: str, client: Client, writer: asyncio.StreamWriter) -> None:
        self.agent_socket = ""
        self._name = name
        self._client = client
        self._writer = writer
        self._writing = asyncio.Lock()
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._subscriptions: set[int] = set()
        writer.transport.set_write_buffer_limits(BACKLOG_BYTES)

    async def serve(self, reader: asyncio.StreamReader, obey: Callable[[Command], None]) -> None:
        """Until the terminal has gone."""
        try:
            while (message := await protocol.receive(reader)) is not None:
                match message:
                    case protocol.Subscribe(number):
                        self._start(number, self._tell(number))
                    case protocol.Ask(number, request):
                        self._start(number, self._answer(number, request))
                    case protocol.Cancel(number):
                        if task := self._tasks.get(number):
                            task.cancel()
                    case _:
                        obey(message)
        except Exception as error:
            self.dismiss(crash_log.report(error))
        finally:
            for task in self._tasks.values():
                task.cancel()

    def hand_over(self, request: HandOverRequested) -> None:
        for number in self._subscriptions:
            self._write(protocol.line_of(protocol.Told(number, request)))

    def dismiss(self, reason: str) -> None:
        self._write(protocol.line_of(protocol.Goodbye(reason)))
        self._writer.close()

    def _start(self, number: int, work: Coroutine[None, None, None]) -> None:
        def forget(task: asyncio.Task[None]) -> None:
            del self._tasks[number]
            self._subscriptions.discard(number)
            if not task.cancelled() and (error := task.exception()):
                self.dismiss(crash_log.report(error))

        self._tasks[number] = asyncio.create_task(work)
        self._tasks[number].add_done_callback(forget)

    async def _tell(self, number: int) -> None:
        """A terminal that stalls has no subscription to fill up, and a snapshot when it is back."""
        self._subscriptions.add(number)
        with suppress(OSError):
            while True:
                async with aclosing(self._client.subscribe()) as stream:
                    async for event in stream:
                        if not isinstance(event, HandOverRequested):  # that is for one terminal
                            await self._send(protocol.Told(number, self._signed(event)))
                        if not await self._keeps_up():
                            break
                await self._writer.drain()

    async def _keeps_up(self) -> bool:
        if self._writer.transport.get_write_buffer_size() > BACKLOG_BYTES:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await self._writer.drain()
            except TimeoutError:
                return False
        return True

    def _signed(self, event: Event) -> Event:
        """A chat that was detached began without a name."""
        if isinstance(event, Snapshot | StatusChanged):
            return replace(event, status=replace(event.status, instance=self._name))
        return event

    async def _answer(self, number: int, request: Query[Any]) -> None:
        answer: protocol.Answered | protocol.Failed
        try:
            answer = protocol.Answered(number, await self._client.query(request))
        except BobError as error:
            answer = protocol.Failed.of(error, number)
        await asyncio.sleep(0)  # the events that it caused go first
        await self._send(answer)

    async def _send(self, message: object) -> None:
        async with self._writing:
            self._write(await protocol.encoded(message))

    def _write(self, line: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(line)
