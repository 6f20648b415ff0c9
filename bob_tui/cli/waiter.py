"""A parent that does nothing but wait, so that the shell can get its prompt while BOB lives on."""

import os
import signal
import sys
import termios
import threading
from contextlib import suppress

from bob_tui.cli import waiting
from bob_tui.cli.terminal import await_foreground


class Waiter:
    """Making one calls `fork`. Only the child returns."""

    def __init__(self) -> None:
        await_foreground()
        self._pid = os.getpid()
        self._is_dismissed = False
        self._lifeline, held = os.pipe()
        input_modes, _, _, local_modes, *_ = termios.tcgetattr(0)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, waiting.HANDLED)
        try:
            if child := fork():
                os.set_inheritable(held, True)
                arguments = map(str, (child, input_modes, local_modes))
                os.execl(sys.executable, sys.executable, "-I", "-S", waiting.__file__, *arguments)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(held)
        threading.Thread(target=self._die_with_it, name="waiter", daemon=True).start()

    def dismiss(self) -> None:
        """Go on in the background."""
        os.setsid()
        let_go_of_terminal()
        self._is_dismissed = True
        if os.getppid() == self._pid:
            os.kill(self._pid, waiting.DISMISSAL)

    def _die_with_it(self) -> None:
        os.read(self._lifeline, 1)
        if not self._is_dismissed:
            waiting.reset_screen()
            os.kill(os.getpid(), signal.SIGKILL)


def fork() -> int:
    """On macOS, no thread may have started, and no SQLite or system framework have been used."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, a child leaves no exit code
    try:
        return os.fork()
    except OSError as error:
        from bob_tui.core.errors import BobError  # too slow to load before the first paint

        raise BobError(f"Cannot start a process ({error.strerror}); end some others.") from None


def let_go_of_terminal() -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    os.close(nothing)
    # Python's own are not inheritable. Whoever passed the others in may wait for their end.
    for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
        with suppress(OSError):  # the one that listed them
            if descriptor > 2 and os.get_inheritable(descriptor):
                os.close(descriptor)
