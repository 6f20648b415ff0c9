"""Makes text of the terminal's bytes, and takes its answers about the background out of them."""

import codecs
import re
from collections.abc import Callable

from textual.color import Color

# Every terminal answers the second question, which tells that no answer to the first will come.
ASK_BACKGROUND = "\x1b]11;?\x1b\\\x1b[c"

_ANSWER = re.compile(r"\x1b\]11;([^\x07\x1b]{0,40})(?:\x07|\x1b\\)|\x1b\[\?[\d;]*c")
_BEGUN = re.compile(r"(?:\x1b\](?:1|11|11;[^\x07\x1b]{0,40}\x1b?)?|\x1b\[\?[\d;]{0,80})\Z")
_PERHAPS_BEGUN = re.compile(r"\x1b\[?\Z")
_RGB = re.compile(r"rgba?:" + "/".join(["([0-9a-fA-F]{1,4})"] * 3))
_PAUSES_IN_AN_ANSWER = 10


class Keyboard:
    def __init__(self, encoding: str, on_answer: Callable[[Color | None], None]) -> None:
        self.encoding = encoding
        """The C locale says nothing of the terminal, so there the first umlaut decides it."""
        self.awaits_answer = False
        self._on_answer = on_answer
        self._is_guessing = encoding == "ascii"
        self._decoder = (
            codecs.getincrementaldecoder("utf-8")()
            if self._is_guessing
            else codecs.getincrementaldecoder(encoding)("replace")
        )
        self._held = ""
        self._pauses = 0

    def take(self, data: bytes) -> str:
        """What was typed. No data stands for a pause."""
        text = _ANSWER.sub(self._note, self._held + self._decode(data))
        self._pauses = 0 if data else self._pauses + 1
        begun = _BEGUN.search(text) if self._pauses < _PAUSES_IN_AN_ANSWER else None
        if not begun and data and self.awaits_answer:
            begun = _PERHAPS_BEGUN.search(text)
        self._held = begun[0] if begun else ""
        return text.removesuffix(self._held)

    def _decode(self, data: bytes) -> str:
        if not self._is_guessing:
            return self._decoder.decode(data)
        try:
            text, encoding = self._decoder.decode(data, final=not data), "utf-8"
        except UnicodeDecodeError as error:
            self._decoder.reset()
            text, encoding = error.object.decode("latin-1"), "latin-1"
        if not text.isascii():
            self.encoding = encoding
        return text

    def _note(self, answer: re.Match[str]) -> str:
        self.awaits_answer = answer[1] is not None
        if rgb := _RGB.match(answer[1] or ""):
            red, green, blue = (int((part * 2)[:2], 16) for part in rgb.groups())
            self._on_answer(Color(red, green, blue))
        elif not self.awaits_answer:
            self._on_answer(None)
        return ""
