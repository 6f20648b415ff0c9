"""What BOB's screens have in common."""

from textual.screen import Screen

from bob_tui import actions
from bob_tui.core.errors import BobError
from bob_tui.screens import clipboard
from bob_tui.screens.mirror import Mirror
from bob_tui.widgets.editor import Input


class KeyboardScreen(Screen[None], inherit_bindings=False):
    """A screen that is handed each key and paste, and finishes with one before the next.

    Textual would route a burst of keys by the focus at its start, and run bindings after the
    letters that follow them. Over ssh keys do come in bursts, and a note could approve an edit.
    """

    closing_action = ""
    """The action that opened it, whose key closes it again."""

    def __init__(self) -> None:
        super().__init__()
        self.mirror = Mirror()

    async def take_input(self, event: Input) -> None:
        raise NotImplementedError

    def is_closed_by(self, key: str) -> bool:
        own = actions.keys_of(self.closing_action) if self.closing_action else ()
        return key in ("escape", "ctrl+c", *own)

    async def copy_selection(self) -> None:
        text = self.get_selected_text() or ""
        self.clear_selection()
        try:
            self.notify(await clipboard.send(self.app, text), markup=False)
        except BobError as error:
            self.notify(str(error), severity="warning", markup=False)

    def follow(self, mirror: Mirror) -> None:
        """The chat beneath calls it whenever the session may have changed."""
        self.mirror = mirror
        self.show_waiting(bool(mirror.approvals))

    def show_waiting(self, is_waiting: bool) -> None:
        """Whether an approval waits in the chat beneath."""
