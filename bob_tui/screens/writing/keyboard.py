"""What Textual makes of the terminal's bytes, put right where it has no setting for that.

These are BOB's only uses of its private names. tests/screens/test_writing.py covers each.
"""

from collections.abc import Iterator
from enum import StrEnum
from itertools import chain
from typing import Any, cast

from textual import _ansi_sequences, _xterm_parser
from textual.app import App

from bob_tui.widgets.editor import Input


class _Key(StrEnum):
    ALT_F = "alt+f"
    ALT_ENTER = "alt+enter"


def correct_parser() -> None:
    # It would report these as Ctrl+Right and as Enter.
    sequences = cast(dict[str, object], _ansi_sequences.ANSI_SEQUENCES_KEYS)
    sequences.update({"\x1bf": (_Key.ALT_F,), "\x1b\r": (_Key.ALT_ENTER,)})
    # Under the kitty protocol, all that an input method commits is one sequence. At 32
    # characters, which five Chinese ones exceed, the parser would type it out as digits.
    _xterm_parser._MAX_SEQUENCE_SEARCH_THRESHOLD = 512


def typed_ahead(app: App[Any]) -> Iterator[Input]:
    """What has arrived after the key that is being handled."""
    waiting = chain([app._pending_message], app._message_queue.values)
    return (message for message in waiting if isinstance(message, Input))
