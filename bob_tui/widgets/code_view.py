"""The file of a finding, round its line."""

from functools import partial

from rich.text import Text

from bob_tui.core.reviews import FindingCode
from bob_tui.core.sanitise import one_line
from bob_tui.widgets import theme
from bob_tui.widgets.pager import LazySection, Pager
from bob_tui.widgets.render.layout import Block, wrap
from bob_tui.widgets.render.source import file_blocks
from bob_tui.widgets.viewport import Position


class CodeView(Pager):
    def __init__(self) -> None:
        super().__init__()
        self._path, self._code = "", FindingCode("", None)

    def show(self, path: str, code: FindingCode) -> None:
        if (path, code) == (self._path, self._code):
            return
        self._path, self._code = path, code
        section = LazySection(partial(file_blocks, path, code.text, code.line or 0))
        if not code.text:
            words = Text(one_line(code.problem or "The file is empty."), theme.muted)
            section = LazySection(lambda: [Block(partial(wrap, words))])
        self.change(partial(self.viewport.put, 0, section))
        self._find_line()

    def on_resize(self) -> None:
        self._find_line()

    def _find_line(self) -> None:
        viewport, start = self.viewport, Position(0, (self._code.line or 1) - 1)
        self.change(lambda: viewport.show_near_top(start, viewport.height // 3))
