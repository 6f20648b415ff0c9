"""What counts as a key, and as a key's name."""

import unicodedata

from bob_tui.core import redaction
from bob_tui.core.errors import UsageError
from bob_tui.core.key_spelling import fold as fold

KEY_CHARS = 16_384  # room for a long token; servers refuse larger headers
NAME_CHARS = 200
KEY_TOO_LONG = f"The key is over the limit of {KEY_CHARS:,} characters; copy only the key."


def accept_key(text: str) -> str:
    """The key without what copying adds around it. From here on it is redacted."""
    key = text.strip().removeprefix("\ufeff").strip().removeprefix("Bearer ").strip()
    if not key:
        raise UsageError("The key is empty; copy it again.")
    if len(key) > KEY_CHARS:
        raise UsageError(KEY_TOO_LONG)
    if not (key.isascii() and key.replace("\r", "").replace("\n", "").isprintable()):
        raise UsageError("The key holds characters that no API key has; copy it again.")
    if not key.isprintable():
        raise UsageError("The key has several lines; give only the line with the key.")
    redaction.remember(key)
    return key


def accept_name(text: str) -> str:
    name = text.strip()
    has_control = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name)
    if has_control or not 0 < len(name) <= NAME_CHARS:
        raise UsageError(
            f"A key's name is one line of 1 to {NAME_CHARS} characters; use its profile's name."
        )
    return name
