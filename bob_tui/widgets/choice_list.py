"""A list with a cursor, which is handed its keys."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from rich.text import Text
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import spread, to_strip

Item = TypeVar("Item")


class ChoiceList(Widget, Generic[Item]):
    ALLOW_SELECT = False

    class Moved(Message):
        def __init__(self, by_click: bool) -> None:
            super().__init__()
            self.by_click = by_click

    def __init__(self, describe: Callable[[Item, int], Text]) -> None:
        super().__init__()
        self.items: Sequence[Item] = []
        self._describe = describe
        self._index = self._top = 0

    @property
    def chosen(self) -> Item | None:
        return self.items[self._index] if self.items else None

    @property
    def index(self) -> int:
        return self._index

    def offer(self, items: Sequence[Item], start: int | None = None) -> None:
        if items != self.items or start is not None:
            self.items, self._index, self._top = items, start or 0, 0
            self.styles.height = len(items)
            self.refresh()

    def move_by_key(self, key: str) -> bool:
        if key not in ("up", "down") or not self.items:
            return False
        self._index = (self._index + (1 if key == "down" else -1)) % len(self.items)
        self.refresh()
        return True

    def move_by(self, rows: int) -> None:
        self._index = max(min(self._index + rows, len(self.items) - 1), 0)
        self.refresh()
        self.post_message(self.Moved(by_click=False))

    def on_mouse_scroll_up(self) -> None:
        self.move_by(-1)

    def on_mouse_scroll_down(self) -> None:
        self.move_by(1)

    def on_click(self, event: events.Click) -> None:
        # The second half of a double click would answer the question that follows.
        if event.chain == 1 and self._top + event.y < len(self.items):
            self._index = self._top + event.y
            self.refresh()
            self.post_message(self.Moved(by_click=True))

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        last_top = max(len(self.items) - height, 0)
        self._top = min(max(self._top, self._index + 1 - height), self._index, last_top)
        index = self._top + y
        if index >= len(self.items):
            return Strip.blank(width, theme.base)
        chosen = index == self._index
        more = "↑" * (y == 0 < self._top) or "↓" * (y == height - 1 and self._top < last_top)
        marker = Text("› " if chosen else "  ", theme.key)
        line = Text.assemble(
            marker, self._describe(self.items[index], width - 2 - 3 * bool(last_top))
        )
        line = spread(line, Text(more, theme.warning), width)
        return to_strip(Text.assemble(line, style=theme.cursor_row if chosen else ""), width)
