"""Screens that show one document: the help, and a file that the model points to."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from bob_tui.actions import ACTIONS
from bob_tui.core.events import FileOpened
from bob_tui.core.sanitise import one_line
from bob_tui.screens.base import KeyboardScreen
from bob_tui.widgets import theme
from bob_tui.widgets.action_list import describe
from bob_tui.widgets.bars import Bar, key_hints
from bob_tui.widgets.editor import Input, key_of
from bob_tui.widgets.pager import LazySection, Pager
from bob_tui.widgets.render.layout import Block, hang, spread, wrap
from bob_tui.widgets.render.source import file_blocks
from bob_tui.widgets.viewport import Position

_LINES_ABOVE = 5
_KEYS = {
    "Writing": (
        ("Enter", "Send. While BOB works, deliver at its next step"),
        ("Tab", "Queue for after this turn; ↑ takes it back"),
        ("Ctrl+J, \\ then Enter", "New line"),
        ("PgUp, PgDn, wheel", "Scroll the chat"),
        ("Ctrl+C", "Copy the selection, else interrupt; twice quits"),
    ),
    "In an approval": (
        ("y", "Approve once"),
        ("g", "Approve this group of tools for the task"),
        ("a", "Approve this command for the task"),
        ("n, Escape", "Reject"),
        ("m", "Add a note for the model, then answer"),
        ("v", "Switch between side by side and unified"),
        ("j, k", "Next and previous hunk"),
    ),
}


class Reader(KeyboardScreen):
    def __init__(self, title: str, blocks: Callable[[], Sequence[Block]], start: int = 0) -> None:
        super().__init__()
        self.pager = Pager()
        self.pager.viewport.put(0, LazySection(blocks))
        self.pager.viewport.top = Position(0, start)
        self._heading = Text.assemble((" BOB ", theme.badge), "  ", (title, theme.strong))
        self._hints = Bar()

    def compose(self) -> ComposeResult:
        heading = Bar("reader-title")
        heading.show(partial(spread, self._heading, Text()))
        yield from (heading, self.pager, self._hints)

    def on_mount(self) -> None:
        self.on_pager_scrolled()

    def on_pager_scrolled(self) -> None:
        more = Text("↓ more below" if self.pager.frame.more_below else "", theme.warning)
        self._hints.show(partial(spread, key_hints(("Esc", "close"), ("↑ ↓", "scroll")), more))

    async def take_input(self, event: Input) -> None:
        key = key_of(event)
        if key == "ctrl+c" and (selected := self.get_selected_text()):
            self.app.copy_to_clipboard(selected)
        elif key in ("escape", "f1", "ctrl+c"):
            await self.app.pop_screen()
        else:
            self.pager.scroll_by_key(key)


def help_screen() -> Reader:
    return Reader("Help", lambda: [Block(_draw_help)])


def file_screen(opened: FileOpened) -> Reader:
    blocks = partial(file_blocks, opened.path, opened.text, opened.line)
    title = f"{one_line(opened.path)}:{opened.line}"
    return Reader(title, blocks, start=max(opened.line - 1 - _LINES_ABOVE, 0))


def _draw_help(width: int) -> list[Text]:
    lines = [Text("Commands", theme.strong)]
    lines += hang((describe(action, min(width, 80) - 2) for action in ACTIONS), Text("  "))
    for heading, keys in _KEYS.items():
        lines += [Text(), Text(heading, theme.strong)]
        for key, meaning in keys:
            lines += hang(wrap(Text(meaning), width - 26), Text(f"  {key:24}", theme.accent))
    return lines
