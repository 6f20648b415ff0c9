"""Textual's driver, made to suit any terminal and to outlast one that stalls or dies.

All output passes through here, so this is where it gets its theme and its stand-ins.

Textual's own writer ends at the first error, and blocks the event loop once 30 writes wait. The
agent may run on that loop. A dead terminal is reported as SIGHUP, which not all shells send.
"""

import asyncio
import os
import select
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from math import inf
from queue import SimpleQueue
from typing import Any, cast

from textual.color import Color
from textual.driver import Driver

from bob_tui.app import BobApp
from bob_tui.cli import capabilities
from bob_tui.cli.characters import fit
from bob_tui.cli.colours import is_light, pen_for
from bob_tui.cli.early_draft import SECOND_SCREEN, EarlyDraft
from bob_tui.cli.keyboard import ASK_BACKGROUND, Keyboard
from bob_tui.cli.painter import Painter
from bob_tui.cli.streams import write_all
from bob_tui.cli.terminal import SCREEN, is_in_foreground, terminal_encoding
from bob_tui.cli.waiting import RESTORE_TITLE
from bob_tui.core.errors import BobError
from bob_tui.core.sanitise import clean
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.ui import peek_ui
from bob_tui.widgets.internals import InputParser, PaintingDriver, Update

_BACKLOG_WRITES = 60
_BATCH_BYTES = 1 << 13
_CHECK_SECONDS = 0.5
_POLL_SECONDS = 0.1
_SAVE_TITLE = "\x1b[22;2t"
_COLOUR_LIMITS = {
    "none": "NO_COLOR is set, so no theme has colours.",
    "16": "With 16 colours, each theme uses the terminal's own. Try TERM=xterm-256color.",
}


def display_after(early: EarlyDraft | None) -> type[Driver]:
    return cast(type[Driver], partial(Display, early=early))


class Display(PaintingDriver):
    def __init__(self, app: BobApp, early: EarlyDraft | None = None, **options: Any) -> None:
        ui = peek_ui(Folders.locate().config_file)
        options["mouse"] = ui.mouse
        super().__init__(app, **options)
        app.looks.terminal = self
        self._depth = capabilities.colour_depth()
        self._painter = Painter(can_erase=capabilities.erases_in_colour())
        self._early = early
        """Its box stays on screen until the app has caught up with the keys."""
        self._typed_early = b""
        self._shown = app
        self._events = asyncio.get_running_loop()
        self._output: SimpleQueue[str | None] = SimpleQueue()
        self._writer: threading.Thread | None = None
        self._pause: ExitStack | None = None
        self._theme, self._title = ui.theme, ""
        self._is_light = capabilities.background_is_light()
        self._keyboard = Keyboard(terminal_encoding(), self._note_background)
        self._has_symbols = self._keyboard.encoding == "utf-8"
        self._must_ask = not self.colour_limit
        self._painted_in = ""
        self._is_in_background = False
        self._continued_at = 0.0
        self._on_continue = cast(Callable[[], None], signal.getsignal(signal.SIGCONT))
        self._catch_job_signals()
        self._events.call_later(_CHECK_SECONDS, self._check_terminal)

    @property
    def colour_limit(self) -> str:
        return _COLOUR_LIMITS.get(self._depth, "")

    def paint(self, update: Update) -> str:
        painter, name = self._painter, self._theme_in_force()
        painter.resize(*update.size)
        if update.is_whole:
            painter.forget()
        self._painted_in = name
        for x, y, strip in update.pieces:
            runs = ((text, pen_for(style, name, self._depth)) for text, style, _ in strip)
            painter.put(x, y, runs)
        if self._early and self._early.has_text:
            return ""
        self._early = None
        return painter.flush()

    def begin(self) -> None:
        if self._early:
            self._early = None
            self.write(self._painter.flush())

    def set_theme(self, name: str) -> None:
        self._theme = name
        self._keyboard.awaits_answer = False
        self._note_background(None)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            # The underline of a stand-in would end the sequence.
            plain = clean(fit(title, self._keyboard.encoding, has_symbols=self._has_symbols))
            self.write(f"\x1b]2;{plain}\x1b\\")

    def suspend_job(self, asked_at: float = inf) -> None:
        if os.getpgrp() == os.getsid(0):
            raise BobError("There is no shell to go back to, so BOB is not suspended.")
        if asked_at > self._continued_at:  # or the key was pressed twice
            self._stop_job()

    def start_application_mode(self) -> None:
        self._writer = threading.Thread(target=self._write_out, name="display", daemon=True)
        self._writer.start()
        self._painter.forget()
        early = self._early = self._early if self._early and self._early.hand_over() else None
        self._typed_early = early.typed if early else b""
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if early:
            self.attrs_before = early.modes
        if self._must_ask:  # only now, or the answer would be echoed
            self._must_ask, self._keyboard.awaits_answer = False, True
            self.write(ASK_BACKGROUND)
        self.write(_SAVE_TITLE)
        title, self._title = self._title, ""
        self.set_title(title)

    def stop_application_mode(self) -> None:
        if self._writer:
            self.write(RESTORE_TITLE)
            super().stop_application_mode()

    def disable_input(self) -> None:
        if self._writer:  # a job in the background is stopped if it touches the terminal
            super().disable_input()

    def resume_application_mode(self) -> None:
        if self._shown.return_code is not None or not os.isatty(self.fileno):
            return
        self._is_in_background = not is_in_foreground()
        if not self._is_in_background:
            self.suspend_application_mode()  # it may have been stopped without warning
            super().resume_application_mode()
            self._shown.refresh(layout=True)

    def write(self, data: str) -> None:
        if not self._writer:  # the terminal is someone else's
            return
        if self._early and data == SECOND_SCREEN:  # it is in use, and would be cleared
            return
        self._output.put(data)
        if self._output.qsize() > _BACKLOG_WRITES:
            self._events.call_soon_threadsafe(self._pace)

    def close(self) -> None:
        if writer := self._writer:
            self._writer = None
            self._output.put(None)
            writer.join()
            super().close()

    def run_input_thread(self) -> None:
        """Textual's own reads only UTF-8, and types the terminal's answers into the draft."""
        parser = InputParser()
        try:
            self._parse(parser, self._typed_early)
            while not self.exit_event.is_set():
                self._read(parser)
            self._read(parser)  # reports that were under way must not reach the shell
        except (OSError, EOFError):
            _hang_up()
        except Exception as error:
            self._events.call_soon_threadsafe(self._shown.exit, error)

    def _catch_job_signals(self) -> None:
        """On the loop, so that they do not cut into other work, such as the exit at a hang-up."""
        self._events.add_signal_handler(signal.SIGTSTP, self._stop_job)
        self._events.add_signal_handler(signal.SIGCONT, self._on_continue)

    def _stop_job(self) -> None:
        """One signal stops BOB and any script that started it, so fg cannot come in between."""
        had_terminal = self._writer is not None
        self.suspend_application_mode()
        for number in (signal.SIGTSTP, signal.SIGCONT):
            self._events.remove_signal_handler(number)
        os.killpg(0, signal.SIGTSTP)
        self._catch_job_signals()
        self._continued_at = time.monotonic()
        if had_terminal:
            self.resume_application_mode()

    def _read(self, parser: InputParser) -> None:
        data = b""
        is_ready = select.select([self.fileno], [], [], _POLL_SECONDS)[0]
        if is_ready and not (data := os.read(self.fileno, 4096)):
            raise EOFError
        if data and self._early:
            self._events.call_soon_threadsafe(self._echo_early, data)
        self._parse(parser, data)

    def _echo_early(self, keys: bytes) -> None:
        if self._early:
            with suppress(OSError):
                self.write(self._early.show(keys))

    def _parse(self, parser: InputParser, data: bytes) -> None:
        text = self._keyboard.take(data)
        for message in (*(parser.feed(text) if text else ()), *parser.tick()):
            self.process_message(message)

    def _note_background(self, colour: Color | None) -> None:
        self._is_light = is_light(colour) if colour else bool(self._is_light)
        if self._painted_in not in ("", self._theme_in_force()):
            self._events.call_soon_threadsafe(self._repaint)

    def _theme_in_force(self) -> str:
        if self._theme != "auto":
            return self._theme
        # Until the terminal has answered, its own colours are the ones that cannot be wrong.
        return {None: "terminal", True: "light", False: "dark"}[self._is_light]

    def _write_out(self) -> None:
        unsent = bytearray()
        while (text := self._output.get()) is not None:
            try:
                unsent += self._adapt(text)
            except Exception as error:  # this thread has yet to give the terminal back
                self._events.call_soon_threadsafe(self._shown.exit, error)
            if self._output.empty() or len(unsent) > _BATCH_BYTES:
                _send(unsent)
            if self._pause and self._output.empty():
                self._events.call_soon_threadsafe(self._pace)
        _send(unsent)

    def _adapt(self, text: str) -> bytes:
        encoding = self._keyboard.encoding
        return fit(text, encoding, has_symbols=self._has_symbols).encode(encoding, "replace")

    def _pace(self) -> None:
        """Nothing is painted while the terminal is behind, and everything once it has caught up."""
        if not self._pause and self._output.qsize() > _BACKLOG_WRITES:
            self._pause = ExitStack()
            self._pause.enter_context(self._shown.batch_update())
        if self._pause and self._output.empty():
            self._pause.close()
            self._pause = None
            self._repaint()

    def _repaint(self) -> None:
        if self._shown.return_code is None:
            self._shown.refresh(layout=True)

    def _check_terminal(self) -> None:
        if self._shown.return_code is not None:
            return
        if not os.isatty(self.fileno):
            _hang_up()
            return
        self._events.call_later(_CHECK_SECONDS, self._check_terminal)
        if self._is_in_background:  # fg sends no signal to a job that runs
            self.resume_application_mode()


def _send(unsent: bytearray) -> None:
    with suppress(OSError):
        write_all(SCREEN, bytes(unsent))
    unsent.clear()


def _hang_up() -> None:
    os.kill(os.getpid(), signal.SIGHUP)
