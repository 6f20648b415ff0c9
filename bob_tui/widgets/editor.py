"""A text area that is handed its input, and shows control characters harmlessly."""

import time

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widgets import TextArea

from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.sanitise import mask

Input = events.Key | events.Paste

_NEW_LINE_KEYS = ("ctrl+j", "shift+enter")


def key_of(event: Input) -> str:
    return event.key if isinstance(event, events.Key) else ""


def is_text(event: Input) -> bool:
    return isinstance(event, events.Paste) or event.is_printable


class Editor(TextArea):
    class Refused(Message):
        def __init__(self, reason: str) -> None:
            super().__init__()
            self.reason = reason

    def __init__(self, placeholder: str) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder=placeholder)
        self.cursor_blink = False  # blinking costs CPU and bytes for as long as BOB is open
        self.last_typed_at = 0.0
        self.is_secret = False
        self._editing_keys = {b.key: b.action for b in Binding.make_bindings(TextArea.BINDINGS)}

    def get_line(self, line_index: int) -> Text:
        line = self.document.get_line(line_index)
        return Text("•" * len(line) if self.is_secret else mask(line), end="", no_wrap=True)

    async def take_input(self, event: Input) -> bool:
        """Return whether it was text or an editing key."""
        self.last_typed_at = time.monotonic()
        row, column = self.cursor_location
        if isinstance(event, events.Paste):
            self._paste(event.text)
        elif event.is_printable:
            self._type(event.character or "")
        elif event.key in _NEW_LINE_KEYS:
            self._type("\n")
        elif event.key == "enter" and self.document[row][column - 1 : column] == "\\":
            self.replace("\n", (row, column - 1), (row, column), maintain_selection_offset=False)
        elif action := self._editing_keys.get(event.key):
            await self.run_action(action)
        else:
            return False
        return True

    def _type(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def _paste(self, text: str) -> None:
        if prompt_fits(self.text + text):
            self._type(text.replace("\r\n", "\n").replace("\r", "\n"))
        else:
            self.post_message(self.Refused(PROMPT_TOO_LARGE))
