"""A text area that is handed its input, and shows control characters harmlessly."""

import time
import unicodedata

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widgets import TextArea

from bob_tui import actions
from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.sanitise import mask

Input = events.Key | events.Paste

# Ctrl+Z suspends. One key has several names, by layout and by the terminal's protocol.
_UNDO_KEYS = ("alt+z", "ctrl+underscore", "ctrl+shift+minus", "ctrl+slash")
_MORE_KEYS = {
    **dict.fromkeys(_UNDO_KEYS, "undo"),
    "alt+f": "cursor_word_right",
    "alt+b": "cursor_word_left",
}


def key_of(event: Input) -> str:
    return event.key if isinstance(event, events.Key) else ""


def is_text(event: Input) -> bool:
    """Unlike `is_printable`, it counts the spaces and joiners that AltGr and input methods type."""
    if isinstance(event, events.Paste):
        return True
    return bool(event.character) and unicodedata.category((event.character or "")[0]) != "Cc"


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Editor(TextArea):
    class Refused(Message):
        def __init__(self, reason: str) -> None:
            super().__init__()
            self.reason = reason

    def __init__(self, placeholder: str) -> None:
        self._has_styles = False
        super().__init__(compact=True, highlight_cursor_line=False, placeholder=placeholder)
        self.cursor_blink = False  # blinking costs CPU and bytes for as long as BOB is open
        self.last_typed_at = 0.0
        self.is_secret = False
        self._editing_keys = {b.key: b.action for b in Binding.make_bindings(TextArea.BINDINGS)}
        self._editing_keys |= _MORE_KEYS

    def notify_style_update(self) -> None:
        self._has_styles = False
        super().notify_style_update()

    def render_lines(self, crop: Region) -> list[Strip]:
        """TextArea looks all its styles up for each paint, which is a third of a key's time."""
        had_styles, self._has_styles = self._has_styles, True
        return (
            super(TextArea, self).render_lines(crop) if had_styles else super().render_lines(crop)
        )

    def get_line(self, line_index: int) -> Text:
        line = self.document.get_line(line_index)
        return Text("•" * len(line) if self.is_secret else mask(line), end="", no_wrap=True)

    async def take_input(self, event: Input) -> bool:
        """Return whether it was text or an editing key."""
        self.last_typed_at = time.monotonic()
        row, column = self.cursor_location
        if isinstance(event, events.Paste):
            self._paste(event.text)
        elif event.key in actions.NEW_LINE.keys or event.key == "alt+enter":
            self._type("\n")
        elif event.key == "enter" and self.document[row][column - 1 : column] == "\\":
            self.replace("\n", (row, column - 1), (row, column), maintain_selection_offset=False)
        elif action := self._editing_keys.get(event.key):
            await self.run_action(action)
        elif is_text(event):
            self._type(event.character or "")
        else:
            return False
        return True

    def _type(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def _paste(self, text: str) -> None:
        if prompt_fits(self.text + text):
            self._type(unix_lines(text))
        else:
            self.post_message(self.Refused(PROMPT_TOO_LARGE))
