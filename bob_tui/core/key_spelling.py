"""When two names mean the same stored key."""

import unicodedata


def fold(name: str) -> str:
    """The one spelling under which a name is looked up."""
    return unicodedata.normalize("NFC", name.strip().casefold())
