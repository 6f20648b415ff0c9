"""A short list of actions to pick from."""

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from bob_tui.actions import ACTIONS, Action
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import fill, spread, to_strip

_USAGE_WIDTH = max(len(action.usage) for action in ACTIONS) + 2


def describe(action: Action, width: int) -> Text:
    left = Text.assemble((action.usage.ljust(_USAGE_WIDTH), theme.accent), action.help)
    return spread(left, Text(action.key_label, theme.muted), width)


class ActionList(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._actions: list[Action] = []
        self._index = 0

    @property
    def chosen(self) -> Action | None:
        return self._actions[self._index] if self._actions else None

    def offer(self, actions: list[Action]) -> None:
        if actions != self._actions:
            self._actions, self._index = actions, 0
            self.styles.height = len(actions)
            self.refresh()

    def move_by_key(self, key: str) -> bool:
        if key not in ("up", "down") or not self._actions:
            return False
        self._index = (self._index + (1 if key == "down" else -1)) % len(self._actions)
        self.refresh()
        return True

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        index = y + max(self._index + 1 - self.size.height, 0)
        if index >= len(self._actions):
            return Strip.blank(width, theme.base)
        chosen = index == self._index
        marker = Text("› " if chosen else "  ", theme.key)
        line = Text.assemble(marker, describe(self._actions[index], min(width, 80) - 3))
        return to_strip(fill(line, width, theme.cursor_row if chosen else ""), width)
