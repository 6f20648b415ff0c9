"""The keys that the settings hold or point to, which must be redacted wherever they turn up."""

import os

from bob_tui.core import redaction
from bob_tui.core.credentials.store import PASSPHRASE_VARIABLE
from bob_tui.core.settings.model import Settings


def remember_keys(settings: Settings) -> None:
    """Also those not in use: a command of the model's can print any of them."""
    variables = (
        PASSPHRASE_VARIABLE,
        *(profile.api_key_env for profile in settings.models),
        *(connection.token_env for connection in settings.planning.connections),
    )
    written = (settings.azure.api_key, settings.web_search.api_key)
    for key in (*written, *(os.environ.get(name, "") for name in variables)):
        redaction.remember(key.strip())
