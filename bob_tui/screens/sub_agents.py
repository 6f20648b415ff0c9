"""The sub-agents, full screen."""

from bob_tui.core.bus import Client
from bob_tui.screens.base import KeyboardScreen


async def open_sub_agents(chat: KeyboardScreen, client: Client) -> None:
    raise NotImplementedError
