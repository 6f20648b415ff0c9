"""Sends text towards the user's clipboard. No terminal says whether it got there."""

import asyncio
import os
import subprocess
from contextlib import suppress
from typing import Any

from textual.app import App

from bob_tui.core.errors import BobError
from bob_tui.core.wording import count

MOST_BYTES = 74_000
"""In base64 that is just under 100,000 characters, past which some terminals drop it unsaid."""
_TMUX_SECONDS = 2


def fits(text: str) -> bool:
    return len(text.encode()) <= MOST_BYTES


async def send(app: App[Any], text: str) -> str:
    """Return what can honestly be said of it."""
    if not fits(text):
        raise BobError(
            f"That is over the {MOST_BYTES // 1000} KB that a terminal's clipboard takes."
        )
    app.copy_to_clipboard(text)
    if os.environ.get("TMUX"):
        await asyncio.to_thread(_send_through_tmux, text)
    return f"Sent {count(len(text), 'character')} to the clipboard, if this terminal allows it."


def _send_through_tmux(text: str) -> None:
    """By default tmux drops a program's OSC 52, wrapped or not, but it sends its own."""
    with suppress(OSError, subprocess.TimeoutExpired):  # nothing is promised either way
        subprocess.run(
            ["tmux", "load-buffer", "-w", "-"],
            input=text.encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_TMUX_SECONDS,
            check=False,
        )
