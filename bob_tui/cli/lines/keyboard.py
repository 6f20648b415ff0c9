"""Lines from a terminal or a pipe, each marked with whether it could be an answer.

A terminal keeps its own line editing and echo, which is what screen readers follow best.
"""

import asyncio
import codecs
import os
import re
import select
import sys
import termios
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from bob_tui.cli.lines.printer import Printer
from bob_tui.core.frozen import frozen
from bob_tui.core.limits import PROMPT_BYTES, PROMPT_TOO_LARGE
from bob_tui.core.sanitise import clean
from bob_tui.core.wording import count

_STDIN = 0
_CHUNK_BYTES = 1 << 16
_BURST_SECONDS = 0.03
# The rest of a longer line is dropped without a word.
_TERMINAL_LINE_BYTES = 1023 if sys.platform == "darwin" else 4095
_BACKLOG_LINES = 10_000
_PASTE_MARK = re.compile(r"\x1b\[20[01]~")
_LOCAL_MODES = 3


@frozen
class Line:
    text: str
    can_answer: bool = True
    """False if it was pasted, or begun before the question."""


class Keyboard:
    is_terminal = False

    def __init__(self, printer: Printer, on_change: Callable[[], None]) -> None:
        self.lines: deque[Line] = deque()
        self.has_ended = False
        self.draft = ""
        """What the next line will be added to."""
        self._draft_can_answer = True
        self._out = printer
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._encoding = "utf-8" if printer.encoding == "ascii" else printer.encoding

    @property
    def is_deaf(self) -> bool:
        """No answer can come."""
        return self.has_ended

    def start(self) -> None: ...

    def stop(self) -> None: ...

    def take(self, index: int = 0) -> Line:
        line = self.lines[index]
        del self.lines[index]
        return line

    def disqualify(self) -> None:
        """Nothing that has been entered so far can answer the question that comes now."""
        self.lines = deque(replace(line, can_answer=False) for line in self.lines)
        self._draft_can_answer = not self.draft

    def drop_draft(self) -> None:
        self.draft, self._draft_can_answer = "", True

    def _add(self, text: str) -> None:
        if text.endswith("\\"):
            self.draft += f"{text[:-1]}\n"
            return
        self.lines.append(Line((self.draft + text).strip("\n"), self._draft_can_answer))
        self.drop_draft()


class Piped(Keyboard):
    """A thread reads ahead, as the event loop cannot watch a file."""

    def __init__(self, printer: Printer, on_change: Callable[[], None]) -> None:
        super().__init__(printer, on_change)
        self._room = threading.Semaphore(_BACKLOG_LINES)
        self._has_partial_line = False

    @property
    def is_deaf(self) -> bool:
        return self.has_ended or len(self.lines) >= _BACKLOG_LINES

    def start(self) -> None:
        threading.Thread(target=self._read, name="input", daemon=True).start()

    def take(self, index: int = 0) -> Line:
        self._room.release()
        return super().take(index)

    def disqualify(self) -> None:
        super().disqualify()
        self._draft_can_answer &= not self._has_partial_line

    def _read(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError):
                for text in self._texts():
                    if not text.endswith("\\"):
                        self._room.acquire()
                    self._loop.call_soon_threadsafe(self._arrive, text)
            self._loop.call_soon_threadsafe(self._arrive, None)

    def _texts(self) -> Iterator[str]:
        data, rest = os.read(_STDIN, _CHUNK_BYTES), ""
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        decoder = codecs.getincrementaldecoder("utf-16" if is_wide else self._encoding)("replace")
        while data:
            *whole, rest = (rest + decoder.decode(data)).split("\n")
            self._has_partial_line = bool(rest)
            yield from (text.removeprefix("\ufeff").removesuffix("\r") for text in whole)
            if len(rest) > PROMPT_BYTES:  # it will be refused, and may never end
                break
            data = os.read(_STDIN, _CHUNK_BYTES)
        yield rest.removeprefix("\ufeff").removesuffix("\\")

    def _arrive(self, text: str | None) -> None:
        if text is None:
            self.has_ended = True
        else:
            self._add(text)
        self._on_change()


class Typed(Keyboard):
    is_terminal = True

    def __init__(self, printer: Printer, on_change: Callable[[], None]) -> None:
        super().__init__(printer, on_change)
        self._burst = bytearray()
        self._timer: asyncio.TimerHandle | None = None
        self._is_hidden = False

    def start(self) -> None:
        self._loop.add_reader(_STDIN, self._read)

    def stop(self) -> None:
        self._loop.remove_reader(_STDIN)

    def disqualify(self) -> None:
        self._end_burst()
        super().disqualify()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        self._is_hidden = True
        try:
            with _without(termios.ECHO):
                yield
        finally:
            self._is_hidden = False

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            if not _is_readable():  # Ctrl+C has emptied it since
                return
            data = os.read(_STDIN, _CHUNK_BYTES)
        if not data:
            self.stop()
            self._end_burst()
            self.has_ended = True
            self._on_change()
            return
        if len(self._burst) <= PROMPT_BYTES:
            self._burst += data
        if data.endswith(b"\n") and not self._is_hidden:
            self._out.line_was_ended()
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(_BURST_SECONDS, self._end_burst)

    def _end_burst(self) -> None:
        """A paste shows as more input straight after a line's end."""
        data, self._burst = bytes(self._burst) + _unfinished_line(), bytearray()
        raw = data.decode(self._encoding, "replace")
        text = clean(raw)
        if len(data) > PROMPT_BYTES:
            self._out.say(PROMPT_TOO_LARGE)
        elif max(map(len, data.split(b"\n"))) >= _TERMINAL_LINE_BYTES:
            self._out.say(
                f"The terminal cut a line at {_TERMINAL_LINE_BYTES:,} bytes, so nothing was sent. "
                "Break it into shorter lines, or save it as a file and mention that."
            )
        elif self._is_hidden:
            self.lines += [Line(text.strip())] * bool(text)
        elif "\n" in text[:-1] or _PASTE_MARK.search(raw):
            self.draft, self._draft_can_answer = self.draft + text, False
            lines = count(len(text.splitlines()), "line")
            self._out.say(f"Pasted {lines}, not sent yet. Enter sends, and Ctrl+C drops the text.")
        elif text.endswith("\n"):
            self._add(text[:-1])
        else:
            self.draft += text
        self._on_change()


def _is_readable() -> bool:
    return bool(select.select([_STDIN], [], [], 0)[0])


def _unfinished_line() -> bytes:
    """The terminal hands over what it holds once its line editing is off."""
    with suppress(OSError, termios.error), _without(termios.ICANON):
        return os.read(_STDIN, _CHUNK_BYTES) if _is_readable() else b""
    return b""


@contextmanager
def _without(mode: int) -> Iterator[None]:
    before, changed = termios.tcgetattr(_STDIN), termios.tcgetattr(_STDIN)
    changed[_LOCAL_MODES] &= ~mode
    termios.tcsetattr(_STDIN, termios.TCSANOW, changed)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal has gone
            termios.tcsetattr(_STDIN, termios.TCSANOW, before)
