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
from bob_tui.widgets.render.layout import fill, spread, to_strip
from bob_tui.widgets.ticker import Ticker

PANE_COLUMNS = 100
_LEAST_SPACED_PANE = 4
_ROWS_OF_CHOICE = 2


class SideColumn(Widget):
    """A change or a tick repaints the lines that differ, and never lays out."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._panes: Sequence[Pane] = ()
        self._lines: list[tuple[str, Strip]] = []
        self._drawn_for = Size()
        self._focused = self._chosen = ""
        self._top = self._page = 0
        self._clock = Ticker(self, self._redraw)

    def show(self, panes: Sequence[Pane], focused: str = "") -> None:
        """With none, the column goes away. `focused` is a pane's action."""
        if focused != self._focused:
            self._focused, self._chosen, self._top = focused, "", 0
        self._panes, self.display = panes, bool(panes)
        self._clock.run(any(pane.has_clock for pane in panes))
        self._redraw()

    @property
    def chosen(self) -> str:
        """The id of the rows under the cursor, where the pane with the focus has such."""
        ids = self._ids
        return self._chosen if self._chosen in ids else next(iter(ids), "")

    @property
    def _ids(self) -> list[str]:
        return next((pane.ids for pane in self._panes if pane.action == self._focused), [])

    def scroll_by_key(self, key: str) -> bool:
        """Return whether the key was one that scrolls, or moves the cursor."""
        page, whole = max(self._page - 1, 1), sum(pane.length for pane in self._panes)
        if ids := self._ids:
            page = max(page // _ROWS_OF_CHOICE, 1)
        steps = {"up": -1, "down": 1, "pageup": -page, "pagedown": page}
        if by := (steps | {"home": -whole, "end": whole}).get(key):
            if ids:
                self._chosen = ids[min(max(ids.index(self.chosen) + by, 0), len(ids) - 1)]
            else:
                self._top = max(self._top + by, 0)
            self._redraw()
        return bool(by)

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
        room = max(height - len(panes) * (len(gap) + 1), 0)
        focused = next((pane for pane in panes if pane.action == self._focused), None)
        if focused and room < _LEAST_SPACED_PANE:
            panes, gap, room = [focused], [], max(height - 1, 0)
        self._page = min(focused.length, room) if focused else 0
        others = [pane for pane in panes if pane is not focused]
        shares = iter(share_out(others, room - self._page))
        self._lines = []
        for pane in panes:
            if pane is focused:
                lines = self._focused_lines(pane, width)
            else:
                lines = [pane.title(width), *pane.lines(next(shares), width)]
            self._lines += [(pane.action, to_strip(line, width)) for line in (*gap, *lines)]

    def _focused_lines(self, pane: Pane, width: int) -> list[Text]:
        last_top, chosen = pane.length - self._page, self.chosen
        marked = [at for at, row in enumerate(pane.rows) if chosen and row.id == chosen]
        if marked:  # at either end, what lies beyond the last choice comes into view too
            wanted = {pane.ids[-1]: last_top, pane.ids[0]: 0}.get(chosen, self._top)
            self._top = min(max(wanted, marked[-1] + 1 - self._page), marked[0])
        self._top = top = min(self._top, last_top)
        more = Text("↑" * (top > 0) + "↓" * (top < last_top), theme.warning)
        title = Text.assemble(("› ", theme.key), pane.title(width - 2 - 4 * bool(last_top)))
        heading = fill(spread(title, more, width), width, theme.cursor_row)
        lines = [
            fill(line, width, theme.cursor_row) if at in marked else line
            for at, line in enumerate(pane.window(top, self._page, width), top)
        ]
        return [heading, *lines]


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
