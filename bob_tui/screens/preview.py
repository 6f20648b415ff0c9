"""Shows what an undo, a rewind or a redo would do, and does it on Enter."""

from collections.abc import Callable

from rich.text import Text

from bob_tui.core import queries
from bob_tui.core.bus import Client
from bob_tui.core.overviews import GAPS_IN_PREVIEW, ONLY_COPY, ChangedFile, FileDiff, Preview, Scope
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import count
from bob_tui.screens.file_list import FileListScreen, Hints
from bob_tui.widgets import theme
from bob_tui.widgets.render.files import file_line

_SCOPES: dict[Scope, str] = {
    "both": "files and conversation",
    "files": "files only",
    "conversation": "conversation only",
}
_DEEDS = {"create": "restore", "delete": "delete", "edit": ""}


class PreviewScreen(FileListScreen):
    def __init__(self, client: Client, preview: Preview, on_done: Callable[[str], None]) -> None:
        super().__init__(client, preview.files)
        self._preview = preview
        self._on_done = on_done
        self._unticked = {file.path for file in preview.files if file.moved_in}
        self._has_choice = bool(preview.files and preview.prompts) and not preview.is_redo
        self._scope: Scope = "both"
        self._is_working = False
        self._point_at_conflict()

    def heading(self) -> Text:
        verb = "Redo" if self._preview.is_redo else "Take back"
        return Text(f"{verb} {one_line(self._preview.subject)}", theme.strong)

    def summary(self) -> list[Text]:
        preview, lines = self._preview, []
        if self.is_cramped:
            return self._brief_summary()
        if self._has_choice:
            choices = (
                Text(f"● {label}", theme.accent)
                if scope == self._scope
                else Text(f"○ {label}", theme.faint)
                for scope, label in _SCOPES.items()
            )
            lines.append(Text("   ").join(choices))
        ticked = sum(map(self._is_ticked, preview.files))
        effect = (
            f"{count(ticked, 'file')} will change as shown" if ticked else "No file will change"
        )
        if preview.prompts and self._scope != "files":
            move = "return to" if preview.is_redo else "leave"
            effect += f"; {count(preview.prompts, 'prompt')} will {move} the conversation"
        if conflicts := len(self._conflicts()):
            effect = (
                f"✗ {count(conflicts, 'conflict')}. Nothing happens until you untick those files"
            )
        lines.append(Text(f"{effect}.", theme.bad if conflicts else theme.muted))
        gaps = list(preview.gaps)
        if len(gaps) > GAPS_IN_PREVIEW:
            shown = GAPS_IN_PREVIEW - 1
            gaps[shown:] = [f"{len(gaps) - shown} more things, which the chat will list."]
        return lines + [Text(f"! Not covered: {one_line(gap)}", theme.warning) for gap in gaps]

    def _brief_summary(self) -> list[Text]:
        preview, conflicts = self._preview, len(self._conflicts())
        parts = [count(sum(map(self._is_ticked, preview.files)), "file")]
        parts += [count(preview.prompts, "prompt")] * (
            preview.prompts > 0 and self._scope != "files"
        )
        line = Text(", ".join(parts), theme.muted)
        if conflicts:
            line = Text(f"✗ {count(conflicts, 'conflict')}", theme.bad)
        gaps = f"  ! {len(preview.gaps):,} not covered" * bool(preview.gaps)
        return [Text.assemble(line, (gaps, theme.warning))]

    def describe(self, file: ChangedFile, width: int) -> Text:
        remarks = (_DEEDS[file.kind], self.by_command(file))
        remark = Text(", ".join(filter(None, remarks)), theme.muted)
        line = file_line(
            file, Text("✗ conflict", theme.bad) if file.conflict else remark, width - 4
        )
        if self._is_ticked(file):
            return Text.assemble(("[x] ", theme.good), line)
        return Text(f"[ ] {line.plain}", theme.faint)

    def warning(self, file: ChangedFile) -> str:
        if file.conflict and self._is_ticked(file):
            return f"{file.conflict} The diff shows the cost."
        return ONLY_COPY * file.moved_in

    def hints(self) -> Hints:
        if self._is_working:
            return [("●", "Writing the files")]
        hints = [("Enter", "redo" if self._preview.is_redo else "take back")]
        hints += [("Space", "tick")] * bool(self._preview.files)
        hints += (
            [("x", "untick" if self.is_cramped else "untick conflicts")]
            if self._conflicts()
            else [("Ctrl+A", "all")] * (len(self._preview.files) > 1)
        )
        return [*hints, *[("Tab", "scope")] * self._has_choice, ("Esc", "cancel")]

    async def fetch_diff(self, path: str) -> FileDiff:
        return await self.client.query(queries.GetPreviewDiff(self._preview.id, path))

    async def act(self, key: str) -> bool:
        if key == "space" and (file := self.files.chosen):
            self._unticked ^= {file.path}
        elif key == "tab" and self._has_choice:
            scopes = list(_SCOPES)
            self._scope = scopes[(scopes.index(self._scope) + 1) % len(scopes)]
        elif key == "x":
            self._unticked.update(file.path for file in self._conflicts())
        elif key == "ctrl+a":
            self._unticked = set() if self._unticked else {file.path for file in self.files.items}
        elif key == "enter" and self.grace.is_over:
            await self._apply()
        else:
            return False
        return True

    def _conflicts(self) -> list[ChangedFile]:
        return [file for file in self._preview.files if file.conflict and self._is_ticked(file)]

    def _point_at_conflict(self) -> bool:
        if conflicts := self._conflicts():
            self.files.offer(self._preview.files, self._preview.files.index(conflicts[0]))
        return bool(conflicts)

    async def _apply(self) -> None:
        preview = self._preview
        if self._point_at_conflict():
            await self.load_diff()
        request = queries.ApplyPreview(preview.id, self._scope, tuple(self._unticked))
        self._is_working = True
        self.redraw()
        try:
            prompt = await self.client.query(request)
        finally:
            self._is_working = False
        await self.app.pop_screen()
        self._on_done(prompt)

    def _is_ticked(self, file: ChangedFile) -> bool:
        return self._scope != "conversation" and file.path not in self._unticked
