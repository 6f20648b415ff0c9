"""The column beside the conversation, whose panes share its height."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from bob_tui.widgets import theme
from bob_tui.widgets.bars import Bar
from bob_tui.widgets.panes import Pane
from bob_tui.widgets.render.layout import to_strip
from bob_tui.widgets.ticker import Ticker

PANE_COLUMNS = 100
_LEAST_SPACED_PANE = 4


class SideColumn(Widget):
    """A change or a tick repaints the lines that differ, and never lays out."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._panes: Sequence[Pane] = ()
        self._lines: list[tuple[str, Strip]] = []
        self._drawn_for = Size()
        self._clock = Ticker(self, self._redraw)

    def show(self, panes: Sequence[Pane]) -> None:
        """With none, the column goes away."""
        self._panes, self.display = panes, bool(panes)
        self._clock.run(any(pane.has_clock for pane in panes))
        self._redraw()

    def on_click(self, event: events.Click) -> None:
        if self._lines:
            action, _ = self._lines[min(event.y, len(self._lines) - 1)]
            self.post_message(Bar.Clicked(action))

    def render_line(self, y: int) -> Strip:
        if self._drawn_for != self.size:
            self._draw()
        return (
            self._lines[y][1] if y < len(self._lines) else Strip.blank(self.size.width, theme.base)
        )

    def _redraw(self) -> None:
        before = self._lines
        self._draw()
        for y in range(max(len(before), len(self._lines))):
            if before[y : y + 1] != self._lines[y : y + 1]:
                self.refresh(Region(0, y, self.size.width, 1))

    def _draw(self) -> None:
        width, height = self._drawn_for = self.size
        panes = self._panes
        gap = [Text()] * (height >= _LEAST_SPACED_PANE * len(panes))
        shares = share_out(panes, height - len(panes) * (len(gap) + 1))
        self._lines = [
            (pane.action, to_strip(line, width))
            for pane, share in zip(panes, shares, strict=True)
            for line in (*gap, pane.title(width), *pane.lines(share, width))
        ]


def share_out(panes: Sequence[Pane], rows: int) -> list[int]:
    """Deal the rows out in turn: first for what is urgent, then for the rest."""
    claims = sorted(
        (nth >= urgent, nth, at)
        for at, pane in enumerate(panes)
        for urgent in [pane.urgent_rows]
        for nth in range(min(len(pane.rows), rows))
    )
    dealt = [at for *_, at in claims[:rows]]
    return [dealt.count(at) for at in range(len(panes))]
