"""Lends the terminal to a command that needs input, or to the user's editor."""

import asyncio
import os
import tempfile
import termios
import threading
from collections.abc import Sequence
from pathlib import Path, PurePath

from bob_tui.cli.lines.talk import Talk
from bob_tui.core.commands import FinishHandOver
from bob_tui.core.errors import BobError
from bob_tui.core.events import HandOverRequested
from bob_tui.core.limits import EDITED_FILE_BYTES
from bob_tui.screens.relay import run_attended

_CANNOT_RUN = 127


async def hand_over(talk: Talk, request: HandOverRequested) -> None:
    code, output = _CANNOT_RUN, "Not run: it needs a terminal, and the input is not one."
    if talk.keys.is_terminal:
        talk.out.say("The command has the terminal. The model will read what it shows.")
        code, output = await _run(talk, request.argv)
    talk.client.send(FinishHandOver(request.approval_id, code, output))


async def edit_text(talk: Talk, name: str, text: str) -> str:
    """There is no default editor, as the usual ones take the whole screen."""
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not (editor and talk.keys.is_terminal):
        raise BobError("Editing needs a terminal, and VISUAL or EDITOR set to your editor.")
    try:
        with tempfile.TemporaryDirectory(prefix="bob-") as folder:
            copy = Path(folder, PurePath(name).name)
            await asyncio.to_thread(copy.write_bytes, text.encode(errors="surrogateescape"))
            code, _ = await _run(talk, ["/bin/sh", "-c", f'{editor} "$1"', "sh", str(copy)])
            if code:
                raise BobError(f"The editor {editor} failed with exit code {code}.")
            return await asyncio.to_thread(_read_back, copy)
    except OSError as error:
        raise BobError(f"The copy for your editor failed ({error.strerror}).") from None


def _read_back(copy: Path) -> str:
    if copy.stat().st_size > EDITED_FILE_BYTES:
        raise BobError("The edited text is over the limit of 10 MB, so it was not taken.")
    return copy.read_bytes().decode(errors="surrogateescape")


async def _run(talk: Talk, argv: Sequence[str]) -> tuple[int, str]:
    must_stop = threading.Event()
    talk.keys.stop()
    try:
        with talk.out.holding_back():
            return await asyncio.to_thread(run_attended, argv, must_stop.is_set)
    except (OSError, termios.error) as error:
        return _CANNOT_RUN, str(error)
    finally:
        must_stop.set()
        talk.keys.start()
