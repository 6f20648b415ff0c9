"""All that the chat writes. It only ever adds to what is there, and passes no control code on."""

import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from bob_tui.cli.streams import output_failure, write_all
from bob_tui.cli.terminal import SCREEN, terminal_encoding
from bob_tui.core.sanitise import clean, reveal

_TERMINAL_GONE = (errno.EIO, errno.ENXIO)
_LONGEST_WORD = 80
_PUNCTUATION = {"…": "...", "“": '"', "”": '"', "„": '"', "\u2018": "'", "\u2019": "'", "—": "--"}
_PUNCTUATION |= {"\u2013": "-", "\u2212": "-", "\xa0": " "}
_CONTROL_PICTURE = re.compile("[\u2400-\u241f]")
_SPELLED = re.compile(r"‹((?:U\+)?[0-9A-F]+)›")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# The core words its summaries and its advice for the full screen.
_REWORDED = (
    (r"\+(\d+) \u2212(\d+)", r"\1 added, \2 removed"),
    (r" · ", ", "),
    (r" ↵ ", " "),
    (r" → ", " to "),
    (r"with Esc in the chat", "with Ctrl+C"),
    (r"remove them: Up, then Delete", "remove them with /queue"),
)


def in_words(text: str) -> str:
    """For what the core has worded."""
    for pattern, words in _REWORDED:
        text = re.sub(pattern, words, text)
    return text


class Printer:
    def __init__(self) -> None:
        self.encoding = terminal_encoding()
        self.open_prompt = ""
        """The prompt that the cursor stands behind."""
        self._is_mid_line = False
        self.is_streaming = False
        self._unfinished_word = ""
        self._held: list[str] | None = None

    def say(self, *lines: str) -> None:
        self.end_line()
        self._write("".join(f"{clean(line)}\n" for line in lines))

    def quote(self, heading: str, text: str) -> None:
        """Outside text never starts a line, where it could pass for BOB's own words."""
        self.say(f"{heading} {clean(text).strip()}".replace("\n", "\n  "))

    def block(self, text: str) -> None:
        self.say(*(f"  {line}" for line in clean(text).strip("\n").split("\n")))

    def exact(self, text: str) -> str:
        """For one line that the user must judge: nothing in it is dropped or made to look alike."""
        text = _SPELLED.sub(r"<\1>", reveal(text)).replace("\n", "<U+000A>")
        text = _CONTROL_PICTURE.sub(lambda found: _code(chr(ord(found[0]) - 0x2400)), text)
        return self._encodable(text, {})

    def listing(self, rows: Iterable[str]) -> None:
        for number, row in enumerate(rows, 1):
            self.quote(f"{number}.", row)

    def stream(self, speaker: str, piece: str) -> None:
        """Whole words only, as a screen reader speaks each write as it comes."""
        text = self._unfinished_word + piece
        end = len(text[: max(text.rfind(" "), text.rfind("\n"), 0)].rstrip())
        if len(text) - end > _LONGEST_WORD:
            end = len(text)
        self._unfinished_word = ""
        self._write_words(speaker, text[:end])
        self._unfinished_word = text[end:]

    def end_stream(self, speaker: str) -> None:
        rest, self._unfinished_word = self._unfinished_word, ""
        self._write_words(speaker, rest.rstrip())
        if self.is_streaming:
            self.end_line()

    def prompt(self, text: str) -> None:
        if self.open_prompt != text:
            self.end_line()
            self._write(clean(text))
            self.open_prompt = text

    def append(self, answer: str) -> None:
        """A pipe has no echo."""
        self._write(clean(answer).replace("\n", "\n  "))
        self.end_line()

    def end_line(self) -> None:
        if self._is_mid_line:
            self._write("\n")
        self.is_streaming, self.open_prompt = False, ""

    def ring(self) -> None:
        was_mid_line = self._is_mid_line
        self._write("\a")
        self._is_mid_line = was_mid_line

    def after_echo(self) -> None:
        """Of a key that leaves the cursor within the line."""
        self._is_mid_line = True

    def line_was_ended(self) -> None:
        """By the terminal's echo of Enter."""
        self._is_mid_line = False
        self.end_line()

    @contextmanager
    def holding_back(self) -> Iterator[None]:
        """While another program has the terminal."""
        self.end_line()
        self._held = held = ["\n"]
        try:
            yield
        finally:
            self._held = None
            self._write("".join(held))

    def _write_words(self, speaker: str, text: str) -> None:
        text = clean(text)
        if not self.is_streaming and text.strip():
            self.end_line()
            self.is_streaming, text = True, f"{speaker} {text.lstrip()}"
        if self.is_streaming:
            self._write(text.replace("\n", "\n  "))

    def _write(self, text: str) -> None:
        if not text:
            return
        self._is_mid_line = not text.endswith("\n")
        if self._held is not None:
            self._held.append(text)
            return
        try:
            write_all(SCREEN, self._encodable(text, _PUNCTUATION).encode(self.encoding))
        except OSError as error:
            if error.errno not in _TERMINAL_GONE:  # which the keyboard reports
                raise output_failure(error) from None

    def _encodable(self, text: str, look_alikes: dict[str, str]) -> str:
        def spell(found: re.Match[str]) -> str:
            with suppress(UnicodeEncodeError):
                found[0].encode(self.encoding)
                return found[0]
            return look_alikes.get(found[0]) or _code(found[0])

        return _NOT_ASCII.sub(spell, text)


def _code(character: str) -> str:
    return f"<U+{ord(character):04X}>"
