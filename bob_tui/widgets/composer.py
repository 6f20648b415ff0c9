"""Where the user types: the draft, and the commands that a leading slash offers."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.widgets import Static

from bob_tui import actions
from bob_tui.core.state import QueuedPrompt
from bob_tui.widgets.action_list import ActionList
from bob_tui.widgets.bars import Bar, queue_line
from bob_tui.widgets.editor import Editor, Input, key_of


class Composer(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self.editor = Editor("Type a message, or / for commands")
        self._picker = ActionList()
        self._queue_bar = Bar("queue")

    def compose(self) -> ComposeResult:
        yield self._queue_bar
        yield self._picker
        with HorizontalGroup(id="draft"):
            yield Static("›", id="prompt-sign")
            yield self.editor

    @property
    def draft(self) -> str:
        return self.editor.text

    def show_queue(self, queue: tuple[QueuedPrompt, ...]) -> None:
        if queue:
            self._queue_bar.show(partial(queue_line, queue))
        self._queue_bar.display = bool(queue)

    def set_draft(self, text: str) -> None:
        self.editor.replace(text, (0, 0), self.editor.document.end, maintain_selection_offset=False)
        self._picker.offer([])

    async def take_input(self, event: Input) -> bool:
        """Return False for the keys that are the screen's to act on, such as Enter."""
        key, action = key_of(event), self._picker.chosen
        if action and key in ("enter", "tab"):
            self.set_draft(f"/{action.name} ")
            return key == "tab"
        if action and key == "escape":
            self._picker.offer([])
            return True
        if self._picker.move_by_key(key):
            return True
        taken = await self.editor.take_input(event)
        document = self.editor.document
        is_command = document.line_count == 1 and document[0].startswith("/")
        self._picker.offer(actions.starting_with(document[0][1:]) if is_command else [])
        return taken
