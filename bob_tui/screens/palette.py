"""Finds an action by a few of its words."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.containers import VerticalGroup

from bob_tui import actions
from bob_tui.screens.base import KeyboardScreen
from bob_tui.widgets.action_list import ActionList
from bob_tui.widgets.editor import Editor, Input, key_of


class Palette(KeyboardScreen):
    def __init__(self, carry_out: Callable[[actions.Action], Awaitable[None]]) -> None:
        super().__init__()
        self._carry_out = carry_out
        self._words = Editor("Search the commands")
        self._found = ActionList()

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield self._words
            yield self._found

    def on_mount(self) -> None:
        self._search()

    async def take_input(self, event: Input) -> None:
        key, action = key_of(event), self._found.chosen
        if key in ("enter", "escape", "ctrl+c", "ctrl+p"):
            await self.app.pop_screen()
            if action and key == "enter":
                await self._carry_out(action)
        elif not self._found.move_by_key(key):
            await self._words.take_input(event)
            self._search()

    def _search(self) -> None:
        found = actions.search(self._words.text)
        self._found.offer([action for action in found if action.name != "palette"])
