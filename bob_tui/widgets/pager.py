"""The Line API widget behind the transcript, diffs and the file viewer.

Its viewport belongs to a thread: changes are queued, then applied and drawn off the event loop.
The loop only ever paints finished rows, so typing never waits for Markdown or a lexer.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from itertools import zip_longest
from typing import TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import Color
from textual.geometry import Region
from textual.message import Message
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import Block
from bob_tui.widgets.viewport import Frame, Position, Viewport

FRAME_SECONDS = 0.1
_WHEEL_LINES = 3
_BACKGROUND = Color.parse(theme.BACKGROUND)

Change = Callable[[], object]
Seen = TypeVar("Seen")


class LazySection:
    def __init__(self, build: Callable[[], Sequence[Block]]) -> None:
        self._build = build

    @cached_property
    def _blocks(self) -> Sequence[Block]:
        return self._build()

    def blocks(self) -> Sequence[Block]:
        return self._blocks


class Pager(Widget):
    class Scrolled(Message):
        """The window reached or left an end of the document."""

    def __init__(self, *, follows: bool = False) -> None:
        super().__init__()
        self.auto_links = False
        self.viewport = Viewport(follows=follows)
        self.frame = Frame()
        self._changes: list[Change] = []
        self._viewport_lock = threading.Lock()
        self._due = asyncio.Event()
        self._later: asyncio.TimerHandle | None = None
        self._drawn_at = 0.0
        self._in_thread = False
        self._padded: dict[int, tuple[Strip, Strip]] = {}
        """By the identity of a row's strip, which is kept so that no other gets it."""

    @property
    def settled(self) -> bool:
        """Whether the frame shows every change so far."""
        return not (self._changes or self._in_thread)

    @property
    def has_queued_changes(self) -> bool:
        return bool(self._changes)

    def change(self, change: Change = lambda: None, *, soon: bool = False) -> None:
        """Queue a change. With `soon` it waits for the next regular frame."""
        self._changes.append(change)
        if not soon:
            self._due.set()
        elif self._later is None:
            wait = self._drawn_at + FRAME_SECONDS - time.monotonic()
            self._later = asyncio.get_running_loop().call_later(wait, self._due.set)

    async def read(self, look: Callable[[], Seen]) -> Seen:
        """Look at what the thread owns, once the changes so far are made."""
        seen = Future[Seen]()
        seen.set_running_or_notify_cancel()  # so that it can be set after its waiter has gone
        self.change(lambda: seen.set_result(look()))
        return await asyncio.wrap_future(seen)

    def scroll_lines(self, lines: int) -> None:
        self.change(partial(self.viewport.scroll, lines))

    def scroll_by_key(self, key: str) -> bool:
        """Return whether the key was one that scrolls."""
        page = max(self.size.height - 2, 1)
        if lines := {"up": -1, "down": 1, "pageup": -page, "pagedown": page}.get(key):
            self.scroll_lines(lines)
        elif key in ("home", "end"):
            viewport = self.viewport
            self.change(viewport.scroll_to_start if key == "home" else viewport.scroll_to_end)
        else:
            return False
        return True

    def window_height(self) -> int:
        return self.size.height

    def kept_row(self) -> Position | None:
        """The row that a resize must keep in view. Called on the pager's thread."""
        return None

    def decorate(self, frame: Frame) -> Frame:
        """Called on the pager's thread."""
        return frame

    def frame_shown(self) -> None:
        """Called between frames, when the viewport may be read."""

    def on_mount(self) -> None:
        self.run_worker(self._paint())

    def on_resize(self) -> None:
        self.change()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_lines(-_WHEEL_LINES)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_lines(_WHEEL_LINES)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own would pad and filter each row anew whenever it has moved."""
        styles, size = self.styles, self.outer_size
        if styles.padding.height or styles.border or self.text_selection or crop.size != size:
            return super().render_lines(crop)
        strips = [row.strip for row in self.frame.rows[: size.height]]
        known, self._padded = self._padded, {}
        for strip in strips:
            pair = known.get(id(strip))
            fits = pair and pair[1].cell_length == size.width
            self._padded[id(strip)] = pair if pair and fits else (strip, self._pad(strip))
        blanks = [self._pad(Strip([]))] * (size.height - len(strips))
        return [self._padded[id(strip)][1] for strip in strips] + blanks

    def _pad(self, strip: Strip) -> Strip:
        _, right, _, left = self.styles.padding
        strip = strip.crop_pad(self.outer_size.width - left - right, left, right, theme.base)
        for line_filter in self.get_line_filters():
            strip = strip.apply_filter(line_filter, _BACKGROUND)
        return strip

    def render_line(self, y: int) -> Strip:
        rows, width = self.frame.rows, self.size.width
        if y >= len(rows):
            blank = Strip.blank(width, theme.base)
            return blank.apply_offsets(0, rows[-1].position.number + 1) if rows else blank
        number, strip = rows[y].position.number, rows[y].strip
        if (selection := self.text_selection) and (span := selection.get_span(number)):
            strip = highlight(strip, *span, theme.selected)
        return strip.adjust_cell_length(width, theme.base).apply_offsets(0, number)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        with self._viewport_lock:
            return self.viewport.text(selection), "\n"

    async def _paint(self) -> None:
        # A thread of its own, because the shared pool can be full of slow tool calls.
        thread = ThreadPoolExecutor(1, "pager")
        try:
            while await self._due.wait():
                self._due.clear()
                if self._later:
                    self._later.cancel()
                self._later, self._drawn_at = None, time.monotonic()
                changes, self._changes, self._in_thread = self._changes, [], True
                drawn = thread.submit(
                    self._next_frame, changes, self.size.width, self.window_height()
                )
                self._show(await asyncio.wrap_future(drawn))
                self._in_thread = False
        finally:
            thread.shutdown(wait=False)

    def _next_frame(self, changes: list[Change], width: int, height: int) -> Frame | None:
        with self._viewport_lock:
            visible = width > 0 and height > 0
            if visible and (width, height) != (self.viewport.width, self.viewport.height):
                self.viewport.resize(width, height, self.kept_row)
            for change in changes:
                change()
            return self.decorate(self.viewport.frame()) if visible else None

    def _show(self, frame: Frame | None) -> None:
        if frame is None:
            return
        previous, self.frame = self.frame, frame
        pairs = enumerate(zip_longest(previous.rows, frame.rows))
        if changed := [y for y, (old, new) in pairs if old != new]:
            self.refresh(Region(0, changed[0], self.size.width, changed[-1] + 1 - changed[0]))
        self.frame_shown()
        if (previous.more_above, previous.more_below) != (frame.more_above, frame.more_below):
            self.post_message(self.Scrolled())


def highlight(strip: Strip, start: int, end: int, style: Style) -> Strip:
    left = cell_len(strip.text[:start])
    right = strip.cell_length if end < 0 else cell_len(strip.text[:end])
    middle = Strip(Segment.apply_style(strip.crop(left, right), post_style=style))
    return Strip.join([strip.crop(0, left), middle, strip.crop(right)])
