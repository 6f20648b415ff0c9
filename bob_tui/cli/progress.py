"""A line of progress that rewrites itself on a terminal, and stays out of a log."""

import os
import sys
from contextlib import suppress
from typing import Self

from bob_tui.cli import console

_ERASE = "\r\x1b[K"


class ProgressLine:
    def __init__(self) -> None:
        self._is_live = os.isatty(2) and os.environ.get("TERM") != "dumb"
        self._text = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.show("")

    def show(self, text: str) -> None:
        """For BOB's own words, in which each character takes one column."""
        self._text = text
        if self._is_live:
            with suppress(OSError):  # the terminal may be gone
                columns = os.get_terminal_size(2).columns or 80
                print(_ERASE + text[: columns - 1], end="", file=sys.stderr, flush=True)

    def say(self, text: str) -> None:
        """A line that stays, above the progress."""
        progress = self._text
        self.show("")
        console.say(text)
        self.show(progress)
