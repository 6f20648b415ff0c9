"""A chat whose core runs in an instance: finds or starts that, and shows it."""

import gc
import importlib
import os
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from bob_tui.cli import background, console, event_loop, farewell
from bob_tui.cli.early_draft import EarlyDraft
from bob_tui.cli.waiter import fork
from bob_tui.core import commands, queries
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.forms import PROFILES
from bob_tui.core.instance import calling, registry
from bob_tui.core.instance.registry import Card
from bob_tui.core.instance.remote import remote_client
from bob_tui.core.options import SessionOptions
from bob_tui.core.sanitise import one_line
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import Mode
from bob_tui.core.wording import home_relative

if TYPE_CHECKING:
    from bob_tui.app import BobApp


def attach(options: SessionOptions, flags: list[str]) -> int | None:
    """The exit code, or None if the session to resume is in no instance."""
    with ExitStack() as cleanup:

        @cache
        def open_draft() -> EarlyDraft:
            early = cleanup.enter_context(closing(EarlyDraft()))
            importlib.import_module("bob_tui.cli.on_screen")
            return early

        reached = reach(options, flags, open_draft)
        return _show(*reached, options, open_draft()) if reached else None


def reach(
    options: SessionOptions, flags: list[str], meanwhile: Callable[[], object]
) -> tuple[Card, socket.socket, str] | None:
    """With a notice for the user, if there is one. `meanwhile` runs while an instance starts."""
    holder = _holder(options)
    name, notice = options.instance or holder, ""
    if not (reached := name and calling.attach(name)):
        if not options.instance:
            return None
        if stale := registry.read_card(name):
            notice = f"This is a new instance. {stale.obituary}"
            console.say(notice)
        background.start(options, flags, meanwhile)
        if not (reached := calling.attach(name)):
            raise BobError(f'Instance "{name}" ended as soon as it had started; try again.')
    card, link = reached
    fitting = [*card.flags, *[f"--resume {options.resume}"] * (holder == name)]
    if unfit := [flag for flag in flags if flag not in fitting]:
        link.close()
        raise UsageError(
            f'Instance "{name}" is running already, so {", ".join(unfit)} cannot apply. Leave '
            f"that out and change it in the chat, or first run bob instances stop {name}."
        )
    if Path(card.workspace) != options.workspace:
        notice = f'Instance "{name}" works in {home_relative(Path(card.workspace))}, not here.'
        console.say(notice)
    return card, link, notice


async def settle_in(client: Client, profile: str, mode: Mode | None) -> None:
    """An instance may have been started by another login, with other flags."""
    if agent_socket := os.environ.get("SSH_AUTH_SOCK"):
        client.send(commands.SetAgentSocket(agent_socket))
    if profile:
        await client.query(queries.ListEntries(PROFILES))  # which reads the settings again
        client.send(commands.PickModel(profile))
    if mode:
        client.send(commands.SetMode(mode))


def _holder(options: SessionOptions) -> str:
    """The instance that has the session to resume. A whole id is found from any folder."""
    if not options.resume:
        return ""
    names = {card.task_id: card.name for card in registry.running()}
    wanted = options.resume.strip().lower()
    if names and wanted not in names:
        wanted = _whole_id(options)
    return names.get(wanted, "")


def _whole_id(options: SessionOptions) -> str:
    """Asked of a child: BOB has yet to fork, and the SQLite of macOS does not outlast that.

    Empty if there is no such session, which is told when it is opened.
    """
    reading, writing = os.pipe()
    if not (child := fork()):
        try:
            from bob_tui.core.storage.catalogue import find_session

            folder = find_session(Folders.locate().sessions(options.workspace), options.resume)
            os.write(writing, os.fsencode(folder.name))
        finally:
            os._exit(console.DONE)
    os.close(writing)
    with os.fdopen(reading, "rb") as answer:
        name = os.fsdecode(answer.read())
    os.waitpid(child, 0)
    return name


def _show(
    card: Card, link: socket.socket, notice: str, options: SessionOptions, early: EarlyDraft
) -> int:
    from bob_tui.cli import on_screen
    from bob_tui.screens.flows.setup import WantsEmbedded

    app = event_loop.run(_follow(card, link, notice, "", options.model, options.mode, early))
    while isinstance(app.return_value, WantsEmbedded):
        profile = on_screen.embedded_profile()
        if not (reached := calling.attach(card.name)):
            farewell.tell_how_to_resume(app.chat.status)
            raise BobError(f'Instance "{card.name}" has ended meanwhile.')
        app = event_loop.run(_follow(*reached, draft=app.chat.composer.draft, profile=profile))
    if isinstance(app.return_value, Exception):
        farewell.tell_how_to_resume(app.chat.status)
        raise app.return_value
    farewell.tell_how_to_return(card.name, app.chat.status, ends_when_idle=card.ends_when_idle)
    return app.return_code or console.DONE


async def _follow(
    card: Card,
    link: socket.socket,
    notice: str = "",
    draft: str = "",
    profile: str = "",
    mode: Mode | None = None,
    early: EarlyDraft | None = None,
) -> "BobApp":
    from bob_tui.app import BobApp
    from bob_tui.cli import on_screen
    from bob_tui.cli.display import display_after

    async with remote_client(link, card.name) as client:
        await settle_in(client, profile, mode)
        app = BobApp(client, display_after(early), notice=one_line(notice))
        gc.freeze()
        await on_screen.show(app, draft)
    return app
