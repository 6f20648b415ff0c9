"""Keys as people write them, as Textual names them, and as BOB shows them."""

import re
import string

from bob_tui.core.errors import BobError

_MODIFIERS = {
    **dict.fromkeys(("alt", "meta", "option", "opt", "m"), "alt"),
    **dict.fromkeys(("ctrl", "control", "ctl", "strg", "c"), "ctrl"),
    **dict.fromkeys(("shift", "umschalt", "s"), "shift"),
}
_SPELLINGS = {
    "esc": "escape",
    "return": "enter",
    "del": "delete",
    "ins": "insert",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "pgdown": "pagedown",
}
_LABELS = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "ctrl+@": "Ctrl+Space"}
_MOVING = ("up", "down", "left", "right", "home", "end", "pageup", "pagedown")
_TYPING = ("enter", "tab", "space", "backspace", "delete")
_CHARACTERS = tuple(string.ascii_lowercase + string.digits)
_FREE = ("insert", "escape", *(f"f{number}" for number in range(1, 13)))
_REFUSED = {
    "ctrl+c": "always interrupts or quits",
    "ctrl+z": "suspends BOB",
    "ctrl+h": "is Backspace to a terminal",
    "ctrl+i": "is Tab to a terminal",
    "ctrl+m": "is Enter to a terminal",
    **dict.fromkeys(("alt+b", "ctrl+left", "ctrl+right"), "moves by a word"),
    **dict.fromkeys(("alt+f3", "ctrl+f3", "shift+f3"), "is read as the terminal's own report"),
    **dict.fromkeys(
        (f"alt+{name}" for name in (*_TYPING, "escape")), "arrives without its Alt in tmux"
    ),
}


def parse(written: str) -> tuple[str, ...]:
    """Textual's names for the key. One that BOB cannot give to an action is an error."""
    words = re.sub(r"^\^(?=.)", "ctrl+", written.strip().lower())
    words = re.sub(r"page[\s_-]+", "page", words)
    *held, name = re.split(r"\s*[+_-]\s*(?=.)|\s+", words)
    name = _SPELLINGS.get(name, name)
    is_known = name in (*_MOVING, *_TYPING, *_CHARACTERS, *_FREE) or (len(name) == 1 and not held)
    if not is_known or not _MODIFIERS.keys() >= set(held):
        raise BobError(f'"{written.strip()}" is not a key that BOB knows. Write Ctrl+K or F7')
    modifiers = sorted({_MODIFIERS[word] for word in held})
    key = "+".join([*modifiers, name])
    if reason := _REFUSED.get(key) or _why_not(modifiers, name):
        raise BobError(f"{label(key)} {reason}")
    return (key, "ctrl+@") if key == "ctrl+space" else (key,)


def label(key: str) -> str:
    return _LABELS.get(key) or "+".join(_LABELS.get(part, part.title()) for part in key.split("+"))


def _why_not(modifiers: list[str], name: str) -> str:
    if "ctrl" in modifiers and "alt" in modifiers:
        return "is AltGr on many keyboards, and types a character"
    if name.isdigit() and modifiers not in ([], ["shift"]):
        return "does not arrive as such from most terminals"
    is_plain = not modifiers or (modifiers == ["shift"] and name not in ("enter", "tab"))
    return "is needed for typing" if is_plain and name not in _FREE else ""
