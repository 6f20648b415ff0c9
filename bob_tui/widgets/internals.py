"""Every use of Textual's private names. tests/widgets/test_internals.py fails when one changes."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain
from typing import Any, NamedTuple, cast

from rich.color import ColorSystem
from rich.console import Console, RenderableType
from textual import _ansi_sequences, _xterm_parser
from textual import screen as screens
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.events import Paste
from textual.geometry import Size
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip
from textual.worker import WorkerFailed

_NO_MOUSE_PIXELS = "\x1b[?1016l"  # Textual leaves them on
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"


class _Key(StrEnum):
    ALT_F = "alt+f"
    ALT_ENTER = "alt+enter"


class Update(NamedTuple):
    size: Size
    is_whole: bool
    pieces: Iterable[tuple[int, int, Strip]]
    """Each with its column and row."""


class InputParser(_xterm_parser.XTermParser):
    """Textual's takes a second for each megabyte of a paste, so it sees only the two marks."""

    pasted: list[str] | None = None

    def feed(self, data: str) -> Iterator[Message]:
        while data:
            if self.pasted is None:
                keys, start, data = data.partition(_PASTE_START)
                self.pasted = [""] if start else None
                yield from super().feed(keys + start)
                continue
            text, end, data = (self.pasted.pop() + data).partition(_PASTE_END)
            self.pasted += text[: -len(_PASTE_END)], text[-len(_PASTE_END) :]  # a mark may be cut
            if end:
                whole, self.pasted = "".join(self.pasted).replace("\0", ""), None
                for message in super().feed(end):
                    yield Paste(whole) if isinstance(message, Paste) else message


def correct_parser() -> None:
    # It would report these as Ctrl+Right and as Enter.
    sequences = cast(dict[str, object], _ansi_sequences.ANSI_SEQUENCES_KEYS)
    sequences.update({"\x1bf": (_Key.ALT_F,), "\x1b\r": (_Key.ALT_ENTER,)})
    # Under the kitty protocol, all that an input method commits is one sequence. At 32
    # characters, which five Chinese ones exceed, the parser would type it out as digits.
    _xterm_parser._MAX_SEQUENCE_SEARCH_THRESHOLD = 512


def paint_without_pause() -> None:
    """At 60 frames a second, a key that follows a stream's frame would wait 16 ms for its own."""
    vars(screens)["UPDATE_PERIOD"] = 1 / 250


def waiting_messages(app: App[Any]) -> Iterator[Message | None]:
    """What has arrived after the message that is being handled."""
    return chain([app._pending_message], app._message_queue.values)


class PaintingDriver(LinuxDriver):
    """Decides for itself what to send for each update of the screen."""

    def paint(self, update: Update) -> str:
        raise NotImplementedError

    @property
    def has_mouse(self) -> bool:
        return self._mouse

    def set_mouse(self, is_on: bool) -> None:
        if is_on != self._mouse:
            self._disable_mouse_support()
            self._mouse = is_on
            self._enable_mouse_support()
            if self._in_band_window_resize:  # the parser then expects pixels
                self._enable_mouse_pixels()

    def _disable_mouse_support(self) -> None:
        if self._mouse_pixels:
            self.write(_NO_MOUSE_PIXELS)
        super()._disable_mouse_support()


class PaintingApp(App[object]):
    """Hands its updates to a `PaintingDriver`, and returns the exception that ends it."""

    def keep_colours_whole(self) -> None:
        self.console._color_system = ColorSystem.TRUECOLOR

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        driver = self._driver
        if isinstance(driver, PaintingDriver) and renderable is not None:
            renderable = cast(RenderableType, _Painted(driver, _read(renderable, screen)))
        super()._display(screen, renderable)

    def _fatal_error(self) -> None:
        """Textual's own report is a traceback with local variables, such as a key."""
        error = self._exception
        self._return_value = error.error if isinstance(error, WorkerFailed) else error
        self.panic()


class _Painted(CompositorUpdate):
    def __init__(self, driver: PaintingDriver, update: Update) -> None:
        self._driver = driver
        self._update = update

    def render_segments(self, console: Console) -> str:
        return self._driver.paint(self._update)


def _read(update: RenderableType, screen: Screen[Any]) -> Update:
    if isinstance(update, LayoutUpdate):
        rows = ((0, y, Strip.join(strips)) for y, strips in enumerate(update.strips))
        return Update(update.region.size, True, rows)
    assert isinstance(update, ChopsUpdate)
    pieces = (
        (x, y, strip)
        for y, left, right in update.spans
        for end, (x, strip) in zip(update.chop_ends[y], update.chops[y].items(), strict=True)
        if strip is not None and x < right and end > left
    )
    return Update(screen._compositor.size, False, pieces)
