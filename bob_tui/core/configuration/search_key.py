"""The search provider's key on the settings page, which tells where it is and never what."""

from contextlib import suppress

from bob_tui.core.credentials.store import PLACE_NAMES, SecretStore
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.forms import SEARCH_KEY, Setting
from bob_tui.core.settings.environment import variable_for
from bob_tui.core.settings.key_names import KEYED_SEARCHES, SEARCH, holder_of
from bob_tui.core.settings.model import Settings
from bob_tui.core.settings.spelling import dotted

_PROVIDER = ("web_search", "provider")
_HELP = "For Brave or Jina, each with its own. It is kept apart from the settings, and never shown"


def name_for(settings: Settings) -> str:
    provider = settings.web_search.provider
    if provider not in KEYED_SEARCHES:
        keyed = " or ".join(KEYED_SEARCHES)
        raise UsageError(f"{provider} needs no key; set {dotted(_PROVIDER)} to {keyed} first.")
    if holder_of(settings, provider) != SEARCH:
        raise UsageError(
            f'A model profile is named "{provider}" too, and would lose its key; rename it first.'
        )
    return provider


def add_row(
    listed: tuple[Setting, ...], settings: Settings, secrets: SecretStore
) -> tuple[Setting, ...]:
    """Below the provider, on the page that has it. It blocks."""
    at = next((at for at, each in enumerate(listed, 1) if each.path == _PROVIDER), 0)
    if not at:
        return listed
    variable, source = variable_for(SEARCH_KEY), ""
    if settings.web_search.api_key:
        source = variable or "config.toml, as plain text"
    else:
        with suppress(BobError):  # a damaged file of keys must not close the settings
            place = secrets.place_of(name_for(settings))
            source = PLACE_NAMES[place] if place else ""
    value = source and f"in {source}"
    row = Setting(
        SEARCH_KEY, dotted(SEARCH_KEY), _HELP, "key", value, is_default=not value, variable=variable
    )
    return (*listed[:at], row, *listed[at:])
