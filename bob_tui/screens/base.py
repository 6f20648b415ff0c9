"""What BOB's screens have in common."""

from textual.screen import Screen

from bob_tui.screens.mirror import Mirror
from bob_tui.widgets.editor import Input


class KeyboardScreen(Screen[None], inherit_bindings=False):
    """A screen that is handed each key and paste, and finishes with one before the next.

    Textual would route a burst of keys by the focus at its start, and run bindings after the
    letters that follow them. Over ssh keys do come in bursts, and a note could approve an edit.
    """

    def __init__(self) -> None:
        super().__init__()
        self.mirror = Mirror()

    async def take_input(self, event: Input) -> None:
        raise NotImplementedError

    def follow(self, mirror: Mirror) -> None:
        """The chat beneath calls it whenever the session may have changed."""
        self.mirror = mirror
        self.show_waiting(bool(mirror.approvals))

    def show_waiting(self, is_waiting: bool) -> None:
        """Whether an approval waits in the chat beneath."""
