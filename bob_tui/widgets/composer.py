"""Where the user types: the draft, and above it the queue and a picker."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.widgets import Static
from textual.widgets.text_area import Selection

from bob_tui.core.state import is_own_command
from bob_tui.widgets.draft_editor import DraftEditor
from bob_tui.widgets.editor import Input
from bob_tui.widgets.picker import Picker
from bob_tui.widgets.queue_list import QueueList

PLACEHOLDER = "Type a message, / for commands, @ for files, $ for skills, ! for the shell"


class Composer(VerticalGroup):
    BLANK = True
    DEFAULT_CSS = """
    Composer #draft {
        border-title-color: $warning;
        border-subtitle-color: $foreground;
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.editor = DraftEditor(PLACEHOLDER)
        self.picker = Picker()
        self.queue = QueueList()
        self._box = HorizontalGroup(Static("›", id="prompt-sign"), self.editor, id="draft")
        self._aside: tuple[str, Selection] | None = None

    def compose(self) -> ComposeResult:
        yield from (self.queue, self.picker, self._box)

    @property
    def draft(self) -> str:
        return self.editor.unfolded

    @property
    def own_text(self) -> str:
        return self._aside[0] if self._aside else self.editor.text

    @property
    def is_lent(self) -> bool:
        return self._aside is not None

    @property
    def is_occupied(self) -> bool:
        """Enter and Escape do not send and interrupt now."""
        return self.is_lent or not self.editor.can_focus

    def set_draft(self, text: str) -> None:
        self.editor.put(text)
        self.picker.close()

    async def take_input(self, event: Input) -> bool:
        return await self.editor.take_input(event)

    def lend(self, text: str, title: str, keys: str = "", placeholder: str = "") -> None:
        """Put the draft aside, and use its box for another text."""
        self._aside = self.editor.text, self.editor.selection
        self.set_draft(text)
        self.editor.history.clear()
        self.editor.placeholder = placeholder
        self._box.border_title, self._box.border_subtitle = title, keys

    def give_back(self) -> None:
        if self._aside:
            (text, selection), self._aside = self._aside, None
            self.editor.load_text(text)
            self.editor.selection, self.editor.placeholder = selection, PLACEHOLDER
            self.picker.close()
            self._box.border_title = self._box.border_subtitle = ""
            self.on_text_area_changed()

    def focus_queue(self, is_on: bool) -> None:
        if self.editor.can_focus == is_on:
            self.editor.can_focus = not is_on
            if self.display:
                self.screen.set_focus(None if is_on else self.editor, scroll_visible=False)

    def on_text_area_changed(self) -> None:
        if self.is_lent:
            return
        draft, title = self.draft, ""
        if draft.startswith("!") and is_own_command(f"{draft[:2]}x"):
            where = "in your terminal" if draft.startswith("!!") else "in this folder"
            title = f"Shell command: runs {where}, and the model reads its output"
        if title != (self._box.border_title or ""):
            self._box.border_title = title
