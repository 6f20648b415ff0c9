"""Profiles, connections and search providers find their keys by name, in one store.

Two of them with one name would send each other's key to the wrong host.
"""

from collections.abc import Iterator
from itertools import chain, count

from bob_tui.core.key_spelling import fold
from bob_tui.core.settings.model import LEGACY_PROFILE, Settings

KEYED_SEARCHES = ("brave", "jina")
PROFILE, CONNECTION, SEARCH = "a model profile", "a backlog connection", "a search provider"


def holder_of(settings: Settings, name: str) -> str:
    """What goes by that name, if anything does."""
    legacy = [LEGACY_PROFILE] * bool(settings.azure.endpoint)
    names = {
        PROFILE: [*legacy, *(profile.name for profile in settings.models)],
        SEARCH: KEYED_SEARCHES,
        CONNECTION: [connection.name for connection in settings.planning.connections],
    }
    return next((kind for kind, taken in names.items() if fold(name) in map(fold, taken)), "")


def numbered(name: str) -> Iterator[str]:
    """The names to try for a new holder: this one, "… 2", "… 3" and so on."""
    return chain([name], (f"{name} {number}" for number in count(2)))


def clash_in(settings: Settings) -> str:
    for connection in settings.planning.connections:
        if (holder := holder_of(settings, connection.name)) != CONNECTION:
            return (
                f'the connection "{connection.name}" has the name of {holder}, and would share '
                "its key; rename the connection"
            )
    return ""
