"""The waiter's program. It passes signals down, and stops and ends as its child does.

It runs as a script in a bare interpreter, for half the memory, with its signals still blocked.
"""

import os
import signal
import sys
import termios
from contextlib import suppress

DISMISSAL = signal.SIGUSR1
_FROM_KEYS = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (signal.SIGHUP, signal.SIGTERM, *_FROM_KEYS)
# Turns off the key protocol, the second screen, mouse, focus and paste reports; shows the cursor.
_LEAVE_APP = b"\x1b[<u\x1b[?1049;1000;1003;1015;1006;1016;1004;2004;2026;2048l\x1b[?7;25h\x1b[m"
# A terminal that keeps no old titles shows its own in place of an empty one.
RESTORE_TITLE = "\x1b]2;\x1b\\\x1b[23;2t"
HANDLED = (DISMISSAL, signal.SIGTSTP, *_PASSED_ON)


def wait(child: int, input_modes: int, local_modes: int) -> int:
    def pass_on(number: int, _: object) -> None:
        if not (number in _FROM_KEYS and _keys_send_signals()):  # or the child has it already
            with suppress(ProcessLookupError):
                os.kill(child, number)

    for number in _PASSED_ON:
        signal.signal(number, pass_on)
    signal.signal(DISMISSAL, lambda *_: os._exit(0))
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, (DISMISSAL, *_PASSED_ON))
    while os.WIFSTOPPED(status := os.waitpid(child, os.WUNTRACED)[1]):
        # The job's SIGTSTP has waited until the child gave the terminal back. If fg has come
        # since, the kernel has dropped it, whereas a signal raised here would stop this for good.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, (signal.SIGTSTP,))
        signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGTSTP,))
    if os.WIFEXITED(status):
        return os.WEXITSTATUS(status)
    fatal = os.WTERMSIG(status)
    reset_screen()
    with suppress(OSError, termios.error):  # not every shell does this itself
        if os.tcgetpgrp(0) == os.getpgrp():
            modes = termios.tcgetattr(0)
            modes[0], modes[3] = input_modes, local_modes
            termios.tcsetattr(0, termios.TCSAFLUSH, modes)
    if fatal != signal.SIGKILL:
        signal.signal(fatal, signal.SIG_DFL)
    signal.raise_signal(fatal)
    return 128 + fatal


def reset_screen() -> None:
    """After a kill."""
    with suppress(OSError):
        os.write(1, _LEAVE_APP + RESTORE_TITLE.encode())


def _keys_send_signals() -> bool:
    try:
        return bool(termios.tcgetattr(0)[3] & termios.ISIG)
    except termios.error:
        return False


if __name__ == "__main__":
    os._exit(wait(*map(int, sys.argv[1:])))
