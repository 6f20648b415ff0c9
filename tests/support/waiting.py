"""Waiting for conditions. The limit only turns a hang into a failure."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

LIMIT_SECONDS = 30


async def until(condition):
    deadline = time.monotonic() + LIMIT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.005)
    return value


def wait_until(condition):
    return asyncio.run(until(condition))


def is_gone(pid):
    """A zombie counts: in a container, nothing may ever reap an orphan."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    with suppress(OSError):
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    return False


def pid_in(path):
    """The process id that a command has written there, once it has."""
    text = path.read_text() if path.exists() else ""
    return int(text) if text.endswith("\n") else None
