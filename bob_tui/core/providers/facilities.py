"""What a session lends to the client of each of its profiles."""

from collections.abc import Callable
from dataclasses import dataclass

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.network.client import Network
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import Level


@dataclass
class Facilities:
    folders: Folders
    network: Network
    secrets: SecretStore
    notify: Callable[[Level, str], None]
    team_id: str = ""
    task_id: str = ""
    """It changes when another chat is opened."""
