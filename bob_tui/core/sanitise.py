"""The one sanitiser. Outside text passes through here before it is shown, and only then."""

import re
import unicodedata

_SEQUENCE = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\x9d\n]*(?:\x07|\x1b\\|\x9c)"
    r"|\x1b[ -/]*[0-~]"
)
_CONTROL = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
_INVISIBLE = (
    r"\xad\u061c\u200b-\u200f\u2028\u2029\u2060-\u2064\ufeff\ud800-\udfff\U000e0000-\U000e007f"
)
_DROPPED = re.compile(rf"{_SEQUENCE}|[{_CONTROL}]")
_DROPPED_BUT_COLOUR = re.compile(rf"(\x1b\[[0-9;]{{0,64}}m)|{_DROPPED.pattern}")
_REVEALED = re.compile(rf"[{_CONTROL}{_INVISIBLE}]")
_MASKED = re.compile(rf"[{_CONTROL}\u2028\u2029\ud800-\udfff]")
_LINE_BREAK = re.compile(r"\r+\n?|[\u2028\u2029]")
PICTOGRAPHS = "\u2190-\u2bff\U0001f000-\U0001faff"
_TEXT_JOINER = re.compile(f"\u200d(?![{PICTOGRAPHS}])")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def clean(text: str, *, keep_colour: bool = False) -> str:
    """Drop escape sequences and controls, keeping tabs and newlines.

    With `keep_colour`, colour codes stay for the caller to turn into styles.
    """
    text = _LINE_BREAK.sub("\n", well_formed(text))
    return _DROPPED_BUT_COLOUR.sub(r"\1", text) if keep_colour else _DROPPED.sub("", text)


def reveal(text: str) -> str:
    """Spell out what cannot be seen, for text that the user is asked to judge."""
    return _REVEALED.sub(lambda match: _spell(match[0]), text)


def one_line(text: str) -> str:
    return reveal(text).replace("\n", " ↵ ").replace("\t", " ")


def as_title(text: str) -> str:
    """One line of prose, in which joiners belong to emoji or a script and hide nothing."""
    return one_line(text.replace("\u200c", "").replace("\u200d", ""))


def mask(text: str) -> str:
    """Replace each control with one harmless character, so that an editor's columns hold."""
    return _MASKED.sub(lambda match: _spell(match[0]) if match[0] < " " else "\ufffd", unjoin(text))


def unjoin(text: str) -> str:
    """Rich gives what follows a joiner no width, which is right only in an emoji."""
    return _TEXT_JOINER.sub("\u2060", text)


def well_formed(text: str) -> str:
    """Join surrogate pairs and replace lone halves, which cannot be encoded."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _spell(character: str) -> str:
    code = ord(character)
    if code < 0x20:
        return chr(0x2400 + code)  # the Control Pictures block
    if unicodedata.category(character) == "Cs" and code >> 8 == 0xDC:
        return f"‹{code & 0xFF:02X}›"  # a byte that is not UTF-8
    return f"‹U+{code:04X}›"
