"""Lends the terminal to another program: the user's editor, or a command that needs input."""

import asyncio
import os
import shutil
import tempfile
import termios
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

from textual.app import App

from bob_tui.core.bus import Client
from bob_tui.core.commands import FinishHandOver
from bob_tui.core.errors import BobError
from bob_tui.core.events import HandOverRequested
from bob_tui.core.limits import EDITED_FILE_BYTES
from bob_tui.core.sanitise import reveal

_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "hx"}
_CANNOT_RUN = 127


async def hand_over(app: App[Any], client: Client, request: HandOverRequested) -> None:
    banner = (
        "\nThe model will read what this shows, but not a hidden password.\n"
        f"$ {reveal(request.command)}"
    )
    code, output = await _run(app, request.argv, banner)
    client.send(FinishHandOver(request.approval_id, code, output))


async def edit_file(app: App[Any], path: Path, line: int) -> None:
    chosen = (os.environ.get(name, "").strip() for name in ("VISUAL", "EDITOR"))
    editor = next(filter(None, chosen), None) or shutil.which("nano") or shutil.which("vi")
    if not editor:
        raise BobError("No editor was found. Start BOB with VISUAL or EDITOR set to one.")
    place = [f"+{line}"] * (PurePath(editor.split()[0]).name in _TAKE_A_LINE)
    # The variable holds a command line, as it does for git.
    code, _ = await _run(app, ["/bin/sh", "-c", f'{editor} "$@"', "sh", *place, str(path)])
    if code == _CANNOT_RUN:
        raise BobError(f"The editor {editor} was not found. Correct VISUAL or EDITOR.")
    if code:
        raise BobError(f"The editor {editor} failed with exit code {code}.")


async def edit_text(app: App[Any], name: str, text: str, line: int) -> str:
    try:
        with tempfile.TemporaryDirectory(prefix="bob-") as folder:
            copy = Path(folder, PurePath(name).name)
            await asyncio.to_thread(copy.write_bytes, text.encode(errors="surrogateescape"))
            await edit_file(app, copy, line)
            return await asyncio.to_thread(_read_back, copy)
    except OSError as error:
        raise BobError(f"The copy for your editor failed ({error.strerror}).") from None


def _read_back(copy: Path) -> str:
    if copy.stat().st_size > EDITED_FILE_BYTES:
        raise BobError("The edited text is over the limit of 10 MB, so it was not taken.")
    return copy.read_bytes().decode(errors="surrogateescape")


async def _run(app: App[Any], argv: Sequence[str], banner: str = "") -> tuple[int, str]:
    from bob_tui.screens.relay import run_attended

    # The session goes on meanwhile, and the batch keeps its news from being painted.
    with app.batch_update(), app.suspend():
        try:
            if banner:
                print(banner, flush=True)
            return await asyncio.to_thread(run_attended, argv, lambda: app.return_code is not None)
        except (OSError, termios.error) as error:  # Textual would not come back after an exception
            return _CANNOT_RUN, str(error)
