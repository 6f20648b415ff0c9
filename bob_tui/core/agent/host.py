"""The client that front ends hold. It owns the open session, and swaps it for another."""

import asyncio
import importlib
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing
from functools import partial
from pathlib import Path
from typing import Any, cast

from bob_tui.core import commands, crash_log, queries
from bob_tui.core.agent.session import Session
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import STILL_WORKING, BobError, UsageError
from bob_tui.core.events import Event
from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.mcp.on_demand import PoolOnDemand
from bob_tui.core.redaction import redact
from bob_tui.core.search_queries import SearchChat
from bob_tui.core.storage import catalogue
from bob_tui.core.storage.removal import delete_session
from bob_tui.core.storage.searching import count_matches
from bob_tui.core.storage.store import SessionStore
from bob_tui.core.wording import abridged, home_relative

NOT_SAVED = "Chats are not saved while sessions.enabled is false; /settings changes that."
QUEUE_WOULD_GO = "Messages are still queued. Send them with Enter, or remove them: Up, then Delete."
COMMAND_WOULD_END = "A command still runs in the background. Stop it under /terminals first."


@frozen
class Opened:
    session: Session
    model: ModelLink
    store: SessionStore
    servers: PoolOnDemand
    cleanup: AsyncExitStack


Opener = Callable[[str, Opened], Awaitable[Opened]]
"""Opens the session with this id, or else a new one, to follow the given one."""


class Host:
    def __init__(self, root: Path, first: Opened, open_next: Opener) -> None:
        self._root = root
        self._sessions = first.model.facilities.folders.sessions(root)
        self._open = first
        self._open_next = open_next
        self._swap: asyncio.Task[None] | None = None
        self._held: list[commands.Command] = []
        self._agent_socket: commands.SetAgentSocket | None = None

    def send(self, command: commands.Command) -> None:
        if self._swap:
            self._held.append(command)
            return
        if isinstance(command, commands.SetAgentSocket):
            self._agent_socket = command
        self._open.session.send(command)

    async def subscribe(self) -> AsyncGenerator[Event, None]:
        while True:
            async with aclosing(self._open.session.subscribe()) as stream:
                async for event in stream:
                    yield event

    async def query(self, request: queries.Query[queries.Reply]) -> queries.Reply:
        await self._settled()
        if not isinstance(request, queries.SessionQuery):
            return await self._open.session.query(request)
        with crash_log.reporting():
            return cast(queries.Reply, await self._answer(request))

    async def close(self) -> None:
        await self._settled()
        await self._open.cleanup.aclose()

    async def _settled(self) -> None:
        while self._swap:
            await asyncio.wait([self._swap])

    async def _answer(self, request: queries.SessionQuery[Any]) -> object:
        match request:
            case queries.ListSessions(words):
                self._require_saving()
                store = self._open.store
                await store.flush()
                search = catalogue.search_sessions
                return await asyncio.to_thread(search, self._sessions, words, store.folder)
            case queries.NewSession():
                await self._swap_for("")
            case queries.OpenSession(wanted) if not self._is_open(wanted):
                self._require_saving()
                await self._swap_for(wanted)
            case queries.RenameSession(title, wanted):
                await self._rename(wanted, abridged(redact(title), catalogue.TITLE_CHARS))
            case queries.DeleteSession(wanted) if self._is_open(wanted):
                await self._swap_for("", deleting=True)
            case queries.DeleteSession(wanted):
                await asyncio.to_thread(delete_session, await self._find(wanted))
            case queries.ExportSession(target):
                return await self._export(target)
            case SearchChat(words):
                now = self._open.session.snapshot()
                count = partial(count_matches, words, now.entries)
                return await self._open.store.read_transcript(now.taken_back, count)
        return None

    def _is_open(self, wanted: str) -> bool:
        return wanted in ("", self._open.session.status.task_id)

    def _require_saving(self) -> None:
        if not self._open.model.settings.sessions.enabled:
            raise UsageError(NOT_SAVED)

    async def _find(self, wanted: str) -> Path:
        self._require_saving()
        return await asyncio.to_thread(catalogue.find_session, self._sessions, wanted)

    async def _rename(self, wanted: str, title: str) -> None:
        if not title:
            raise UsageError("A title cannot be empty.")
        if self._is_open(wanted):
            self._open.store.begin()
            self._open.session.rename(title)
        else:
            await asyncio.to_thread(catalogue.rename_session, await self._find(wanted), title)

    async def _export(self, target: str) -> str:
        session, store = self._open.session, self._open.store
        if not session.conversation.last_message:
            raise UsageError("There is nothing to export yet.")
        await asyncio.to_thread(importlib.import_module, "bob_tui.core.storage.export")
        from bob_tui.core.storage.export import export

        status, root = session.status, self._root
        path = await store.read_transcript(
            session.conversation.taken_back, lambda shown: export(shown, status, root, target)
        )
        name = path.relative_to(root) if path.is_relative_to(root) else home_relative(path)
        session.conversation.notify("info", f"Exported this chat to {name}.")
        return str(path)

    async def _swap_for(self, wanted: str, *, deleting: bool = False) -> None:
        session = self._open.session
        if session.is_busy:
            raise BobError(STILL_WORKING)
        if session.snapshot().queue:
            raise BobError(QUEUE_WOULD_GO)
        if session.status.running_terminals:
            raise BobError(COMMAND_WOULD_END)
        self._swap = asyncio.create_task(self._replace(wanted, deleting))
        await asyncio.shield(self._swap)  # whoever asked may leave, but half a swap must not stay

    async def _replace(self, wanted: str, deleting: bool) -> None:
        old = self._open
        try:
            self._open = await self._open_next(wanted, old)
            old.session.bus.end()
            if self._agent_socket:
                self._open.session.send(self._agent_socket)
            await old.cleanup.aclose()
            if deleting:
                if old.store.folder:
                    await asyncio.to_thread(delete_session, old.store.folder)
                self._open.session.conversation.notify("info", "The chat is deleted.")
        finally:
            self._swap, held, self._held = None, self._held, []
            for command in held:
                self.send(command)
