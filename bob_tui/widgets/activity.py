"""The line above the composer: what BOB is doing, and the keys that matter now."""

import time
from collections.abc import Sequence
from functools import partial

from rich.text import Text
from textual.strip import Strip
from textual.timer import Timer

from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import duration
from bob_tui.widgets import theme
from bob_tui.widgets.bars import Bar
from bob_tui.widgets.render.layout import shorten, spread, to_strip, wrap

_FLASH_SECONDS_A_ROW = 5
_FLASH_ROWS = 3


class Activity(Bar):
    """Its only timer ticks once a second, and only while BOB works."""

    def __init__(self) -> None:
        super().__init__()
        self._doing = ""
        self._since = 0.0
        self._ends_ms = 0
        self._left = Text()
        self._right: Sequence[Text] = ()
        self._flash = ""
        self._flash_rows: list[Text] = []
        self._ticker: Timer | None = None
        self._flash_timer: Timer | None = None

    def set_doing(self, doing: str, ends_ms: int = 0) -> None:
        """With an end, the clock counts down to it."""
        if (doing, ends_ms) == (self._doing, self._ends_ms):
            return
        if self._ticker:
            self._ticker.stop()
        self._doing, self._since, self._ends_ms = doing, time.monotonic(), ends_ms
        self._ticker = self.set_interval(1, self._redraw) if doing else None
        self._redraw()

    def set_hints(self, left: Text, right: Sequence[Text]) -> None:
        """Those on the right give way, from the last."""
        if (left, right) != (self._left, self._right):
            self._left, self._right = left, right
            self._redraw()

    def on_resize(self) -> None:
        self._redraw()

    def flash(self, message: str) -> None:
        if self._flash_timer:
            self._flash_timer.stop()
        self._flash = message
        self._redraw()
        seconds = _FLASH_SECONDS_A_ROW * len(self._flash_rows)
        self._flash_timer = self.set_timer(seconds, self.clear_flash) if message else None

    def clear_flash(self) -> None:
        self.flash("")

    def render_line(self, y: int) -> Strip:
        if y:
            return to_strip(Text().join(self._flash_rows[y : y + 1]), self.size.width)
        return super().render_line(y)

    def _redraw(self) -> None:
        left, right = self._left, self._right
        rows = _in_rows(self._flash, self.size.width)
        if rows != self._flash_rows:
            self._flash_rows, self.styles.height = rows, max(len(rows), 1)
            self.refresh()
        if rows:
            left, right = rows[0], ()
        elif self._doing:
            if self._ends_ms:
                seconds = max(round(self._ends_ms / 1000 - time.time()), 0)
                style, clock = theme.warning, f" · retry in {duration(seconds)}"
                right = ()
            else:
                seconds = round(time.monotonic() - self._since)
                style, clock = theme.accent, f" {duration(seconds)}" if seconds else ""
            left = Text.assemble((clock, theme.faint), "   ", left)
            doing = Text(f"● {one_line(self._doing)}", style)
            left = Text.assemble(shorten(doing, self.size.width - left.cell_len), left)
        self.show(partial(_fit, left, right))


def _in_rows(message: str, width: int) -> list[Text]:
    """The way out comes at a message's end, so one line would cut just that."""
    text = Text(one_line(message[: max(width, 1) * (_FLASH_ROWS + 1)]), theme.warning)
    rows = wrap(text, width) if message else []
    if len(rows) > _FLASH_ROWS:
        rows[_FLASH_ROWS - 1 :] = [shorten(Text(" ").join(rows[_FLASH_ROWS - 1 :]), width)]
    return rows


def _fit(left: Text, hints: Sequence[Text], width: int) -> Text:
    rights = (Text("   ").join(hints[:kept]) for kept in range(len(hints), 0, -1))
    fitting = (right for right in rights if left.cell_len + right.cell_len + 2 <= width)
    return spread(left, next(fitting, Text()), width)
