"""The draft's editor. A large paste is one label in it, which acts as a single character."""

import re
from collections.abc import Iterator

from rich.text import Text
from textual.widgets.text_area import Edit, EditResult, Location, Selection

from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.wording import count
from bob_tui.widgets import theme
from bob_tui.widgets.editor import Editor, Input, unix_lines

PASTE_LINES, PASTE_CHARS = 10, 1000
EDITABLE_LINES, EDITABLE_CHARS = 300, 20_000
"""Any longer text is folded too, as typing in it would be slow."""

_LABEL = re.compile(r"\[Paste \d+: [\d,]+ \w+\]")


class DraftEditor(Editor):
    def __init__(self, placeholder: str) -> None:
        self._pastes: dict[str, str] = {}
        super().__init__(placeholder)

    @property
    def unfolded(self) -> str:
        return self.unfold(self.text)

    def unfold(self, text: str) -> str:
        return _LABEL.sub(lambda label: self._pastes.get(label[0], label[0]), text)

    def put(self, text: str) -> None:
        """In place of all that is there."""
        text = self._folded(unix_lines(text), EDITABLE_LINES, EDITABLE_CHARS)
        self.replace(text, (0, 0), self.document.end, maintain_selection_offset=False)

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        for start, end in self._labels(line_index):
            line.stylize(theme.accent, start, end)
        return line

    async def take_input(self, event: Input) -> bool:
        before = self.cursor_location
        if is_taken := await super().take_input(event):
            anchor, cursor = self.selection
            if (edge := self._outside(cursor, forwards=cursor > before)) != cursor:
                self.selection = Selection(edge if anchor == cursor else anchor, edge)
        return is_taken

    def edit(self, edit: Edit) -> EditResult:
        """Half a label would stand for nothing, and the paste would be lost unnoticed."""
        start, end = edit.top, edit.bottom
        edit.from_location = self._outside(start, forwards=start == end)
        edit.to_location = self._outside(end, forwards=True)
        return super().edit(edit)

    def _paste(self, text: str) -> None:
        if prompt_fits(self.unfolded + text):
            self._type(self._folded(unix_lines(text), PASTE_LINES, PASTE_CHARS))
        else:
            self.post_message(self.Refused(PROMPT_TOO_LARGE))

    def _folded(self, text: str, most_lines: int, most_chars: int) -> str:
        lines = text.count("\n", 0, -1) + 1
        if lines <= most_lines and len(text) <= most_chars:
            return text
        label = next((label for label, known in self._pastes.items() if known == text), "")
        size = count(lines, "line") if lines > 1 else count(len(text), "character")
        label = label or f"[Paste {len(self._pastes) + 1}: {size}]"
        self._pastes[label] = text
        return label

    def _labels(self, row: int) -> Iterator[tuple[int, int]]:
        if self._pastes and row < self.document.line_count:
            found = _LABEL.finditer(self.document[row])
            yield from (label.span() for label in found if label[0] in self._pastes)

    def _outside(self, location: Location, *, forwards: bool) -> Location:
        row, column = location
        for start, end in self._labels(row):
            if start < column < end:
                return row, end if forwards else start
        return location
