"""Runs a command or an MCP tool so that what it changes in the workspace can be taken back."""

import asyncio
from collections.abc import Awaitable, Callable

from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.watch import CommandWatch
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.tools.base import INTERRUPTED, Outcome, to_the_end
from bob_tui.core.workspace.terminals import Terminals

_BEYOND_FILES = "what commands did to git, ignored files or other folders."
_SHOWN_CHARS = 36


def is_harmless(command: str, terminals: Terminals) -> bool:
    """Blocks. In a large repository the two surveys would take far longer than an `ls`."""
    from bob_tui.core.permissions.command_rules import only_reads

    return not command or (only_reads(command) and not terminals.redefine(command))


async def watched(
    run: Callable[[], Awaitable[Outcome]],
    deed: str,
    reach: Reach,
    watch: CommandWatch,
    tracker: Tracker,
) -> Outcome:
    survey, name = await to_the_end(watch.before), deed[:_SHOWN_CHARS]
    begun = await to_the_end(lambda _: tracker.begin_command(name))
    gaps = [_BEYOND_FILES, *[f"the background command {name}"] * reach.background]
    try:
        return await _unless_interrupted(run)
    finally:
        await to_the_end(lambda _: tracker.record_command(begun, watch.after(survey), gaps))


async def _unless_interrupted(run: Callable[[], Awaitable[Outcome]]) -> Outcome:
    """`to_the_end` has swallowed an interrupt that came during the survey."""
    task = asyncio.current_task()
    return INTERRUPTED if task and task.cancelling() else await run()
