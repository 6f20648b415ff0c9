"""The keys that the settings hold or point to."""

import os

from bob_tui.core import redaction
from bob_tui.core.credentials.store import PASSPHRASE_VARIABLE, SecretStore
from bob_tui.core.settings.model import Profile, Settings


def remember_keys(settings: Settings) -> None:
    """For redaction. Also those not in use: a command of the model's can print any of them."""
    variables = (
        PASSPHRASE_VARIABLE,
        *(profile.api_key_env for profile in settings.models),
        *(connection.token_env for connection in settings.planning.connections),
    )
    written = (settings.azure.api_key, settings.web_search.api_key)
    for key in (*written, *(os.environ.get(name, "") for name in variables)):
        redaction.remember(key.strip())


def has_encrypted_key(profile: Profile, secrets: SecretStore) -> bool:
    """Whether the key that it would send is in the encrypted file. It blocks."""
    if profile.auth_method != "apiKey" or profile.api_key_command:
        return False
    is_in_variable = os.environ.get(profile.api_key_env, "").strip()
    return not is_in_variable and secrets.place_of(profile.name) == "encrypted"
