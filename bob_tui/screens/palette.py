"""Finds an action, or one of the user's own commands, by a few of its words."""

from collections.abc import Awaitable, Callable, Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalGroup

from bob_tui import actions
from bob_tui.actions import Action
from bob_tui.screens.base import KeyboardScreen
from bob_tui.widgets import theme
from bob_tui.widgets.bars import Bar, key_hints
from bob_tui.widgets.choice_list import ChoiceList
from bob_tui.widgets.editor import Editor, Input, key_of
from bob_tui.widgets.render.layout import fill, shorten, spread

_NAME_COLUMNS = 17
_MOST_ROWS = 14
_ROWS_AROUND = 6  # the border, the field and the keys, with a gap beside each


class Palette(KeyboardScreen):
    DEFAULT_CSS = "Palette ChoiceList { padding: 0 1; } Palette Bar { margin: 1 0 0 2; }"

    def __init__(
        self, choose: Callable[[Action], Awaitable[None]], own: Sequence[Action] = ()
    ) -> None:
        super().__init__()
        self._choose = choose
        self._offered = [*(each for each in actions.ACTIONS if each.name != "palette"), *own]
        self._words = Editor("Search the commands")
        self._found, self._keys = ChoiceList(_describe), Bar()
        self._box = VerticalGroup(self._words, self._found, self._keys)

    def compose(self) -> ComposeResult:
        yield self._box

    def on_mount(self) -> None:
        self.on_resize()
        self._search()

    def on_resize(self) -> None:
        room = self.app.size.height - _ROWS_AROUND
        self._found.styles.max_height = max(min(room, _MOST_ROWS), 1)
        self._box.styles.margin = (max(min(room - _MOST_ROWS, 2), 0), 0, 0, 0)

    async def on_choice_list_moved(self, message: ChoiceList.Moved) -> None:
        if message.by_click and self.is_current:
            await self.take_input(events.Key("enter", None))

    async def take_input(self, event: Input) -> None:
        key, found = key_of(event), self._found
        if key == "enter" and (action := found.chosen):
            await self.app.pop_screen()
            await self._choose(action)
        elif key in ("escape", "ctrl+c", *actions.keys_of("palette")):
            await self.app.pop_screen()
        elif key in ("pageup", "pagedown"):
            found.move_by(found.size.height * (1 if key == "pagedown" else -1))
        elif not (found.move_by_key(key) or key in actions.NEW_LINE.keys):
            await self._words.take_input(event)
            self._search()

    def _search(self) -> None:
        found = actions.search(self._words.text, self._offered)
        self._found.offer(found)
        hints = [("↑ ↓", "move"), ("Enter", "choose")] if found else []
        keys = Text.assemble(
            ("Nothing matches.   " * (not found), theme.muted), key_hints(*hints, ("Esc", "close"))
        )
        self._keys.show(lambda width: shorten(keys, width))


def _describe(action: Action, width: int) -> Text:
    name = fill(Text(f"/{action.name} ", theme.accent), _NAME_COLUMNS)
    return spread(Text.assemble(name, action.help), Text(action.key_label, theme.muted), width)
