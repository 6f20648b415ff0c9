"""Tells a paste from typing where the terminal puts no brackets round it.

Both are only keys in a burst. A script's `one⏎two⏎` must send two messages, so a burst is a paste
only if it has something that a script would not type.
"""

import asyncio
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from textual import events
from textual.app import App

from bob_tui.widgets.editor import Input, is_text, key_of
from bob_tui.widgets.internals import waiting_messages

BREAKS = {"enter": "\r", "ctrl+j": "\n", "tab": "\t"}
MOST_TYPED_LINES = 5
_FLOOD_KEYS = 500
_BURST_GAP_SECONDS = 0.01
_PASTE_GAP_SECONDS = 0.1
"""Longer, as a paste that has begun may come over the network in pieces."""

_INDENT_OR_GAP = re.compile(r"\r(?:[ \t]+|\r+)[^\s/!]")


def pasted_part(draft: str, burst: str) -> str:
    """`burst` starts with a break or a tab that follows the draft. Empty if it was typed."""
    if "\r\n" in burst:
        return burst.removesuffix("\r")  # that one is the Enter key
    if "\n" in burst:  # Ctrl+J, where there is an Enter too
        is_paste = "\r" not in burst and ("\n\t" in burst or burst.count("\n") > MOST_TYPED_LINES)
        return burst * is_paste
    if draft.startswith(("/", "!")) and draft[1:2].isalpha():
        return ""
    lines = [line for line in f"{draft[-1:]}{burst}".split("\r") if line[:1] not in ("", "/", "!")]
    return burst * bool(len(lines) > MOST_TYPED_LINES or _INDENT_OR_GAP.search(burst))


class BarePastes:
    def __init__(self) -> None:
        self._taken: dict[int, Input] = {}

    async def resolve(self, app: App[Any], event: Input, draft: str) -> Input | None:
        """The event itself, or the paste that begins with it. None if it was part of one."""
        if self._taken.pop(id(event), None):
            return None
        if key_of(event) not in BREAKS:
            is_flood = app.message_queue_size > _FLOOD_KEYS and _character(event)
            return self._rest_of_line(app, event) if is_flood else event
        if not pasted_part(draft, _spelt(await _burst(app, event, _BURST_GAP_SECONDS))):
            return event
        burst = await _burst(app, event, _PASTE_GAP_SECONDS)
        text = pasted_part(draft, _spelt(burst))
        self._taken = {id(key): key for key in burst[1 : len(text)]}
        return events.Paste(text) if text else event

    def _rest_of_line(self, app: App[Any], first: Input) -> Input:
        """Key by key, a long line would take time in the square of its length."""
        rest = list(takewhile(lambda key: _character(key) not in "\r\n\t", _typed_ahead(app)))
        self._taken = {id(key): key for key in rest}
        return events.Paste(_spelt([first, *rest]))


async def _burst(app: App[Any], first: Input, gap: float) -> list[Input]:
    waiting = -1
    while waiting != app.message_queue_size:
        waiting = app.message_queue_size
        await asyncio.sleep(gap)
    return [first, *takewhile(_character, _typed_ahead(app))]


def _typed_ahead(app: App[Any]) -> Iterator[Input]:
    return (message for message in waiting_messages(app) if isinstance(message, Input))


def _character(event: Input) -> str:
    if isinstance(event, events.Paste):
        return ""
    return BREAKS.get(event.key) or (event.character or "")[:1] * is_text(event)


def _spelt(burst: list[Input]) -> str:
    return "".join(map(_character, burst))
