"""What a chat says as it leaves the terminal."""

from contextlib import suppress

from bob_tui.cli import console
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import Status
from bob_tui.core.wording import home_relative


def saved_id(status: Status) -> str:
    """By what is on disk, as the folder may have been full or read-only all along."""
    if status.title and status.is_saved:
        from bob_tui.core.storage.schema import DATABASE_NAME

        with suppress(OSError):
            databases = Folders.locate().data.glob(f"sessions/*/{status.task_id}/{DATABASE_NAME}")
            return status.task_id * any(path.stat().st_size for path in databases)
    return ""


def tell_how_to_resume(status: Status) -> None:
    if saved := saved_id(status):
        console.say(f"To go on with this chat: bob --resume {saved}")
    elif status.title and status.is_saved:
        folder = home_relative(Folders.locate().data)
        console.say(f"This chat could not be saved. Check {folder}, and the room on its disk.")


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
