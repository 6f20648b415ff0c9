"""What a chat with its own core and an attached one do alike around the app."""

import asyncio
import os
import signal
import sys

from bob_tui.app import BobApp
from bob_tui.cli import console, event_loop
from bob_tui.cli.waiter import let_go_of_terminal
from bob_tui.core.errors import BobError


async def show(app: BobApp, draft: str) -> bool:
    """Run the app to its end. Return whether that was a hang-up."""
    loop, hung_up = asyncio.get_running_loop(), asyncio.Event()

    def leave(number: int) -> None:
        """Leaving in order ends running commands and restores the terminal."""
        if number == signal.SIGHUP:
            hung_up.set()
        if app.return_code is None:
            app.exit(return_code=console.INTERRUPTED)

    async def restore_draft() -> None:
        await app.painted.wait()
        if draft:
            app.chat.composer.set_draft(draft)

    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        loop.add_signal_handler(number, leave, number)
    await asyncio.sleep(0)  # an earlier signal cancels this task, and Textual would swallow that
    restoring = asyncio.create_task(restore_draft())
    with event_loop.on_crash(app.exit):
        await app.run_async()
    restoring.cancel()
    await app.keep_draft()
    for number in (signal.SIGCONT, signal.SIGINT, signal.SIGQUIT):
        loop.remove_signal_handler(number)
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    if not os.isatty(0):
        hung_up.set()
        let_go_of_terminal()  # or Python's last flush would fail
    return hung_up.is_set()


def embedded_profile() -> str:
    """Empty if the user declined, or it failed."""
    from bob_tui.cli.local import prepare

    try:
        return prepare("", assume_yes=False)
    except BobError as error:
        console.say(f"{error}\nPress Enter to go back to BOB.")
        sys.stdin.readline()
        return ""
