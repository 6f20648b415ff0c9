"""Opens the session, in this process or in an instance, and holds the chat on it."""

import asyncio
import os
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import partial

from bob_tui.cli import farewell
from bob_tui.cli.lines.chat import Chat
from bob_tui.cli.lines.talk import Talk
from bob_tui.core import commands, queries
from bob_tui.core.bus import Client
from bob_tui.core.forms import PROFILES
from bob_tui.core.instance.registry import Card
from bob_tui.core.instance.remote import remote_client
from bob_tui.core.options import SessionOptions
from bob_tui.core.state import Status


def line_chat(options: SessionOptions, flags: list[str]) -> int:
    is_typed = os.isatty(0)
    options = replace(options, can_ask=is_typed, needs_profile=not is_typed)
    if options.instance or options.resume:
        from bob_tui.cli.attaching import reach

        if reached := reach(options, flags, lambda: None):
            return asyncio.run(_attached(reached[0], reached[1], options))
    from bob_tui.core.agent.startup import open_session

    return asyncio.run(_hold(open_session(options), farewell.tell_how_to_resume))


async def _attached(card: Card, link: socket.socket, options: SessionOptions) -> int:
    part = partial(farewell.tell_how_to_return, card.name, ends_when_idle=card.ends_when_idle)
    return await _hold(remote_client(link, card.name), part, options)


async def _hold(
    session: AbstractAsyncContextManager[Client],
    part: Callable[[Status], None],
    to_apply: SessionOptions | None = None,
) -> int:
    async with session as client:
        if to_apply:
            await _apply(client, to_apply)
        talk = Talk(client)
        try:
            code = await Chat(talk).run()
        except Exception:
            farewell.tell_how_to_resume(talk.status)
            raise
    part(talk.status)
    return code


async def _apply(client: Client, options: SessionOptions) -> None:
    """An instance may have been started by another login, with other flags."""
    if agent_socket := os.environ.get("SSH_AUTH_SOCK"):
        client.send(commands.SetAgentSocket(agent_socket))
    if options.model:
        await client.query(queries.ListEntries(PROFILES))  # which reads the settings again
        client.send(commands.PickModel(options.model))
    if options.mode:
        client.send(commands.SetMode(options.mode))
