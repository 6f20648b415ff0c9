"""A chat whose core runs in the app's process. It loads behind the composer, as the user types."""

import asyncio
import gc
import importlib
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, ExitStack, aclosing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bob_tui.app import BobApp
from bob_tui.cli import console, event_loop, farewell, on_screen
from bob_tui.cli.display import display_after
from bob_tui.cli.early_draft import EarlyDraft
from bob_tui.cli.waiter import Waiter
from bob_tui.core.bus import Client
from bob_tui.core.commands import Command, ResolveApproval
from bob_tui.core.errors import BobError
from bob_tui.core.events import Event
from bob_tui.core.options import SessionOptions
from bob_tui.core.queries import Query, Reply
from bob_tui.core.sanitise import one_line
from bob_tui.screens.flows.setup import WantsEmbedded

if TYPE_CHECKING:
    from bob_tui.core.instance.server import Server


class PendingClient:
    """Stands in for a session that is still starting, and passes on what it was sent."""

    def __init__(self) -> None:
        self.handed_over: list[int] = []
        """The approvals that were answered with "in my terminal"."""
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._held: list[Command] = []

    @property
    def is_connected(self) -> bool:
        return self._client.done() and not self._client.cancelled()

    def connect(self, client: Client) -> None:
        self._client.set_result(client)
        for command in self._held:
            client.send(command)

    def give_up(self) -> None:
        self._client.cancel()

    def send(self, command: Command) -> None:
        if isinstance(command, ResolveApproval) and command.choice == "terminal":
            self.handed_over.append(command.approval_id)
        if self.is_connected:
            self._client.result().send(command)
        else:
            self._held.append(command)

    async def subscribe(self) -> AsyncGenerator[Event, None]:
        client = await asyncio.shield(self._client)
        async with aclosing(client.subscribe()) as stream:
            async for event in stream:
                yield event

    async def query(self, request: Query[Reply]) -> Reply:
        return await (await asyncio.shield(self._client)).query(request)


def own_chat(
    options: SessionOptions, flags: list[str], waiter: Waiter, early: EarlyDraft | None = None
) -> int:
    draft = ""
    while True:
        with ExitStack() as last:
            app = event_loop.run(_chat(options, flags, draft, waiter, early, last))
        status, draft = app.chat.status, app.chat.composer.draft
        farewell.tell_how_to_resume(status)
        if isinstance(app.return_value, Exception):
            raise app.return_value
        if not isinstance(app.return_value, WantsEmbedded):
            return app.return_code or console.DONE
        saved = farewell.saved_id(status)
        profile = on_screen.embedded_profile() or ("" if saved else options.model)
        options = replace(options, model=profile, resume=saved, mode=status.mode)


def _instances_here(workspace: Path) -> list[str]:
    """After ssh has dropped, people start bob again and look for their work."""
    from bob_tui.core.instance import registry

    return [
        one_line(f"A chat here is {card.activity}: bob chat --instance-id {card.name}")
        for card in registry.running()
        if card.activity != "idle" and card.workspace == str(workspace)
    ]


async def _chat(
    options: SessionOptions,
    flags: list[str],
    draft: str,
    waiter: Waiter,
    early: EarlyDraft | None,
    last: ExitStack,
) -> BobApp:
    """What goes into `last` is released after the session."""
    client, cleanup = PendingClient(), AsyncExitStack()
    server: Server | None = None
    was_idle = False

    async def start_session() -> None:
        await app.painted.wait()
        try:
            startup = await asyncio.to_thread(importlib.import_module, "bob_tui.core.agent.startup")
            client.connect(await cleanup.enter_async_context(startup.open_session(options)))
        except Exception:
            client.give_up()
            app.exit()
            raise
        gc.freeze()  # what start-up loaded need never be scanned again
        for hint in await asyncio.to_thread(_instances_here, options.workspace):
            app.notify(hint, severity="warning", markup=False)

    async def become_instance() -> None:
        nonlocal server, was_idle
        from bob_tui.cli.background import adopt

        await asyncio.wait([starting])
        if client.is_connected and not server:
            server = await adopt(client, options.workspace, flags, cleanup, last)
            was_idle = not server

    app = BobApp(client, display_after(early), before_detach=become_instance)
    async with cleanup:
        starting = asyncio.create_task(start_session())
        if await on_screen.show(app, draft) and client.is_connected:
            from bob_tui.cli.background import outlives_hang_up

            if await outlives_hang_up(client):
                with suppress(BobError):  # no one is left to tell, and the session can be resumed
                    await become_instance()
        starting.cancel()
        await asyncio.wait([starting])
        if not starting.cancelled():
            starting.result()
        if server:
            from bob_tui.cli.background import go_on_alone

            farewell.tell_how_to_return(server.card.name, app.chat.status, ends_when_idle=True)
            await go_on_alone(server, waiter, client, client.handed_over)
        elif was_idle:
            console.say("Nothing was running or waiting, so BOB has ended.")
    return app
