"""What a chat with its own core and an attached one do alike around the app."""

import asyncio
import os
import signal
import sys

from bob_tui.app import BobApp
from bob_tui.cli import console
from bob_tui.cli.waiter import let_go_of_terminal
from bob_tui.core.errors import BobError
from bob_tui.core.state import Status


async def show(app: BobApp, draft: str) -> bool:
    """Run the app to its end. Return whether that was a hang-up."""
    loop, hung_up = asyncio.get_running_loop(), asyncio.Event()

    def leave(number: int) -> None:
        if number == signal.SIGHUP:
            hung_up.set()
        if app.return_code is None:
            app.exit()  # leaving in order ends running commands and restores the terminal

    async def restore_draft() -> None:
        await app.painted.wait()
        if draft:
            app.chat.composer.set_draft(draft)

    for number in (signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, leave, number)
    restoring = asyncio.create_task(restore_draft())
    await app.run_async()
    restoring.cancel()
    loop.remove_signal_handler(signal.SIGCONT)
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    if not os.isatty(0):
        hung_up.set()
        let_go_of_terminal()  # or Python's last flush would fail
    return hung_up.is_set()


def saved_id(status: Status) -> str:
    return status.task_id if status.title and status.is_saved else ""


def tell_how_to_resume(status: Status) -> None:
    if saved := saved_id(status):
        console.say(f"To go on with this chat: bob --resume {saved}")


def tell_how_to_return(name: str, status: Status, *, ends_when_idle: bool) -> None:
    by_name = f"bob chat --instance-id {name}"
    if not ends_when_idle:
        console.say(f'Instance "{name}" goes on in the background.\nTo come back: {by_name}')
        console.say(f"To end it: bob instances stop {name}")
        return
    saved = saved_id(status)
    if saved and not (status.busy or status.running_terminals):
        tell_how_to_resume(status)  # which is right whether or not the instance ends now
        return
    console.say(f'BOB goes on as instance "{name}" until nothing is running or waiting.')
    console.say(f"To come back: {f'bob --resume {saved}' if saved else by_name}")
    if not status.is_saved:
        console.say("This chat is not saved, so it is gone once that instance ends.")


def embedded_profile() -> str:
    """Empty if the user declined, or it failed."""
    from bob_tui.cli.local import prepare

    try:
        return prepare("", assume_yes=False)
    except BobError as error:
        console.say(f"{error}\nPress Enter to go back to BOB.")
        sys.stdin.readline()
        return ""
