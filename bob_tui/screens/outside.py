"""Lends the terminal to another program: the user's editor, or a command that needs input."""

import asyncio
import shutil
import termios
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App

from bob_tui.core.bus import Client
from bob_tui.core.commands import FinishHandOver
from bob_tui.core.errors import BobError
from bob_tui.core.events import HandOverRequested
from bob_tui.core.sanitise import reveal
from bob_tui.screens.editing import CANNOT_RUN, chosen_editor, edit_copy, open_editor


async def hand_over(app: App[Any], client: Client, request: HandOverRequested) -> None:
    banner = (
        "\nThe model will read what this shows, but not a hidden password.\n"
        f"$ {reveal(request.command)}"
    )
    code, output = await _run(app, request.argv, banner)
    client.send(FinishHandOver(request.approval_id, code, output))


async def edit_file(app: App[Any], path: Path, line: int) -> None:
    if not (editor := chosen_editor() or shutil.which("nano") or shutil.which("vi")):
        raise BobError("No editor was found. Start BOB with VISUAL or EDITOR set to one.")
    await open_editor(partial(_run, app), editor, path, line)


async def edit_text(app: App[Any], name: str, text: str, line: int) -> str:
    return await edit_copy(name, text, partial(edit_file, app, line=line))


async def _run(app: App[Any], argv: Sequence[str], banner: str = "") -> tuple[int, str]:
    from bob_tui.screens.relay import run_attended

    # The session goes on meanwhile, and the batch keeps its news from being painted.
    with app.batch_update(), app.suspend():
        try:
            if banner:
                print(banner, flush=True)
            return await asyncio.to_thread(run_attended, argv, lambda: app.return_code is not None)
        except (OSError, termios.error) as error:  # Textual would not come back after an exception
            return CANNOT_RUN, str(error)
