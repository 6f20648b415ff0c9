"""What a session lends to the code that talks to outside services."""

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.frozen import frozen
from bob_tui.core.network.client import Network
from bob_tui.core.settings.folders import Folders


@frozen
class Access:
    network: Network
    secrets: SecretStore
    folders: Folders
