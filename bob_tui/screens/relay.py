"""Runs a program in the user's terminal while the app is suspended, and keeps its output.

The program gets a pseudo-terminal of its own. So Ctrl+C reaches it alone, and as only its output
is kept, what it does not echo is never recorded.
"""

import os
import select
import signal
import subprocess
import sys
import termios
import tty
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

KEPT_BYTES = 1024 * 1024

_KEYBOARD, _SCREEN = 0, 1
_CHUNK_BYTES = 1 << 16
_POLL_SECONDS = 0.05
_HANG_UP_SECONDS = 0.3
_LAST_OUTPUT_BYTES = 1 << 17  # more than a pseudo-terminal holds

# Run in the child, as preexec_fn is not safe beside threads. Ignored signals would be inherited.
_TAKE_TERMINAL = """
import os, signal, sys
for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGPIPE", "SIGXFSZ"):
    signal.signal(getattr(signal, name), signal.SIG_DFL)
os.login_tty(0)
try:
    os.execvp(sys.argv[1], sys.argv[1:])
except OSError as error:
    print(f"{sys.argv[1]}: {error.strerror}")
    sys.exit(127)
"""


def run_attended(
    argv: Sequence[str], must_stop: Callable[[], bool] = lambda: False
) -> tuple[int, str]:
    """Give the exit code, or 128 plus the signal that ended it, and the end of the output."""
    modes = termios.tcgetattr(_KEYBOARD)
    with ExitStack() as cleanup:
        near, far = os.openpty()
        # Holding the far end open keeps the last output readable after the program's exit.
        cleanup.callback(os.close, far)
        cleanup.callback(os.close, near)
        os.set_blocking(near, False)
        termios.tcsetattr(far, termios.TCSANOW, modes)
        _match_size(near)

        @cleanup.callback
        def restore() -> None:
            # Unread keys are dropped: they may be a password that came too late.
            with suppress(termios.error):
                termios.tcsetattr(_KEYBOARD, termios.TCSAFLUSH, modes)

        tty.setraw(_KEYBOARD)
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _TAKE_TERMINAL, *argv], stdin=far
        )
        output = bytearray()
        try:
            with suppress(OSError, termios.error):  # the user's terminal has gone
                _relay(process, near, output, must_stop)
        finally:
            code = _end(process)
    return 128 - code if code < 0 else code, output.decode(errors="replace")


def _relay(
    process: subprocess.Popen[bytes], near: int, output: bytearray, must_stop: Callable[[], bool]
) -> None:
    keys = b""
    while process.poll() is None and not must_stop():
        _match_size(near)  # only the main thread could catch SIGWINCH
        # Keys wait here until there is room, or a long paste could block the output.
        reading, writing = ([near], [near]) if keys else ([near, _KEYBOARD], [])
        readable, writable, _ = select.select(reading, writing, [], _POLL_SECONDS)
        if near in readable:
            _show(near, output)
        if writable:
            with suppress(OSError):
                keys = keys[os.write(near, keys) :]
        if _KEYBOARD in readable and not (keys := os.read(_KEYBOARD, _CHUNK_BYTES)):
            return
    left = _LAST_OUTPUT_BYTES  # a child that was left behind may never stop writing
    while left > 0 and (shown := _show(near, output)):
        left -= shown


def _show(near: int, output: bytearray) -> int:
    try:
        data = os.read(near, _CHUNK_BYTES)
    except OSError:
        return 0
    output += data
    del output[:-KEPT_BYTES]
    rest = data
    while rest:
        select.select([], [_SCREEN], [])
        with suppress(BlockingIOError):
            rest = rest[os.write(_SCREEN, rest) :]
    return len(data)


def _match_size(near: int) -> None:
    if (size := termios.tcgetwinsize(_KEYBOARD)) != termios.tcgetwinsize(near):
        termios.tcsetwinsize(near, size)


def _end(process: subprocess.Popen[bytes]) -> int:
    for number in (signal.SIGHUP, signal.SIGKILL):
        if process.poll() is None:
            with suppress(OSError):
                os.killpg(process.pid, number)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_HANG_UP_SECONDS)
    return -signal.SIGHUP if process.returncode is None else process.returncode
