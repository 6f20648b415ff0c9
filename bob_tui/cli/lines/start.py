"""Opens the session, in this process or in an instance, and holds the chat on it."""

import os
import socket
import sys
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import replace

from bob_tui.cli import background, event_loop, farewell
from bob_tui.cli.attaching import reach, settle_in
from bob_tui.cli.lines.chat import Chat
from bob_tui.cli.lines.talk import Talk
from bob_tui.cli.waiter import Waiter, let_go_of_terminal
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.instance.registry import Card
from bob_tui.core.instance.remote import remote_client
from bob_tui.core.instance.server import Server
from bob_tui.core.options import SessionOptions


def line_chat(options: SessionOptions, flags: list[str], waiter: Waiter | None) -> int:
    if not (sys.__stdin__ and sys.__stdout__):
        raise UsageError("The chat needs its input and its output, but one of them is closed.")
    is_typed = sys.stdin.isatty()
    options = replace(options, can_ask=is_typed, needs_profile=not is_typed)
    if (options.instance or options.resume) and (reached := reach(options, flags, lambda: None)):
        return event_loop.run(_attached(reached[0], reached[1], options), reads_terminal=is_typed)
    waiter = waiter or (Waiter() if is_typed else None)
    with ExitStack() as last:
        return event_loop.run(_own(options, flags, waiter, last), reads_terminal=is_typed)


async def _own(
    options: SessionOptions, flags: list[str], waiter: Waiter | None, last: ExitStack
) -> int:
    """What goes into `last` is released after the session."""
    from bob_tui.core.agent.startup import open_session

    server: Server | None = None

    async def become_instance() -> None:
        nonlocal server
        if not waiter:
            raise BobError("A piped chat goes on without you only with --instance-id NAME.")
        server = await background.adopt(client, options.workspace, flags, cleanup, last)
        talk.out.say(*["Nothing is running or waiting, so BOB ends."] * (not server))

    async with AsyncExitStack() as cleanup:
        client = await cleanup.enter_async_context(open_session(options))
        talk = Talk(client, before_detach=become_instance)
        chat = Chat(talk)
        code = await _hold(chat, talk)
        if waiter and chat.was_hung_up and not server and await background.outlives_hang_up(client):
            with suppress(BobError):  # no one is left to tell, and the session can be resumed
                await become_instance()
        if waiter and server:
            farewell.tell_how_to_return(server.card.name, talk.status, ends_when_idle=True)
            unfinished = [request.approval_id for request in talk.news.hand_overs]
            await background.go_on_alone(server, waiter, client, unfinished)
    farewell.tell_how_to_resume(talk.status)
    return code


async def _attached(card: Card, link: socket.socket, options: SessionOptions) -> int:
    async with remote_client(link, card.name) as client:
        await settle_in(client, options.model, options.mode)
        talk = Talk(client)
        code = await _hold(Chat(talk), talk)
    farewell.tell_how_to_return(card.name, talk.status, ends_when_idle=card.ends_when_idle)
    return code


async def _hold(chat: Chat, talk: Talk) -> int:
    try:
        return await event_loop.unless_crashed(chat.run())
    except Exception:
        farewell.tell_how_to_resume(talk.status)
        raise
    finally:
        if chat.was_hung_up and not os.isatty(0):
            let_go_of_terminal()  # or Python's last flush would fail
