"""The ways into the background: a named instance starts there, and an unnamed chat moves there."""

import asyncio
import gc
import os
import signal
import socket
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from pathlib import Path

from bob_tui.cli import console, event_loop
from bob_tui.cli.waiter import Waiter, fork, let_go_of_terminal
from bob_tui.core import crash_log
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.instance import protocol, registry
from bob_tui.core.instance.registry import Card, Claim
from bob_tui.core.instance.server import Server, abandoned, activity_in, snapshot_of
from bob_tui.core.options import SessionOptions
from bob_tui.core.settings.folders import Folders
from bob_tui.core.storage import lock


def start(options: SessionOptions, flags: list[str], meanwhile: Callable[[], object]) -> None:
    """Return once the instance serves, or another process has taken its name."""
    near, far = socket.socketpair()
    if not (child := fork()):
        try:
            near.close()
            os.setsid()
            let_go_of_terminal()
            if not os.fork():  # a session's leader could pick a terminal up again
                _run(options, flags, far)
        finally:
            os._exit(console.DONE)
    far.close()
    os.waitpid(child, 0)
    meanwhile()
    with near, near.makefile("rb") as report:
        line = report.readline()
    if not line:
        raise BobError(f'Instance "{options.instance}" was killed as it started; try again.')
    if failure := protocol.message_in(line):
        raise failure.error()


def _run(options: SessionOptions, flags: list[str], starter: socket.socket) -> None:
    def report(error: BobError | None = None) -> None:
        with starter, suppress(OSError):  # it has gone, or has been told
            starter.sendall(protocol.line_of(error and protocol.Failed.of(error)))

    try:
        if claim := registry.claim(options.instance):
            with closing(claim):
                event_loop.run(_serve(options, flags, claim, report))
        report()
    except BobError as error:
        report(error)
    except Exception as error:
        report(BobError(crash_log.report(error)))


async def _serve(
    options: SessionOptions, flags: list[str], claim: Claim, on_ready: Callable[[], None]
) -> None:
    from bob_tui.core.agent.startup import open_session

    lock.sign_as(claim.name)
    async with open_session(options) as client:
        server = Server(client, claim, Card(claim.name, str(options.workspace), flags))
        _stop_on_signals(server)
        async with server.listening():
            on_ready()
            gc.freeze()
            await _run_server(server)


async def outlives_hang_up(client: Client) -> bool:
    from bob_tui.core.settings.loader import load_settings
    from bob_tui.core.settings.model import Settings

    try:
        settings, _ = await asyncio.to_thread(load_settings, Folders.locate().config_file)
    except UsageError:
        settings = Settings.model_construct()
    rule = settings.sessions.detach_on_hangup
    is_ssh = bool(os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY"))
    is_wanted = rule == "always" or (rule == "ssh" and is_ssh)
    return is_wanted and (await snapshot_of(client)).status.busy


async def adopt(
    client: Client, workspace: Path, flags: list[str], cleanup: AsyncExitStack, last: ExitStack
) -> Server | None:
    """Serve an unnamed chat, unless it has nothing to go on with."""
    snapshot = await snapshot_of(client)
    if activity_in(snapshot) == "idle":
        return None
    task_id = snapshot.status.task_id
    for name in (task_id[:8], task_id):
        if claim := await asyncio.to_thread(registry.claim, name):
            with ExitStack() as claimed:
                claimed.callback(claim.close)
                card = Card(name, str(workspace), flags, ends_when_idle=True)
                server = Server(client, claim, card)
                await cleanup.enter_async_context(server.listening())
                last.push(claimed.pop_all())
            return server
    raise BobError(f"An instance is named {task_id} already; stop it, then detach again.")


async def go_on_alone(
    server: Server, waiter: Waiter, client: Client, handed_over: Iterable[int]
) -> None:
    _stop_on_signals(server)
    waiter.dismiss()
    for approval_id in handed_over:
        client.send(abandoned(approval_id))
    await _run_server(server)


async def _run_server(server: Server) -> None:
    with event_loop.on_crash(lambda error: server.stop(str(error))):
        await server.run()


def _stop_on_signals(server: Server) -> None:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, server.stop)
    loop.add_signal_handler(signal.SIGHUP, lambda: None)  # commands would inherit SIG_IGN
