"""The body of an approval: a diff or a command, as tall as it needs and as the screen allows."""

from collections.abc import Callable
from functools import partial

from bob_tui.core.state import Approval, FileChange
from bob_tui.widgets.pager import LazySection, Pager
from bob_tui.widgets.render.diff import DiffDrawing
from bob_tui.widgets.render.source import command_blocks
from bob_tui.widgets.viewport import Position

SIDE_BY_SIDE_COLUMNS = 100


class DiffView(Pager):
    def __init__(self, approval: Approval, room: Callable[[], int], shown: Callable[[], None]):
        super().__init__()
        self._change = approval.change
        self._drawing = DiffDrawing(approval.change) if approval.change else None
        self._room = room
        self._shown = shown
        self._chosen_layout: bool | None = None
        self._drawn_layout: bool | None = None
        if approval.command:
            self.viewport.put(0, LazySection(partial(command_blocks, approval.command)))

    @property
    def side_by_side(self) -> bool:
        if self._chosen_layout is not None:
            return self._chosen_layout
        # A new or deleted file has only one side.
        two_sided = self._change is not None and self._change.kind == "edit"
        return two_sided and self.app.size.width >= SIDE_BY_SIDE_COLUMNS

    @property
    def hunk_at_top(self) -> int:
        return self.frame.rows[0].position.section if self.frame.rows else 0

    def switch_layout(self) -> None:
        self._chosen_layout = not self.side_by_side
        self.on_resize()

    def move_to_hunk(self, step: int) -> None:
        def move() -> None:
            top = self.viewport.top or Position(0)
            inside_hunk = step < 0 and top > Position(top.section)
            self.viewport.top = Position(top.section + (0 if inside_hunk else step))

        self.change(move)

    def on_resize(self) -> None:
        if self._change and self._drawing and self._drawn_layout != self.side_by_side:
            self._drawn_layout = self.side_by_side
            self.change(partial(self._lay_out, self._change, self._drawing, self.side_by_side))

    def window_height(self) -> int:
        return self._room()

    def frame_shown(self) -> None:
        self.styles.height = max(len(self.frame.rows), 1)
        self._shown()

    def _lay_out(self, change: FileChange, drawing: DiffDrawing, side_by_side: bool) -> None:
        for key, hunk in enumerate(change.hunks):
            blocks = partial(drawing.blocks, hunk, side_by_side=side_by_side)
            self.viewport.put(key, LazySection(blocks))
        self.viewport.top = Position(self.viewport.top.section if self.viewport.top else 0)
