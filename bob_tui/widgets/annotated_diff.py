"""A diff with each finding drawn under its line."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from bob_tui.core.lines import split_lines
from bob_tui.core.reviews import Finding
from bob_tui.core.state import FileChange, Hunk, Span
from bob_tui.widgets import theme
from bob_tui.widgets.diff_view import DiffView, Marks
from bob_tui.widgets.render.findings import full_blocks
from bob_tui.widgets.render.layout import Block
from bob_tui.widgets.viewport import Position

_CONTEXT_LINES = 2
_ROWS_ABOVE = 4


class AnnotatedDiff(DiffView):
    """Set `findings` before the change is shown."""

    def __init__(self, shown: Callable[[], None]) -> None:
        super().__init__(shown)
        self.findings: Sequence[Finding] = ()
        self.current: int | None = None
        """The finding that was last jumped to."""
        self._lines: list[int] = []
        self._hunks: Sequence[Hunk] = ()
        self._starts: list[Block] = []
        self._place: Position | None = None

    def show_change(
        self, change: FileChange | None, marks: Marks, hunk: int = 0, left_out: Collection[int] = ()
    ) -> None:
        length = len(split_lines(change.after)) if change else 0

        def line_of(finding: Finding) -> int:
            return finding.line if finding.line and finding.line <= length else 0

        self.findings = sorted(self.findings, key=line_of) if change else ()
        self._lines, self.current = list(map(line_of, self.findings)), None
        if change:
            self._hunks = with_lines(change.hunks, self._lines, length)
            change = replace(change, hunks=self._hunks)
        self._annotate()
        super().show_change(change, marks, hunk, left_out)

    def jump_to(self, index: int) -> None:
        before, self.current = self.current, index
        self.hunk = hunk = self._hunk_of(index)
        self._annotate()
        self._redraw({hunk, hunk if before is None else self._hunk_of(before)})
        blocks, start = self._block_maker(), self._starts[index]
        rows = min(_ROWS_ABOVE, self.size.height // 3)

        def show() -> None:
            self._place = Position(hunk, blocks(hunk).index(start))
            self.viewport.show_near_top(self._place, rows)

        self.change(show)

    def kept_row(self) -> Position | None:
        return super().kept_row() if self.current is None else self._place

    def _lay_out(self) -> None:
        super()._lay_out()
        if self.current is not None and self._hunk_of(self.current) == self.hunk:
            self.jump_to(self.current)

    def _hunk_of(self, index: int) -> int:
        line = self._lines[index]
        ends = (hunk.spans[-1].new_end if hunk.spans else 0 for hunk in self._hunks)
        return next(at for at, end in enumerate(ends) if line <= end)

    def _annotate(self) -> None:
        notes: dict[int, list[Block]] = defaultdict(list)
        self._starts = []
        for index, finding in enumerate(self.findings):
            blocks = full_blocks(
                finding, theme.cursor_row if index == self.current else theme.panel
            )
            notes[self._lines[index]] += blocks
            self._starts.append(blocks[0])
        self.notes = dict(notes)


def with_lines(hunks: Sequence[Hunk], lines: Sequence[int], length: int) -> tuple[Hunk, ...]:
    """Add hunks of context for those of the sorted lines that no hunk shows."""
    widened: list[Hunk] = []
    old_end = new_end = 0
    for hunk in (*hunks, None):
        gap = range(new_end, hunk.spans[0].new_start if hunk else length)
        shift = old_end - new_end
        for start, end in _surroundings([line - 1 for line in lines if line - 1 in gap], gap):
            widened.append(Hunk((Span(False, start + shift, end + shift, start, end),)))
        if hunk:
            widened.append(hunk)
            old_end, new_end = hunk.spans[-1].old_end, hunk.spans[-1].new_end
    # Findings without a line go above the first hunk, so there must be one.
    return tuple(widened or [Hunk(())] * bool(lines))


def _surroundings(indexes: Sequence[int], gap: range) -> list[tuple[int, int]]:
    stretches: list[tuple[int, int]] = []
    for index in indexes:
        start = max(index - _CONTEXT_LINES, gap.start)
        if stretches and start <= stretches[-1][1]:
            start, _ = stretches.pop()
        stretches.append((start, min(index + 1 + _CONTEXT_LINES, gap.stop)))
    return stretches
