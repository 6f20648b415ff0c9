"""Where a profile's key comes from."""

import os

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.model import Profile
from bob_tui.core.settings.values import is_loopback


def api_key(profile: Profile) -> str:
    """The key to send, or an empty string where none is needed."""
    if profile.auth_method == "none":
        return ""
    variable = profile.api_key_env
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds characters that no API key has; copy the key again.")
    if key or is_loopback(profile.endpoint):
        return key
    raise UsageError(f'Profile "{profile.name}" has no API key; {key_advice(profile)}.')


def key_advice(profile: Profile) -> str:
    if profile.auth_method == "none":
        return 'set authMethod = "apiKey" and name the variable with your key in apiKeyEnv'
    if profile.api_key_env:
        return f"put a valid key in {profile.api_key_env} and start BOB again"
    return "set its apiKeyEnv to the name of the environment variable that holds your key"
