"""Fixtures for chats that outlive their terminal."""

import json
import os
import signal
from contextlib import suppress

import pytest

from bob_tui.core.instance import registry
from bob_tui.core.permissions.trust import record_trust
from bob_tui.core.settings.folders import Folders
from tests.support.terminal import Terminal
from tests.support.waiting import is_gone, wait_until
from tests.support.warm import run_bob


def command(*arguments, cwd=None):
    return run_bob(*arguments, cwd=cwd)


def lines_of(*arguments, cwd=None):
    return [json.loads(line) for line in command(*arguments, cwd=cwd).stdout.splitlines()]


def card_with(**wanted):
    """The card of the running instance that has these values, once one has."""

    def fits(card):
        return all(getattr(card, name) == value for name, value in wanted.items())

    return wait_until(lambda: next(filter(fits, registry.running()), None))


def hang_up(terminal):
    """Close the far end, as a closed window or sshd does."""
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, terminal.fd)
    os.close(nothing)


def told(terminal):
    """What it printed after the app had gone, once it has exited."""
    terminal.exit_code()
    return terminal.output.rpartition(b"\x1b[?1049l")[2].decode()


@pytest.fixture
def chat(workspace, configure):
    """Opens terminals. They, and the instances of the throwaway home, end with the test."""
    record_trust(Folders.locate(), workspace, trusted=True)
    opened = []

    def chat(*arguments, ready="· Local", folder=workspace, **variables):
        opened.append(Terminal(folder, *arguments, size=(100, 30), env=os.environ | variables))
        opened[-1].see(ready)
        return opened[-1]

    yield chat
    for terminal in opened:
        terminal.close()
    for card in registry.running():
        if card.is_here and card.pid != os.getpid():
            with suppress(ProcessLookupError):
                os.kill(card.pid, signal.SIGTERM)
            wait_until(lambda pid=card.pid: is_gone(pid))
