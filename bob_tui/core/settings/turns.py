"""Lets the BOBs that change one file take turns, so that none undoes another's change."""

import fcntl
import time
from contextlib import suppress

from bob_tui.core.errors import BobError


def take_turn(descriptor: int, file: object, seconds: float) -> None:
    """The turn lasts until the descriptor is closed. A BOB that is stopped may hold it for ever."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.01)
    raise BobError(f"Another BOB is changing {file}; resume or quit it, and try again.")
