"""Screens that show one document: the help, a file, verdicts, or a terminal's output."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult

from bob_tui.actions import ACTIONS
from bob_tui.core.errors import BobError
from bob_tui.core.events import FileOpened
from bob_tui.core.sanitise import one_line
from bob_tui.core.state import Verdict
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.outside import edit_file
from bob_tui.widgets import theme
from bob_tui.widgets.action_list import describe
from bob_tui.widgets.bars import Bar, key_hints, screen_title
from bob_tui.widgets.editor import Input, is_text, key_of
from bob_tui.widgets.grace import Grace
from bob_tui.widgets.pager import LazySection, Pager
from bob_tui.widgets.render.entries import output_blocks
from bob_tui.widgets.render.layout import BLANK, Block, hang, spread, wrap
from bob_tui.widgets.render.source import file_blocks
from bob_tui.widgets.render.verdicts import reason_blocks
from bob_tui.widgets.viewport import Position

_LINES_ABOVE = 5
_REFRESH_SECONDS = 0.5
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
        ("r", "Save a rule that allows such commands in this project"),
        ("t", "Run the command in your terminal, to type a password"),
        ("n, Escape", "Reject"),
        ("m", "Add a note for the model, then answer"),
        ("v", "Switch between side by side and unified"),
        ("j, k", "Next and previous hunk"),
        ("Space", "Leave the hunk out, or take it again"),
        ("e", "Edit the proposal in your editor"),
        ("w", "Read the reviewers' reasons and suggestions"),
    ),
    "When reviewers object": (
        ("y", "Apply anyway, or keep what a command changed"),
        ("m", "Send the proposal back with a note"),
        ("n", "Drop the proposal"),
        ("u", "Revert what a command changed"),
    ),
    "Among the findings": (
        ("Enter", "Open the code; e then opens your editor"),
        ("f", "Have BOB fix it"),
        ("d", "Dismiss it, with a reason if you like"),
        ("m", "Mark it as fixed, or reopen it"),
        ("a", "Review its file again"),
        ("r, s, t", "Filter by reviewer, severity and status"),
        ("b", "Next branch"),
        ("v", "Read a reviewed branch's diff; n and p jump between findings"),
    ),
    "Among the sub-agents": (
        ("Enter", "Open its transcript; Ctrl+O opens tool output there"),
        ("x", "Cancel it, with those that it started"),
    ),
}


class Reader(KeyboardScreen):
    closing_key = "f1"

    def __init__(self, title: str, blocks: Callable[[], Sequence[Block]], start: int = 0) -> None:
        super().__init__()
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
        if key == "ctrl+c" and (selected := self.get_selected_text()):
            self.app.copy_to_clipboard(selected)
        elif key in ("escape", "ctrl+c", self.closing_key):
            await self.app.pop_screen()
        else:
            self.pager.scroll_by_key(key)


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
    """Follows a terminal's output while it is scrolled to the end."""

    def __init__(self, name: str, fetch: Callable[[], Awaitable[str]]) -> None:
        super().__init__(f"Terminal {one_line(name)}", list)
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


def help_screen() -> Reader:
    return Reader("Help", lambda: [Block(_draw_help)])


def _draw_help(width: int) -> list[Text]:
    lines = [Text("Commands", theme.strong)]
    lines += hang((describe(action, min(width, 80) - 2) for action in ACTIONS), Text("  "))
    for heading, keys in _KEYS.items():
        lines += [Text(), Text(heading, theme.strong)]
        for key, meaning in keys:
            lines += hang(wrap(Text(meaning), width - 26), Text(f"  {key:24}", theme.accent))
    return lines
