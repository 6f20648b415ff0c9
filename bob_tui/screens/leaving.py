"""Ways to leave the screen while the session goes on."""

from typing import Any

from textual.app import App


async def detach(app: App[Any]) -> None:
    raise NotImplementedError
