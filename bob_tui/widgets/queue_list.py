"""The queued messages above the draft, the first to go at the top."""

from collections.abc import Sequence

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from bob_tui.core.sanitise import one_line
from bob_tui.core.state import QueuedPrompt
from bob_tui.widgets import theme
from bob_tui.widgets.bars import hint_gap, key_hints
from bob_tui.widgets.render.layout import spread, to_strip

MOST_ROWS = 4
QUEUE_KEYS = (
    ("Enter", "edit"),
    ("Tab", "send now"),
    ("Del", "remove"),
    ("Shift+K/J", "move up/down"),
    ("Esc", "back"),
)


class QueueList(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "QueueList { height: 0; padding: 0 1; }"

    def __init__(self) -> None:
        super().__init__()
        self._prompts: Sequence[QueuedPrompt] = ()
        self._chosen: int | None = None
        self._is_paused = self._is_editing = False
        self._top = 0

    def show(
        self,
        prompts: Sequence[QueuedPrompt],
        chosen: int | None,
        *,
        is_paused: bool,
        is_editing: bool,
    ) -> None:
        """`chosen` is a row. Without one, the newest are in view."""
        state = prompts, chosen, is_paused, is_editing
        if state == (self._prompts, self._chosen, self._is_paused, self._is_editing):
            return
        self._prompts, self._chosen, self._is_paused, self._is_editing = state
        last_top = max(len(prompts) - MOST_ROWS, 0)
        if chosen is None:
            self._top = last_top
        else:
            self._top = min(max(self._top, chosen + 1 - MOST_ROWS), chosen, last_top)
        self.styles.height = self._rows + self._has_focus
        self.refresh()

    @property
    def _rows(self) -> int:
        return min(len(self._prompts), MOST_ROWS)

    @property
    def _has_focus(self) -> bool:
        return self._chosen is not None and not self._is_editing

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if y >= self._rows:
            return to_strip(key_hints(*QUEUE_KEYS, gap=hint_gap(width)), width)
        prompt, is_chosen = self._prompts[self._top + y], self._top + y == self._chosen
        marker = Text("  " if self._chosen is None else " › " if is_chosen else "   ", theme.key)
        left = Text.assemble(self._margin(y), marker, one_line(prompt.text[:width]))
        when = self._when(prompt)
        if self._chosen is None and not self._is_editing:
            when.append(" · ↑ edits" if y == self._rows - 1 else " " * 10, theme.faint)
        line = spread(left, when, width)
        style = theme.cursor_row if is_chosen and self._has_focus else ""
        return to_strip(Text.assemble(line, style=style), width)

    def _margin(self, y: int) -> Text:
        heading = f"Queued {len(self._prompts)}"
        above, below = self._top, len(self._prompts) - self._top - self._rows
        if y == 0:
            return Text(heading, theme.warning)
        if y == 1 and above:
            return Text(f"↑ {above} more".ljust(len(heading)), theme.faint)
        if y == self._rows - 1 and below:
            return Text(f"↓ {below} more".ljust(len(heading)), theme.faint)
        return Text(" " * len(heading))

    def _when(self, prompt: QueuedPrompt) -> Text:
        if prompt.is_held:
            return Text.assemble(("held for editing", theme.warning))
        if self._is_paused:
            return Text.assemble(("paused", theme.warning))
        words = "after this turn" if prompt.after_turn else "at the next step"
        return Text.assemble((words, theme.muted))
