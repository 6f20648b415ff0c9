"""A parent that does nothing but wait, so that the shell can get its prompt while BOB lives on."""

import os
import signal
import socket
import termios
import threading
from contextlib import suppress
from typing import NoReturn

from bob_tui.core.errors import BobError

_FROM_KEYS = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (signal.SIGHUP, signal.SIGTERM, *_FROM_KEYS)


class Waiter:
    """Making one forks, so no thread may have started. Only the child returns."""

    def __init__(self) -> None:
        self._is_dismissed = False
        self._line, far = socket.socketpair()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _PASSED_ON)
        try:
            if child := fork():
                self._line.close()
                for number in _PASSED_ON:
                    signal.signal(number, lambda caught, _: _pass_on(caught, child))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if child:
            _wait(child, far)
        far.close()
        threading.Thread(target=self._die_with_it, name="waiter", daemon=True).start()

    def dismiss(self) -> None:
        """Go on in the background."""
        self._is_dismissed = True
        os.setsid()
        let_go_of_terminal()
        with suppress(OSError):
            self._line.send(b".")

    def _die_with_it(self) -> None:
        with suppress(OSError):
            self._line.recv(1)
        if not self._is_dismissed:
            os.kill(os.getpid(), signal.SIGKILL)


def fork() -> int:
    try:
        return os.fork()
    except OSError as error:
        raise BobError(f"Cannot start a process ({error.strerror}); end some others.") from None


def let_go_of_terminal() -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    os.close(nothing)


def _pass_on(number: int, child: int) -> None:
    with suppress(termios.error):
        if number in _FROM_KEYS and termios.tcgetattr(0)[3] & termios.ISIG:
            return  # the terminal has sent it to both
    with suppress(ProcessLookupError):
        os.kill(child, number)


def _wait(child: int, line: socket.socket) -> NoReturn:
    code = 0 if line.recv(1) else os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code < 0:
        with suppress(OSError):  # SIGKILL has no handler to take away
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code if code >= 0 else 128 - code)
