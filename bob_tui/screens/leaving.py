"""Ways to leave the screen while the session goes on."""

from typing import Any

from textual.app import App


async def detach(app: App[Any]) -> None:
    """Raises `BobError`, and stays, if the session cannot move to the background."""
    await app.run_action("detach")
