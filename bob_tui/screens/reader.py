"""Screens that show one document: a file, verdicts, or a terminal's output."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult

from bob_tui.core.errors import BobError
from bob_tui.core.events import FileOpened
from bob_tui.core.sanitise import one_line
from bob_tui.core.state import Verdict
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.outside import edit_file
from bob_tui.widgets import theme
from bob_tui.widgets.bars import Bar, key_hints, screen_title
from bob_tui.widgets.editor import Input, is_text, key_of
from bob_tui.widgets.grace import Grace
from bob_tui.widgets.pager import LazySection, Pager
from bob_tui.widgets.render.entries import output_blocks
from bob_tui.widgets.render.layout import BLANK, Block, spread
from bob_tui.widgets.render.source import file_blocks
from bob_tui.widgets.render.verdicts import reason_blocks
from bob_tui.widgets.viewport import Position

_LINES_ABOVE = 5
_REFRESH_SECONDS = 0.5


class Reader(KeyboardScreen):
    def __init__(
        self,
        title: str,
        blocks: Callable[[], Sequence[Block]],
        start: int = 0,
        closing_action: str = "",
    ) -> None:
        super().__init__()
        self.closing_action = closing_action
        self.pager = Pager()
        self.pager.viewport.put(0, LazySection(blocks))
        self.pager.viewport.top = Position(0, start)
        self._title = Text(title, theme.strong)
        self._heading, self._hints = Bar("reader-title"), Bar()
        self.show_waiting(False)

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.pager, self._hints)

    def show_waiting(self, is_waiting: bool) -> None:
        self._heading.show(partial(screen_title, self._title, is_waiting))

    def on_mount(self) -> None:
        self.on_pager_scrolled()

    def on_pager_scrolled(self) -> None:
        more = Text("↓ more below" if self.pager.frame.more_below else "", theme.warning)
        self._hints.show(partial(spread, self.hints(), more))

    def hints(self) -> Text:
        return key_hints(("Esc", "close"), ("↑ ↓", "scroll"))

    async def take_input(self, event: Input) -> None:
        key = key_of(event)
        if key == "ctrl+c" and self.get_selected_text():
            await self.copy_selection()
        elif self.is_closed_by(key):
            await self.app.pop_screen()
        else:
            self.pager.scroll_by_key("pagedown" if key == "space" else key)


class FileViewer(Reader):
    """It can open by itself, so the key for the editor counts only after a moment."""

    def __init__(self, opened: FileOpened, workspace: str | None) -> None:
        """Without a workspace the text is a commit's, and there is no file to edit."""
        blocks = partial(file_blocks, opened.path, opened.text, opened.line)
        title = one_line(opened.path) + f":{opened.line}" * bool(opened.line)
        super().__init__(title, blocks, start=max(opened.line - 1 - _LINES_ABOVE, 0))
        self.grace = Grace(self, self.on_pager_scrolled)
        self._file = None if workspace is None else Path(workspace).expanduser() / opened.path
        self._line = max(opened.line, 1)
        self._problem = ""

    def on_mount(self) -> None:
        self.grace.start()

    def hints(self) -> Text:
        if self._problem:
            return Text(f"✗ {one_line(self._problem)}", theme.bad)
        edit = key_hints(("e", "open in your editor"), enabled=self.grace.is_over)
        return Text.assemble(super().hints(), "   ", edit if self._file else "")

    async def take_input(self, event: Input) -> None:
        self._problem = ""
        if key_of(event) == "e" and self._file and self.grace.is_over:
            try:
                await edit_file(self.app, self._file, self._line)
                await self.app.pop_screen()  # what it shows may be out of date
            except BobError as error:
                self._problem = str(error)
                self.on_pager_scrolled()
        elif is_text(event):
            self.grace.start()
        else:
            await super().take_input(event)


class OutputViewer(Reader):
    """Follows output while it is scrolled to the end."""

    def __init__(
        self, name: str, fetch: Callable[[], Awaitable[str]], of: str = "Terminal"
    ) -> None:
        super().__init__(f"{of} {one_line(name)}", list)
        self._fetch = fetch
        self._output: str | None = None

    async def on_screen_resume(self) -> None:
        await self._update()
        self.set_interval(_REFRESH_SECONDS, self._update)

    async def _update(self) -> None:
        with suppress(BobError):  # the model has closed it
            output = await self._fetch() or "No output yet."
            if output != self._output and not self.pager.frame.more_below:
                self._output, viewport = output, self.pager.viewport
                section = LazySection(lambda: list(output_blocks(output)))
                self.pager.change(partial(viewport.put, 0, section))
                self.pager.change(viewport.scroll_to_end)


def verdicts_screen(verdicts: Sequence[Verdict]) -> Reader:
    def blocks() -> list[Block]:
        ordered = sorted(verdicts, key=lambda verdict: verdict.state == "approved")
        return [block for verdict in ordered for block in (*reason_blocks([verdict]), BLANK)]

    return Reader("What the reviewers said", blocks)
