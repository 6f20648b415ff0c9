"""Moves the focus from the draft through the chat and the side panes."""

from collections.abc import Sequence

from rich.text import Text

from bob_tui import actions
from bob_tui.widgets import theme
from bob_tui.widgets.bars import key_hints
from bob_tui.widgets.inbox_text import BACKLOG_HINT
from bob_tui.widgets.panes import Pane
from bob_tui.widgets.side_column import PANE_COLUMNS, SideColumn
from bob_tui.widgets.transcript import Transcript

CHAT = "chat"
_MOVES = {"tab": 1, "right": 1, "left": -1}


class PaneFocus:
    """A side pane that has the focus is shown, also where the column is folded or hidden."""

    def __init__(self, transcript: Transcript, side: SideColumn) -> None:
        self.name = ""
        """`CHAT`, or a pane's action. Empty while the draft has the focus."""
        self.is_side_hidden = False
        self.panes: Sequence[Pane] = ()
        self._transcript, self._side = transcript, side
        self._is_wide = False

    @property
    def folded(self) -> Sequence[Pane]:
        """Those that the status line must count."""
        return () if self._is_wide and not self.is_side_hidden else self.panes

    def show(self, panes: Sequence[Pane], columns: int) -> None:
        self.panes, self._is_wide = panes, columns >= PANE_COLUMNS
        if self.name and self.name not in self._order:
            self.name = CHAT
        is_in_side = self.name not in ("", CHAT)
        self._side.show(panes if is_in_side or not self.folded else (), self.name)

    def advance(self) -> None:
        """After the last pane comes the draft again."""
        order = ["", *self._order, ""]
        self.name = order[order.index(self.name) + 1]

    def take_key(self, key: str) -> bool:
        """Return whether it was one that moves or scrolls."""
        if step := _MOVES.get(key):
            order = self._order
            self.name = order[(order.index(self.name) + step) % len(order)]
            return True
        return (self._transcript if self.name == CHAT else self._side).scroll_by_key(key)

    @property
    def enlarging_action(self) -> str:
        """Empty where the chat has all the room already."""
        return self.name if self.name != CHAT else "sidebar" * bool(self._is_wide and self.panes)

    def hints(self) -> Text:
        shrinks = self.name == CHAT and self.is_side_hidden
        keys = key_hints(
            ("↑ ↓", "choose" if self._side.chosen else "scroll"),
            *[("Enter", "shrink" if shrinks else "enlarge")] * bool(self.enlarging_action),
            *[BACKLOG_HINT] * bool(self._side.chosen),
            *[(actions.label("pane") or "Tab", "next")] * bool(self.panes),
            ("Esc", "back"),
            gap="  ",
        )
        return Text.assemble((f" {self.name.title()} ", theme.badge), "  ", keys)

    @property
    def _order(self) -> list[str]:
        return [CHAT, *(pane.action for pane in self.panes)]
