"""Failures that are expected. Each message names the cause and the way out."""

from bob_tui.core.state import Remedy

STILL_WORKING = "BOB is still working. Wait for it, or stop it with Esc in the chat."


class BobError(Exception):
    """Shown as it is, never with a traceback."""

    remedy: Remedy = ""


class UsageError(BobError):
    """Wrong arguments or settings."""


class PassphraseNeeded(UsageError):
    """A key is in the encrypted file, which has not been unlocked."""

    remedy = "passphrase"


class KeyNeeded(UsageError):
    """A profile has no key, and storing one would help."""

    remedy = "key"


class ProviderError(BobError):
    """The model could not be reached, or did not answer properly."""


class ToolError(BobError):
    """A call failed. The message is written for the model."""


class NeedsUser(ToolError):
    """Only the user can put it right, so they are shown it too."""


class Stalled(BobError):
    """An agent made no progress for too long."""
