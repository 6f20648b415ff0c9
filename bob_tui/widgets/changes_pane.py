"""The side pane that lists the files that BOB has changed."""

from collections.abc import Sequence

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from bob_tui.core.overviews import ChangedFile
from bob_tui.widgets import theme
from bob_tui.widgets.bars import Bar
from bob_tui.widgets.render.files import file_line, totals
from bob_tui.widgets.render.layout import to_strip

PANE_COLUMNS = 100
_SIGNS = {
    "create": Text("new", theme.faint),
    "delete": Text("deleted", theme.faint),
    "edit": Text(),
}


class ChangesPane(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.files: Sequence[ChangedFile] = ()

    def show(self, files: Sequence[ChangedFile]) -> None:
        self.files = files
        self.refresh()

    def on_click(self) -> None:
        self.post_message(Bar.Clicked("changes"))

    def render_line(self, y: int) -> Strip:
        (width, height), files, line = self.size, self.files, Text()
        index = y - 2
        if y == 1:
            line = Text.assemble(("Changes  ", theme.strong), totals(files))
        elif y == height - 1 and len(files) > index + 1:
            line = Text(f"and {len(files) - index:,} more", theme.faint)
        elif 0 <= index < len(files):
            line = file_line(files[index], _SIGNS[files[index].kind], width)
        return to_strip(line, width)
