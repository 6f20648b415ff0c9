"""Runs a command so that what it changes in the workspace can be taken back."""

import asyncio
import threading
from collections.abc import Awaitable, Callable

from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.watch import CommandWatch, Survey
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.tools.base import INTERRUPTED, Outcome, to_the_end
from bob_tui.core.workspace.terminals import Terminals

_BEYOND_FILES = "what commands did to git, ignored files or other folders."
_SHOWN_CHARS = 36


async def watched(
    run: Callable[[], Awaitable[Outcome]],
    reach: Reach,
    terminals: Terminals,
    watch: CommandWatch,
    tracker: Tracker,
) -> Outcome:
    def before(stop: threading.Event) -> Survey | None:
        from bob_tui.core.permissions.command_rules import only_reads

        # In a large repository the two surveys would take far longer than an `ls`.
        is_harmless = only_reads(reach.command) and not terminals.redefine(reach.command)
        return None if is_harmless else watch.before(stop)

    survey, name = await to_the_end(before), reach.command[:_SHOWN_CHARS]
    if survey is None:
        return await _unless_interrupted(run)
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
