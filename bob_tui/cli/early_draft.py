"""The draft box while Textual loads, drawn with the standard library alone.

It only shows what is typed. The keys are kept as they came, and the app acts on them later.
"""

import os
import re
import select
import termios
import threading
import unicodedata
from contextlib import suppress

from bob_tui.cli.streams import write_all
from bob_tui.cli.terminal import SCREEN, await_foreground, is_in_foreground, terminal_encoding

PLACEHOLDER = "Starting. You can type already."
SECOND_SCREEN = "\x1b[?1049h"

_ENTER = SECOND_SCREEN + "\x1b[?25;7l\x1b[?2004h"
_AFRESH = "\x1b[2J\x1b[1;2H\x1b[1;7m BOB \x1b[m"
_LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?1049l\x1b[?25h"
_PIECES = re.compile(
    r"(?s)\x1b\[200~(.*?)(?:\x1b\[201~|\Z)"
    r"|\x1b(?:\][^\x07\x1b]*(?:\x07|\x1b\\)?|\[[0-?]*[ -/]*[@-~]?|O.|[^\x1b])?"
    r"|([^\x00-\x1f\x7f]+)|(.)"
)
_KEPT_BYTES = 4096
_PAUSE_SECONDS = 0.05
_ESCAPE_ALONE = b"\x1b[27u"


class EarlyDraft:
    """It starts a thread, so make it after any fork."""

    def __init__(self) -> None:
        await_foreground()
        self.modes = termios.tcgetattr(0)
        """The terminal's, from before."""
        self.typed = b""
        self.has_text = False
        self._size = (0, 0)
        self._encoding = terminal_encoding()
        self._has_terminal = is_in_foreground()
        if not self._has_terminal:
            return
        self._stop, self._stopper = os.pipe()
        self._thread = threading.Thread(target=self._echo, name="early draft", daemon=True)
        raw = termios.tcgetattr(0)
        raw[0] &= ~(termios.IXON | termios.ICRNL | termios.INLCR | termios.IGNCR)
        raw[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
        # Ctrl+C still signals, as a start that hangs must end. The other two are the app's.
        raw[6][termios.VSUSP] = raw[6][termios.VQUIT] = os.fpathconf(0, "PC_VDISABLE")
        raw[6][termios.VMIN] = 1
        raw[3] |= termios.NOFLSH  # or Ctrl+C would take away the keys that a read waits for
        try:
            termios.tcsetattr(0, termios.TCSANOW, raw)
            self._write(_ENTER + self.show(self._typed_ahead()))
            self._thread.start()
        except BaseException:  # such as Ctrl+C, before anyone has this to close
            self.close()
            raise

    def hand_over(self) -> bool:
        """Stop reading. The caller now has the terminal to restore. False if someone else has."""
        if not self._has_terminal:
            return False
        self._has_terminal = False
        os.close(self._stopper)
        if self._thread.is_alive():
            self._thread.join()
        os.close(self._stop)
        return True

    def close(self) -> None:
        if self.hand_over():
            with suppress(OSError, termios.error):
                self._write(_LEAVE)
                termios.tcsetattr(0, termios.TCSAFLUSH, self.modes)

    def show(self, keys: bytes) -> str:
        """What draws the box with these keys added, where the app will draw it."""
        self.typed += keys
        width, height = os.get_terminal_size(0)
        start, self._size = _AFRESH * ((width, height) != self._size), (width, height)
        if not (keys or start) or width < len(PLACEHOLDER) + 8 or height < 6:
            return start
        text = _as_typed(self.typed[-_KEPT_BYTES:].decode(self._encoding, "ignore"), width - 8)
        self.has_text = bool(text)
        line = f"{text}\x1b[7m \x1b[m" if text else f"\x1b[2m{PLACEHOLDER}\x1b[m"
        a, b, c, d, rule, side, sign = "╭╮╰╯─│›" if self._encoding == "utf-8" else "++++-|>"
        return (
            f"{start}\x1b[{height - 3}H{a}{rule * (width - 2)}{b}"
            f"\x1b[{height - 2}H{side} {sign} {line}\x1b[K\x1b[{width}G{side}"
            f"\x1b[{height - 1}H{c}{rule * (width - 2)}{d}"
        )

    def _typed_ahead(self) -> bytes:
        """Until now the terminal has turned Enter into Ctrl+J, which would not send."""
        keys = os.read(0, 1 << 16) if select.select([0], [], [], 0)[0] else b""
        return keys.replace(b"\n", b"\r") if self.modes[0] & termios.ICRNL else keys

    def _echo(self) -> None:
        waited = [0, self._stop]
        with suppress(OSError):  # the terminal has gone, which the app will find too
            while self._stop not in (ready := select.select(waited, [], [], _PAUSE_SECONDS)[0]):
                keys = os.read(0, 1 << 16) if ready else b""
                if ready and not keys:
                    return
                if not ready:
                    self._end_escape()
                self._write(self.show(keys))
        self._end_escape()

    def _end_escape(self) -> None:
        """The replay has no pauses, so Escape and F would become Alt+F: auto-approve."""
        is_pasting = self.typed.rfind(b"\x1b[200~") > self.typed.rfind(b"\x1b[201~")
        if self.typed.endswith(b"\x1b") and not is_pasting:
            self.typed = self.typed[:-1] + _ESCAPE_ALONE

    def _write(self, text: str) -> None:
        write_all(SCREEN, text.encode(self._encoding, "replace"))


def _as_typed(keys: str, room: int) -> str:
    """The end of the line. Of the editing keys it knows Backspace, Ctrl+U and Ctrl+W."""
    text = ""
    for pasted, letters, control in _PIECES.findall(keys):
        if control in ("\x7f", "\b"):
            text = text[:-1]
        elif control == "\x17":
            text = text.rstrip().removesuffix("".join(text.split()[-1:]))
        elif control in ("\x15", "\r", "\n"):
            text = ""
        text += "".join(each if each.isprintable() else " " for each in pasted + letters)
    for start in reversed(range(len(text))):
        room -= 1 + (unicodedata.east_asian_width(text[start]) in "WF")
        if room < 0:
            return text[start + 1 :]
    return text
