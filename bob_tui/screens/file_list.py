"""A list of files above the diff of the chosen one: what Changes and the previews share."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import ChangedFile, FileDiff
from bob_tui.core.sanitise import one_line
from bob_tui.screens.base import KeyboardScreen
from bob_tui.widgets import theme
from bob_tui.widgets.bars import (
    CRAMPED_COLUMNS,
    CRAMPED_ROWS,
    Bar,
    hint_gap,
    key_hints,
    screen_title,
)
from bob_tui.widgets.choice_list import ChoiceList
from bob_tui.widgets.diff_view import DiffView, Marks
from bob_tui.widgets.editor import Input, is_text, key_of
from bob_tui.widgets.grace import Grace
from bob_tui.widgets.render.layout import shorten, spread

WIDEST_ROW = 110

Hints = Sequence[tuple[str, str]]


class FileListScreen(KeyboardScreen):
    marks: Marks = "none"
    closing_action = "changes"

    def __init__(
        self, client: Client, files: Sequence[ChangedFile], view: type[DiffView] = DiffView
    ) -> None:
        super().__init__()
        self.client = client
        self.files = ChoiceList[ChangedFile](
            lambda file, width: self.describe(file, min(width, WIDEST_ROW))
        )
        self.files.offer(files)
        self.view = view(self.show_keys)
        self.diff: FileDiff | None = None
        self.grace = Grace(self, self.show_keys)
        """It follows the opening and stray letters, so that typing changes no file."""
        self._problem = ""
        self._loaded: ChangedFile | None = None
        self._is_waiting = False
        self._heading, self._summary, self._remark = Bar(), Static(), Static()
        self._upper_keys, self._lower_keys = Bar(), Bar()

    def heading(self) -> Text:
        raise NotImplementedError

    def summary(self) -> list[Text]:
        return []

    def describe(self, file: ChangedFile, width: int) -> Text:
        raise NotImplementedError

    def warning(self, file: ChangedFile) -> str:
        raise NotImplementedError

    def hints(self) -> Hints:
        raise NotImplementedError

    def is_armed(self) -> bool:
        return self.grace.is_over

    async def fetch_diff(self, path: str) -> FileDiff:
        raise NotImplementedError

    async def act(self, key: str) -> bool:
        """Return whether the key is one of this screen's."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._summary, self.files, self.view)
        yield from (self._remark, self._upper_keys, self._lower_keys)

    async def on_mount(self) -> None:
        self.grace.start()
        await self.load_diff()

    def show_waiting(self, is_waiting: bool) -> None:
        self._is_waiting = is_waiting
        self._heading.show(partial(screen_title, self.heading(), is_waiting))

    @property
    def is_cramped(self) -> bool:
        return self.app.size.width < CRAMPED_COLUMNS or self.app.size.height < CRAMPED_ROWS

    def by_command(self, file: ChangedFile) -> str:
        return ("command" if self.is_cramped else "changed while a command ran") * file.by_command

    def on_resize(self) -> None:
        self.files.styles.max_height = max(self.size.height // (5 if self.is_cramped else 3), 1)
        self.redraw()

    async def on_choice_list_moved(self) -> None:
        if self.files.chosen != self._loaded:
            await self.load_diff()

    async def take_input(self, event: Input) -> None:
        key, self._problem = key_of(event), ""
        if self.is_closed_by(key):
            await self.app.pop_screen()
            return
        try:
            if self.files.move_by_key(key):
                await self.load_diff()
            elif key in ("left", "right"):
                self.files.move_by(self.files.size.height * (1 if key == "right" else -1))
                await self.load_diff()
            elif not (self.view.take_key(key) or await self.act(key)) and is_text(event):
                self.grace.start()
        except BobError as error:
            self._problem = str(error)
        if self.is_current:
            self.redraw()

    async def load_diff(self, hunk: int = 0) -> None:
        file = self._loaded = self.files.chosen
        self.diff = None
        try:
            self.diff = await self.fetch_diff(file.path) if file else None
        except BobError as error:
            self._problem = str(error)
        marks = self.marks if self.diff and self.diff.has_hunks else "none"
        self.view.show_change(self.diff.change if self.diff else None, marks, hunk)
        self.redraw()

    def redraw(self) -> None:
        self.show_waiting(self._is_waiting)
        summary = [*self.summary(), *[Text()] * (not self.is_cramped)]
        self._summary.update(Text("\n").join(summary))
        self._summary.display = bool(summary)
        warning = self.warning(self.files.chosen) if self.files.chosen else ""
        sign, style = ("✗", theme.bad) if self._problem else ("!", theme.warning)
        self._remark.update(Text(f"{sign} {one_line(self._problem or warning)}", style))
        is_low = self.app.size.height < CRAMPED_ROWS
        self._remark.styles.max_height = 1 if is_low and not self._problem else "30%"
        self._remark.display = bool(self._problem or warning)
        self.files.refresh()
        self.show_keys()

    def show_keys(self) -> None:
        view = self.view
        total = len(self.files.items)
        moves = [("↑ ↓", "file")] * (total > 1)
        if total > self.files.size.height > 0:
            moves = [("↑ ↓ ← →", f"file {self.files.index + 1:,} of {total:,}")]
        moves += [("j k", "hunk")] * (view.hunks > 1)
        if view.frame.more_above or view.frame.more_below:
            moves.append(("PgDn", "scroll"))
        if self.diff:
            moves.append(("v", "unified" if view.side_by_side else "side by side"))
        more = Text("↓ more below" * view.frame.more_below, theme.warning)
        columns, hints = self.app.size.width, list(self.hints())
        keys = partial(key_hints, enabled=self.is_armed(), gap=hint_gap(columns))
        # The keys that decide come first: what does not fit their line takes that of the moves.
        fitting = max(
            sum(keys(*hints[: n + 1]).cell_len <= columns - 2 for n in range(len(hints))), 1
        )
        if hints[fitting:]:
            self._upper_keys.show(partial(shorten, keys(*hints[:fitting])))
            self._lower_keys.show(partial(shorten, keys(*hints[fitting:][::-1])))
        else:
            self._upper_keys.show(partial(spread, key_hints(*moves), more))
            self._lower_keys.show(partial(shorten, keys(*hints)))
