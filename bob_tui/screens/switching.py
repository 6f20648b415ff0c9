"""Closes what was open for a session when another takes its place."""

from collections.abc import Sequence
from typing import Any

from textual import events
from textual.app import App
from textual.screen import Screen

from bob_tui.core.state import Status
from bob_tui.screens.dialog import Dialog


async def close_old_screens(app: App[Any], screens: Sequence[Screen[Any]], status: Status) -> None:
    """Call it between two keys, as a screen may close itself while it takes one."""
    for screen in reversed(screens):
        if screen is not app.screen:
            continue
        if not isinstance(screen, Dialog):
            await app.pop_screen()
        # Outside an instance, or while it waits, the dialog itself has asked for the switch.
        elif status.instance and (screen.box.question.options or screen.box.question.field):
            await screen.take_input(events.Key("ctrl+c", None))
