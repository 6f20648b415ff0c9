"""`bob chat`. The composer is painted first; the core loads behind it while the user types."""

import asyncio
import gc
import importlib
import signal
import sys
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace

from bob_tui.app import BobApp
from bob_tui.cli import console
from bob_tui.core.bus import Client
from bob_tui.core.commands import Command
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.events import Event
from bob_tui.core.options import SessionOptions
from bob_tui.core.queries import Query, Reply
from bob_tui.screens.flows.setup import WantsEmbedded


class PendingClient:
    """Stands in for a session that is still starting, and passes on what it was sent."""

    def __init__(self) -> None:
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._held: list[Command] = []

    def connect(self, client: Client) -> None:
        self._client.set_result(client)
        for command in self._held:
            client.send(command)

    def give_up(self) -> None:
        self._client.cancel()

    def send(self, command: Command) -> None:
        if self._client.done() and not self._client.cancelled():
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


def chat(options: SessionOptions) -> int:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError('The chat needs a terminal; in a script or a pipe, use bob run "…".')
    draft, options = "", replace(options, can_ask=True)
    while True:
        app = asyncio.run(_chat(options, draft))
        status, draft = app.chat.status, app.chat.composer.draft
        saved = status.task_id if status.title and status.is_saved else ""
        if saved:
            console.say(f"To go on with this chat: bob --resume {saved}")
        if isinstance(app.return_value, Exception):
            raise app.return_value
        if not isinstance(app.return_value, WantsEmbedded):
            return app.return_code or console.DONE
        profile = _embedded_profile() or ("" if saved else options.model)
        options = replace(options, model=profile, resume=saved, mode=status.mode)


def _embedded_profile() -> str:
    """Empty if the user declined, or it failed."""
    from bob_tui.cli.local import prepare

    try:
        return prepare("", assume_yes=False)
    except BobError as error:
        console.say(f"{error}\nPress Enter to go back to BOB.")
        sys.stdin.readline()
        return ""


async def _chat(options: SessionOptions, draft: str) -> BobApp:
    client = PendingClient()
    app = BobApp(client)
    # Leaving in order ends running commands and restores the terminal.
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, app.exit)

    async def start_session(cleanup: AsyncExitStack) -> None:
        await app.painted.wait()
        if draft:
            app.chat.composer.set_draft(draft)
        try:
            startup = await asyncio.to_thread(importlib.import_module, "bob_tui.core.agent.startup")
            client.connect(await cleanup.enter_async_context(startup.open_session(options)))
        except Exception:
            client.give_up()
            app.exit()
            raise
        gc.freeze()  # what start-up loaded need never be scanned again

    async with AsyncExitStack() as cleanup:
        starting = asyncio.create_task(start_session(cleanup))
        await app.run_async()
        starting.cancel()
        await asyncio.wait([starting])
        if not starting.cancelled():
            starting.result()
    return app
