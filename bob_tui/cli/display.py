"""Textual's driver, made to outlast a terminal that stalls or dies.

Its own writer ends at the first error, and blocks the event loop once 30 writes wait. The agent
may run on that loop too. A dead terminal is reported as SIGHUP, which not all shells send.
"""

import asyncio
import os
import signal
import sys
import threading
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import Any

from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

_BACKLOG_WRITES = 60
_CHECK_SECONDS = 0.5


class Display(LinuxDriver):
    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._shown = app
        self._events = asyncio.get_running_loop()
        self._output: SimpleQueue[str | None] = SimpleQueue()
        self._writer: threading.Thread | None = None
        self._pause: ExitStack | None = None
        # Their handlers must not cut into other work, such as the app's exit at a hang-up.
        for number in (signal.SIGTSTP, signal.SIGCONT):
            if callable(handler := signal.getsignal(number)):
                self._events.add_signal_handler(number, handler, number, None)
        self._events.call_later(_CHECK_SECONDS, self._check_terminal)

    def start_application_mode(self) -> None:
        self._writer = threading.Thread(target=self._write_out, name="display", daemon=True)
        self._writer.start()
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def resume_application_mode(self) -> None:
        if self._shown.return_code is None and os.isatty(self.fileno):
            if self._writer:  # it was stopped without warning, or not at all
                self.suspend_application_mode()
            super().resume_application_mode()
            self._shown.refresh(layout=True)

    def write(self, data: str) -> None:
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
        try:
            super().run_input_thread()
        except OSError:
            _hang_up()

    def _write_out(self) -> None:
        screen = sys.__stderr__
        assert screen
        while (text := self._output.get()) is not None:
            with suppress(OSError):
                screen.write(text)
            if self._output.empty():
                with suppress(OSError):
                    screen.flush()
                if self._pause:
                    self._events.call_soon_threadsafe(self._pace)
        with suppress(OSError):
            screen.flush()

    def _pace(self) -> None:
        """Nothing is painted while the terminal is behind, and everything once it has caught up."""
        if not self._pause and self._output.qsize() > _BACKLOG_WRITES:
            self._pause = ExitStack()
            self._pause.enter_context(self._shown.batch_update())
        if self._pause and self._output.empty():
            self._pause.close()
            self._pause = None
            if self._shown.return_code is None:
                self._shown.refresh(layout=True)

    def _check_terminal(self) -> None:
        if self._shown.return_code is not None:
            return
        if os.isatty(self.fileno):
            self._events.call_later(_CHECK_SECONDS, self._check_terminal)
        else:
            _hang_up()


def _hang_up() -> None:
    os.kill(os.getpid(), signal.SIGHUP)
