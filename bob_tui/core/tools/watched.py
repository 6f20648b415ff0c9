"""Runs a command so that what it changes in the workspace can be taken back."""

import asyncio
import threading
from collections.abc import Awaitable, Callable

from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.watch import CommandWatch, Survey
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.tools.base import Outcome, to_the_end

_BEYOND_FILES = "what commands did to ignored files or outside this folder."
_SHOWN_CHARS = 36


async def watched(
    run: Callable[[], Awaitable[Outcome]], reach: Reach, watch: CommandWatch, tracker: Tracker
) -> Outcome:
    def before(stop: threading.Event) -> Survey | None:
        from bob_tui.core.permissions.command_rules import only_reads

        # In a large repository the two surveys would take far longer than an `ls`.
        return None if only_reads(reach.command) else watch.before(stop)

    survey = await to_the_end(before)
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
    if survey is None:
        return await run()
    gaps = [_BEYOND_FILES]
    if reach.background:
        gaps.append(f"the background command {reach.command[:_SHOWN_CHARS]}")
    try:
        return await run()
    finally:
        await to_the_end(lambda _: tracker.record_command(watch.after(survey), gaps))
