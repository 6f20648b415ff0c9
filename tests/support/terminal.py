"""BOB in a real pseudo-terminal, read through a terminal emulator."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time

import pyte

from tests.support import warm
from tests.support.user import User
from tests.support.waiting import LIMIT_SECONDS

BOB = warm.BOB
ENTER, ESCAPE, TAB, BACKSPACE = "\r", "\x1b", "\t", "\x7f"
UP, DOWN, PAGE_UP, PAGE_DOWN = "\x1b[A", "\x1b[B", "\x1b[5~", "\x1b[6~"
F2 = "\x1bOQ"
SHIFT_TAB, F1, CTRL_END = "\x1b[Z", "\x1bOP", "\x1b[1;5F"
DELETE = "\x1b[3~"

# Run in the child: preexec_fn is not safe beside the model server's threads.
_TAKE_TERMINAL = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)  # tests started in the background ignore it
os.login_tty(0)
os.execv(sys.argv[1], sys.argv[1:])
"""


def ctrl(letter):
    return chr(ord(letter) & 0x1F)


def paste(text):
    return f"\x1b[200~{text}\x1b[201~"


def left_changed(terminal):
    """What the output has switched and not switched back."""
    output, modes = bytes(terminal.output), {}
    for numbers, switch in re.findall(rb"\x1b\[\?([\d;]+)([hl])", output):
        modes |= dict.fromkeys(map(int, numbers.split(b";")), switch == b"h")
    assert 1049 in modes
    changed = [mode for mode, is_on in modes.items() if is_on != (mode in (7, 25))]
    stacks = {"keys": (rb"\[>\d+u", rb"\[<u"), "title": (rb"\[22;2t", rb"\[23;2t")}
    for name, (push, pop) in stacks.items():
        changed += [name] * (len(re.findall(push, output)) != len(re.findall(pop, output)))
    return changed


def is_cooked(terminal):
    input_modes, _, _, local_modes, *_ = termios.tcgetattr(terminal.fd)
    wanted = termios.ECHO | termios.ICANON | termios.ISIG
    return local_modes & wanted == wanted and bool(input_modes & termios.ICRNL)


class Screen(pyte.Screen):
    """What pyte lacks for a scroll region as tmux passes it on: CSI S and T, and moves outside."""

    @property
    def display(self):
        """pyte's own measures each character anew."""
        rows = (self.buffer[y] for y in range(self.lines))
        return ["".join([row[x].data for x in range(self.columns)]) for row in rows]

    def cursor_up(self, count=None):
        top = self.margins.top if self.margins and self.cursor.y >= self.margins.top else 0
        self.cursor.y = max(self.cursor.y - (count or 1), top)

    def cursor_down(self, count=None):
        is_held = self.margins and self.cursor.y <= self.margins.bottom
        bottom = self.margins.bottom if is_held else self.lines - 1
        self.cursor.y = min(self.cursor.y + (count or 1), bottom)

    def pan_up(self, lines=1, **_):
        self._at_top(self.delete_lines, lines)

    def pan_down(self, lines=1, **_):
        self._at_top(self.insert_lines, lines)

    def _at_top(self, edit, lines):
        place = self.cursor.x, self.cursor.y
        self.cursor.y = self.margins.top if self.margins else 0
        for y in range(self.lines):  # pyte moves only the rows that it has written to
            self.buffer[y]
        edit(lines)
        self.cursor.x, self.cursor.y = place


class Stream(pyte.ByteStream):
    csi = {**pyte.ByteStream.csi, "S": "pan_up", "T": "pan_down"}
    events = frozenset({*pyte.ByteStream.events, "pan_up", "pan_down"})


class Terminal(User):
    def __init__(self, folder, *arguments, size=(80, 24), env=None, term="xterm-256color"):
        self.screen = Screen(*size)
        self.output = bytearray()
        self._stream = Stream(self.screen)
        self.fd, tty = os.openpty()
        self.resize(*size)
        options = {"cwd": folder, "env": (env or os.environ) | {"TERM": term}, "stdin": tty}
        if BOB is warm.BOB and warm.suits(options["env"]):
            self.process = warm.Forked([*BOB, *arguments], start_new_session=True, **options)
        else:
            command = [sys.executable, "-c", _TAKE_TERMINAL, *BOB, *arguments]
            self.process = subprocess.Popen(command, **options)
        os.close(tty)

    @property
    def text(self):
        if self.screen.dirty:
            self.screen.dirty.clear()
            self._text = "\n".join(self.screen.display)
        return self._text

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def press(self, *keys):
        """Send the keys in one burst, as ssh does."""
        os.write(self.fd, "".join(keys).encode())

    def until(self, condition, limit=LIMIT_SECONDS):
        deadline = time.monotonic() + limit
        while self._read(0) or not condition():
            assert time.monotonic() < deadline, f"the condition never held:\n{self.text}"
            self._read(0.01)

    def find(self, text):
        """The column and row where the text starts."""
        row = next(y for y, line in enumerate(self.screen.display) if text in line)
        return self.screen.display[row].index(text), row

    def approval_is_armed(self, hint="n reject"):
        if hint not in self.text:
            return False
        column, row = self.find(hint)
        return self.screen.buffer[row][column].bold

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def close(self):
        self.process.terminate()
        try:
            self.exit_code()
        finally:
            self.process.kill()
            os.close(self.fd)

    def _read(self, timeout):
        if not select.select([self.fd], [], [], timeout)[0]:
            return False
        try:
            data = os.read(self.fd, 1 << 16)
        except OSError:  # the program has closed the terminal
            return False
        self.output += data
        # The emulator would print the tail of the keyboard-protocol requests.
        self._stream.feed(re.sub(rb"\x1b\[[<>]\d*u", b"", data))
        return bool(data)
