"""Reaches an instance by its name, to attach to it or to stop it. It blocks."""

import os
import signal
import socket
import time
from contextlib import ExitStack, suppress

from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.instance import protocol, registry, sockets
from bob_tui.core.instance.registry import Card
from bob_tui.core.wording import cause_of

WAIT_SECONDS = 20
_SETTLE_SECONDS = 0.5
_POLL_SECONDS = 0.02


class _Unreachable(BobError):
    def __init__(self, card: Card, error: OSError) -> None:
        self.card = card
        super().__init__(
            f'Instance "{card.name}" runs as process {card.pid}, but cannot be reached at '
            f"{card.socket} ({cause_of(error)}). End it with bob instances stop "
            f"{card.name}; --resume then goes on with its chat."
        )


def attach(name: str) -> tuple[Card, socket.socket] | None:
    """A link that has been welcomed, or None if no such instance runs."""
    deadline = time.monotonic() + WAIT_SECONDS
    while reached := _reach(name):
        card, link = reached
        with ExitStack() as opened:
            opened.enter_context(link)
            if card.version != protocol.version():
                raise UsageError(
                    f'Instance "{name}" runs BOB {card.version}, and this is {protocol.version()}. '
                    f"Attach with that version, or end it with bob instances stop {name}; "
                    "--resume then goes on with its chat."
                )
            link.settimeout(WAIT_SECONDS)
            with suppress(OSError):
                link.sendall(protocol.ATTACH)
                if link.recv(len(protocol.WELCOME)) == protocol.WELCOME:
                    opened.pop_all()
                    return reached
        if time.monotonic() > deadline:
            raise BobError(_stuck(card, "does not answer"))
        time.sleep(_POLL_SECONDS)  # one that is stopping turns callers away
    return None


def stop(name: str) -> Card | None:
    """Return once its session is free. None if no such instance runs."""
    deadline = time.monotonic() + WAIT_SECONDS
    try:
        if not (reached := _reach(name)):
            return None
        card, link = reached
        with link, suppress(OSError):  # the lock tells how it went
            link.sendall(protocol.STOP)
            link.recv(1)  # it checks who is at this end
    except _Unreachable as failure:
        card = failure.card
        with suppress(ProcessLookupError, PermissionError):
            os.kill(card.pid, signal.SIGTERM)
    while registry.is_taken(name) and (registry.read_card(name) or card).pid == card.pid:
        if time.monotonic() > deadline:
            raise BobError(_stuck(card, "has not stopped"))
        time.sleep(_POLL_SECONDS)
    return card


def _reach(name: str) -> tuple[Card, socket.socket] | None:
    """Waits for one that is starting or stopping."""
    started = time.monotonic()
    while registry.is_taken(name):
        waited = time.monotonic() - started
        if card := registry.read_card(name):
            # The socket is tried first, as a laptop's host name changes with its network.
            try:
                return card, sockets.connect(card.socket)
            except OSError as error:
                if waited > _SETTLE_SECONDS and card == registry.read_card(name):
                    raise (_Unreachable(card, error) if card.is_here else _away(card)) from None
        elif waited > WAIT_SECONDS:
            raise BobError(f'Instance "{name}" is stuck in its start or stop; use another name.')
        time.sleep(_POLL_SECONDS)
    return None


def _away(card: Card) -> UsageError:
    return UsageError(f'Instance "{card.name}" runs on {card.host}; log in there to reach it.')


def _stuck(card: Card, how: str) -> str:
    return f'Instance "{card.name}" {how}. To end it by force: kill -9 {card.pid}'
