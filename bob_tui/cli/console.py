"""Lines for people, without a screen."""

import sys

from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.state import Ending

DONE, FAILED, USAGE, FOUND, INTERRUPTED = 0, 1, 2, 3, 130
EXIT_CODES: dict[Ending, int] = {
    "completed": DONE,
    "limit": FAILED,
    "failed": FAILED,
    "misconfigured": USAGE,
    "interrupted": INTERRUPTED,
}
UNATTENDED_NOTE = "No one is here to approve calls. Do what you can without, and say what is left."
_SUBJECT_CHARS = 200


def say(text: str) -> None:
    """Write to stderr, where progress and errors go."""
    print(clean(text), file=sys.stderr, flush=True)


def name_call(label: str, subject: str) -> str:
    return f"{label} {one_line(subject[:_SUBJECT_CHARS])}"
