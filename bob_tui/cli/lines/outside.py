"""Lends the terminal to a command that needs input, or to the user's editor."""

import asyncio
import termios
import threading
from collections.abc import Sequence
from functools import partial

from bob_tui.cli.lines.talk import Talk
from bob_tui.core.commands import FinishHandOver
from bob_tui.core.errors import BobError
from bob_tui.core.events import HandOverRequested
from bob_tui.screens.editing import CANNOT_RUN, chosen_editor, edit_copy, open_editor
from bob_tui.screens.relay import run_attended


async def hand_over(talk: Talk, request: HandOverRequested) -> None:
    code, output = CANNOT_RUN, "Not run: it needs a terminal, and the input is not one."
    if talk.keys.is_terminal:
        talk.out.say("The command has the terminal. The model will read what it shows.")
        code, output = await _run(talk, request.argv)
    talk.client.send(FinishHandOver(request.approval_id, code, output))


async def edit_text(talk: Talk, name: str, text: str) -> str:
    """There is no default editor, as the usual ones take the whole screen."""
    if not ((editor := chosen_editor()) and talk.keys.is_terminal):
        raise BobError("Editing needs a terminal, and VISUAL or EDITOR set to your editor.")
    return await edit_copy(name, text, partial(open_editor, partial(_run, talk), editor))


async def _run(talk: Talk, argv: Sequence[str]) -> tuple[int, str]:
    must_stop = threading.Event()
    talk.keys.stop()
    try:
        with talk.out.holding_back():
            return await asyncio.to_thread(run_attended, argv, must_stop.is_set)
    except (OSError, termios.error) as error:
        return CANNOT_RUN, str(error)
    finally:
        must_stop.set()
        talk.keys.start()
