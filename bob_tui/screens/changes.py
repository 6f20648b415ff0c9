"""The files that BOB has changed, to accept or revert whole or by hunk."""

from collections.abc import Sequence

from rich.text import Text

from bob_tui.core import queries
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import ChangedFile, FileDiff
from bob_tui.screens.file_list import FileListScreen, Hints
from bob_tui.widgets import theme
from bob_tui.widgets.diff_view import Marks
from bob_tui.widgets.render.files import KINDS, file_line, totals


class ChangesScreen(FileListScreen):
    marks: Marks = "cursor"

    def __init__(self, client: Client, files: Sequence[ChangedFile]) -> None:
        super().__init__(client, files)
        self._warned: queries.RevertChange | None = None
        self._news = ""

    def heading(self) -> Text:
        return Text.assemble(("Changes  ", theme.strong), totals(self.files.items))

    def summary(self) -> list[Text]:
        if not self.files.items:
            return [Text(f"{self._news} No changes are left.".strip(), theme.muted)]
        news = self._news or "Accepting only takes a change off this list." * (not self.is_cramped)
        return [Text(news, theme.muted)] * bool(news)

    def describe(self, file: ChangedFile, width: int) -> Text:
        remarks = (KINDS[file.kind], self.by_command(file))
        remark = Text(", ".join(filter(None, remarks)), theme.muted)
        return file_line(
            file, Text("! edited since", theme.warning) if file.conflict else remark, width
        )

    def warning(self, file: ChangedFile) -> str:
        return self.diff.risk if self.diff else ""

    def hints(self) -> Hints:
        if not self.files.items:
            return [("Esc", "close")]
        hints = [("a", "accept"), ("r", "revert")]
        if self.view.hunks > 1:
            hints = [("a", "accept hunk"), ("r", "revert hunk"), ("A R", "whole file")]
        return [*hints, ("Ctrl+A", "accept all"), ("Esc", "close")]

    async def fetch_diff(self, path: str) -> FileDiff:
        return await self.client.query(queries.GetChange(path))

    async def act(self, key: str) -> bool:
        file, diff = self.files.chosen, self.diff
        if file is None or key not in ("a", "A", "r", "R", "ctrl+a"):
            return False
        if not self.grace.is_over:
            return True
        hunk = self.view.hunk if key in "ar" and self.view.hunks > 1 else None
        what = file.path if hunk is None else f"a hunk of {file.path}"
        try:
            if key == "ctrl+a":
                await self.client.query(queries.AcceptAllChanges())
                self._news = "Accepted all."
            elif key in "aA":
                await self.client.query(
                    queries.AcceptChange(file.path, hunk, diff.stamp if diff else "")
                )
                self._news = f"Accepted {what}."
            elif diff:
                await self._revert(diff, queries.RevertChange(file.path, hunk, diff.stamp))
                self._news = f"Reverted {what}; /redo restores it."
        finally:
            await self._reload(file)
        return True

    async def _revert(self, diff: FileDiff, revert: queries.RevertChange) -> None:
        self.grace.start()  # a doubled key must not revert what moves up next
        if diff.risk and revert != self._warned:
            self._warned = revert
            raise BobError(f"{diff.risk} Press again to revert.")
        await self.client.query(revert)

    async def _reload(self, was_chosen: ChangedFile) -> None:
        files = await self.client.query(queries.ListChanges())
        index = min(sum(file.path < was_chosen.path for file in files), max(len(files) - 1, 0))
        self.files.offer(files, index)
        is_same = bool(files) and files[index].path == was_chosen.path
        await self.load_diff(self.view.hunk if is_same else 0)
