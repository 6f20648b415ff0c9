"""Picks a theme. The whole screen takes on the one under the cursor."""

from collections.abc import Awaitable, Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from bob_tui.core.errors import BobError
from bob_tui.core.sanitise import clean
from bob_tui.core.state import FileChange, Hunk, Span
from bob_tui.screens.base import KeyboardScreen
from bob_tui.widgets import theme
from bob_tui.widgets.bars import Bar, key_hints, screen_title
from bob_tui.widgets.choice_list import ChoiceList
from bob_tui.widgets.editor import Input, key_of
from bob_tui.widgets.render.diff import DiffDrawing
from bob_tui.widgets.render.layout import spread

THEMES = {
    "auto": "Light or dark, as the terminal's background is",
    "dark": "Light text on near black",
    "light": "Dark text on white",
    "high-contrast": "Bright text on black",
    "terminal": "The terminal's own colours and background",
}
_SAMPLE = 'def total(cart):\n    # Round once.\n    return round(cart.net * {}, 2), "EUR"\n'
_HUNK = Hunk((Span(False, 0, 2, 0, 2), Span(True, 2, 3, 2, 3)))
_CHANGE = FileChange(
    "total.py", "edit", _SAMPLE.format("1.19"), _SAMPLE.format("TAX"), (_HUNK,), added=1, removed=1
)
_KEYS = (("↑ ↓", "try"), ("Enter", "keep"), ("Esc", "back"))


class ThemeScreen(KeyboardScreen):
    DEFAULT_CSS = """
    ThemeScreen > ChoiceList { margin: 1 1; }
    ThemeScreen > Static { height: 1fr; padding: 0 1; border-top: solid $border-blurred; }
    """

    def __init__(
        self,
        in_use: str,
        remark: str,
        preview: Callable[[str], None],
        save: Callable[[str], Awaitable[None]],
    ) -> None:
        """An empty name ends the preview."""
        super().__init__()
        self._in_use, self._remark = in_use, remark
        self._preview, self._save = preview, save
        self._title, self._sample, self._hints = Bar(), Static(), Bar()
        self._choices = ChoiceList(self._describe)

    def compose(self) -> ComposeResult:
        yield from (self._title, self._choices, self._sample, self._hints)

    def on_mount(self) -> None:
        self._choices.offer(list(THEMES), list(THEMES).index(self._in_use))
        self._hints.show(partial(spread, key_hints(*_KEYS), Text()))
        self.show_waiting(False)

    def on_unmount(self) -> None:
        self._preview("")

    def on_resize(self) -> None:
        self._show_sample()

    def on_choice_list_moved(self) -> None:
        self._preview(self._choices.chosen or "")

    def show_waiting(self, is_waiting: bool) -> None:
        self._title.show(partial(screen_title, Text("Theme", theme.strong), is_waiting))

    async def take_input(self, event: Input) -> None:
        key = key_of(event)
        if self._choices.move_by_key(key):
            self.on_choice_list_moved()
        elif key in ("escape", "ctrl+c") or (key == "enter" and await self._keep()):
            await self.app.pop_screen()

    async def _keep(self) -> bool:
        try:
            await self._save(self._choices.chosen or self._in_use)
        except BobError as error:
            self._remark = str(error)
            self._show_sample()
            return False
        return True

    def _show_sample(self) -> None:
        blocks = DiffDrawing(_CHANGE).blocks(_HUNK, side_by_side=False)
        lines = [line for block in blocks for line in block.draw(self.size.width - 2)]
        signs = Text.assemble(
            ("✓ passed   ", theme.good),
            ("! warning   ", theme.warning),
            ("✗ failed   ", theme.bad),
            ("selected text", theme.selected),
        )
        remark = Text(clean(self._remark), theme.warning)
        self._sample.update(Text("\n").join([*lines, Text(), signs, Text(), remark]))

    def _describe(self, name: str, width: int) -> Text:
        label = Text.assemble(f"{name:15}", (THEMES[name], theme.muted))
        return spread(label, Text("✓ in use" * (name == self._in_use), theme.accent), width)
