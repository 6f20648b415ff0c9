"""Serves a session on a socket, and keeps the instance's card true."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial

from bob_tui.core import commands, crash_log, events
from bob_tui.core.bus import Client
from bob_tui.core.instance import protocol, sockets
from bob_tui.core.instance.attachment import Attachment
from bob_tui.core.instance.registry import Activity, Card, Claim, cannot_register
from bob_tui.core.redaction import redact
from bob_tui.core.storage import lock

_PARTING_SECONDS = 0.5
_NEWS = (
    events.Snapshot,
    events.StatusChanged,
    events.QueueChanged,
    events.ApprovalRequested,
    events.ApprovalResolved,
)


async def snapshot_of(client: Client) -> events.Snapshot:
    async with aclosing(client.subscribe()) as stream:
        snapshot = await anext(stream)
    assert isinstance(snapshot, events.Snapshot)
    return snapshot


def activity_in(snapshot: events.Snapshot) -> Activity:
    if snapshot.approvals:
        return "waiting"
    if snapshot.status.busy or snapshot.status.running_terminals:
        return "working"
    return "waiting" if snapshot.queue else "idle"


def abandoned(approval_id: int) -> commands.FinishHandOver:
    note = "The user's terminal was closed, so the command may not have run, or not to its end."
    return commands.FinishHandOver(approval_id, 128 + signal.SIGHUP, note)


class Server:
    def __init__(self, client: Client, claim: Claim, card: Card) -> None:
        self.card = card
        self._client = client
        self._claim = claim
        self._changed = asyncio.Event()
        self._must_stop = False
        self._crash = ""
        self._callers: dict[asyncio.StreamWriter, asyncio.Task[None]] = {}
        self._attached: list[Attachment] = []
        self._choosers: dict[int, Attachment] = {}
        """The terminal that each command is to be handed to."""

    def stop(self, crash: str = "") -> None:
        """`crash` is what the attached terminals are told of an unexpected error."""
        self._crash = self._crash or crash
        self._must_stop = True
        self._changed.set()

    async def run(self) -> None:
        """Until it is stopped, or has no reason left to stay."""
        with self._stopping_at_a_crash():
            await self._keep_card_true()

    @contextmanager
    def _stopping_at_a_crash(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.stop(crash_log.report(error))

    async def _keep_card_true(self) -> None:
        while not self._must_stop:
            self._changed.clear()
            with suppress(OSError):  # a full disk must not end the work
                await self._renew_card()
            is_unused = self.card.activity == "idle" and not self._callers
            if self.card.ends_when_idle and is_unused and not self._changed.is_set():
                self.stop()
            await self._changed.wait()

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        watching = asyncio.create_task(self._watch())
        try:
            async with await self._open():
                try:
                    yield
                finally:
                    await asyncio.to_thread(self._claim.withdraw)
                    await self._part()
        finally:
            watching.cancel()

    async def _open(self) -> asyncio.Server:
        try:
            listener = await asyncio.to_thread(self._claim.listen)
            where = {"host": os.uname().nodename, "socket": listener.getsockname()}
            self.card = replace(self.card, pid=os.getpid(), version=protocol.version(), **where)
            await self._renew_card(is_first=True)
        except OSError as error:
            raise cannot_register(error) from None
        await asyncio.to_thread(lock.sign_as, self.card.name)
        return await asyncio.start_unix_server(self._take, sock=listener, limit=protocol.LINE_BYTES)

    async def _renew_card(self, *, is_first: bool = False) -> None:
        snapshot, before = await snapshot_of(self._client), self.card
        self.card = replace(
            before,
            activity=activity_in(snapshot),
            attached=len(self._attached),
            task_id=snapshot.status.task_id,
            title=redact(snapshot.status.title) if snapshot.status.is_saved else "",
            is_saved=snapshot.status.is_saved,
        )
        if is_first or self.card != before:
            await asyncio.to_thread(self._claim.publish, self.card)

    async def _watch(self) -> None:
        with self._stopping_at_a_crash():
            async with aclosing(self._client.subscribe()) as stream:
                async for event in stream:
                    self._note(event)

    def _note(self, event: events.Event) -> None:
        if isinstance(event, _NEWS):
            self._changed.set()
        elif isinstance(event, events.HandOverRequested):
            if chooser := self._choosers.get(event.approval_id):
                chooser.hand_over(event)
            else:
                self._client.send(abandoned(event.approval_id))

    def _take(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def forget(_: object) -> None:
            writer.close()
            del self._callers[writer]
            self._changed.set()

        self._callers[writer] = asyncio.create_task(self._greet(reader, writer))
        self._callers[writer].add_done_callback(forget)

    async def _greet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            if not sockets.is_own(writer.get_extra_info("socket")):
                return
            wish = await reader.readline()
            if wish == protocol.STOP:
                self.stop()
            elif wish == protocol.ATTACH and not self._must_stop:
                writer.write(protocol.WELCOME)
                await self._serve(Attachment(self.card.name, self._client, writer), reader)

    async def _serve(self, terminal: Attachment, reader: asyncio.StreamReader) -> None:
        self._attached.append(terminal)
        self._changed.set()
        try:
            await terminal.serve(reader, partial(self._obey, terminal))
        finally:
            self._attached.remove(terminal)
            for number in [key for key, chooser in self._choosers.items() if chooser is terminal]:
                del self._choosers[number]
                self._client.send(abandoned(number))
            # Its agent goes with its login, so one that is still attached takes over.
            if agents := [other.agent_socket for other in self._attached if other.agent_socket]:
                self._client.send(commands.SetAgentSocket(agents[-1]))

    def _obey(self, terminal: Attachment, command: commands.Command) -> None:
        match command:
            case commands.ResolveApproval(number, "terminal"):
                self._choosers.setdefault(number, terminal)
            case commands.FinishHandOver(number):
                self._choosers.pop(number, None)
            case commands.SetAgentSocket(path):
                terminal.agent_socket = path
        self._client.send(command)

    async def _part(self) -> None:
        self.stop()
        self._client.send(commands.Interrupt())  # or a hand-over's end would set the model going
        for terminal in self._attached:
            terminal.dismiss(f'Instance "{self.card.name}" was stopped. {self._crash}'.rstrip())
        if self._callers:
            await asyncio.wait(self._callers.values(), timeout=_PARTING_SECONDS)
        while self._callers:
            for writer in self._callers:
                writer.transport.abort()
            await asyncio.wait(self._callers.values())
