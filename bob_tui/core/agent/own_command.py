"""Runs what the user has typed after "!", and tells the model.

It is the user's own doing: no mode or rule applies, and /undo does not take its changes back.
"""

import asyncio
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf

from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.history import UserMessage
from bob_tui.core.limits import tool_result_chars
from bob_tui.core.markdown_code import code_block
from bob_tui.core.permissions.approvals import APPROVAL_IDS
from bob_tui.core.sanitise import well_formed
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import OWN_COMMAND
from bob_tui.core.tools.base import INTERRUPTED, Outcome, to_the_end
from bob_tui.core.tools.command_run import CommandRun, Handed
from bob_tui.core.tools.road import Road
from bob_tui.core.workspace.paths import Place
from bob_tui.core.workspace.terminals import Terminals

SHOWN_LINES, _SHOWN_CHARS = 20, 4000
_FOR_INPUT = "If it needs a password or other input, start it with !! instead."


@frozen
class _Site:
    terminals: Terminals
    settings: Settings
    place: Place
    result_chars: int
    show_output: Callable[[str], None]


async def run_own_command(typed: str, road: Road, conversation: Conversation) -> None:
    """After "!!" it gets the user's terminal."""
    is_attended, loop = typed.startswith("!!"), asyncio.get_running_loop()
    command = well_formed(typed[1 + is_attended :].strip())
    entry = conversation.add_step("You ran", command, OWN_COMMAND)

    def show(tail: str) -> None:
        loop.call_soon_threadsafe(conversation.show_progress, entry, "running", tail)

    def hand_over(argv: Sequence[str]) -> Handed:
        handing = road.approvals.hand_over(next(APPROVAL_IDS), command, argv)
        return asyncio.run_coroutine_threadsafe(handing, loop)

    def work(stop: threading.Event) -> Outcome:
        place = road.workspace.locate(str(road.terminals.folder("")))
        chars = tool_result_chars(road.caller.window())
        run = CommandRun(
            command, "", _Site(road.terminals, road.settings(), place, chars, show), stop
        )
        return run.attended(hand_over) if is_attended else run.in_foreground(inf, _FOR_INPUT)

    outcome = INTERRUPTED
    try:
        outcome = await to_the_end(work)
    except (BobError, OSError, ValueError) as error:
        outcome = Outcome(str(error), "failed", "error")
    finally:
        output = well_formed(outcome.text)
        lines = output.removesuffix("[exit code 0]").rstrip().split("\n")
        more = [f"… {len(lines) - SHOWN_LINES:,} more lines above"] * (len(lines) > SHOWN_LINES)
        tail = "\n".join((*more, *lines[-SHOWN_LINES:]))[-_SHOWN_CHARS:]
        conversation.finish_step(replace(entry, tail=tail), outcome)
    told = f"[I ran a command myself.]\n{code_block(f'$ {command}{chr(10)}{output}')}"
    conversation.remember(UserMessage(told, attached=len(told)))
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError  # the command has taken it, to end in order
