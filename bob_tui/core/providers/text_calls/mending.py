"""Mends JSON that is complete but sloppy. Nothing is ever added to it or taken from it.

json-repair trims and splits strings, and closes whatever is open. So it sees only the
punctuation, with a number in place of each key and value, and must give all of them back in order.
"""

import re
from collections.abc import Iterator
from typing import Any

from bob_tui.core.history import parse_arguments
from bob_tui.core.providers.text_calls.json_text import STRING, bracketed_end, dump, load

MAX_SCALARS = 5000

_SCALAR = re.compile(STRING + r"""|[^][{}\s,:"']+""", re.DOTALL)
_COLON = re.compile(r"\s*:")
_ESCAPE = re.compile(r"""\\(?:u[0-9a-fA-F]{4}|.)|["\x00-\x1f]""", re.DOTALL)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def mend_arguments(text: str) -> str:
    """A valid JSON object if `text` evidently holds a whole one, else `text` unchanged."""
    if parse_arguments(text) is not None:
        return text
    encoded = load(text)
    value = load_mended(encoded if isinstance(encoded, str) else text)
    return dump(value) if isinstance(value, dict) else text


def load_mended(text: str) -> Any:
    """The value of an object or array, or None when mending it would take a guess."""
    text = text.strip()
    if (value := load(text)) is not None:
        return value
    # The added space is reached only if the brackets are still open at the end.
    if not text.startswith(("{", "[")) or bracketed_end(text + " ", 0) != len(text):
        return None
    scalars: list[Any] = []

    def number(token: re.Match[str]) -> str:
        if len(scalars) == MAX_SCALARS:
            raise ValueError("too large")
        scalars.append(_scalar(token))
        return f'"{len(scalars) - 1}"'

    try:
        outline = _SCALAR.sub(number, text)
        from json_repair import loads

        numbered = enumerate(scalars)
        value = _restore(loads(outline), numbered)
    except (ValueError, RecursionError):
        return None
    return None if next(numbered, None) else value


def _scalar(token: re.Match[str]) -> Any:
    word = token[0]
    if word[0] in "\"'":
        return load('"' + _ESCAPE.sub(_json_escape, word[1:-1]) + '"')
    if word.isidentifier() and _COLON.match(token.string, token.end()):
        return word
    value = load(_PYTHON_WORDS.get(word, word), otherwise=word)
    if isinstance(value, str):
        raise ValueError("a bare word, as after a quote that was not escaped")
    return value


def _json_escape(escape: re.Match[str]) -> str:
    text = escape[0]
    if text == "\\'":
        return "'"
    is_valid = len(text) == len(r"\u0000") or (len(text) == 2 and text[1] in '"\\/bfnrt')
    return text if is_valid else dump(text)[1:-1]


def _restore(outline: Any, scalars: Iterator[tuple[int, Any]]) -> Any:
    if isinstance(outline, dict):
        return {_restore(key, scalars): _restore(item, scalars) for key, item in outline.items()}
    if isinstance(outline, list):
        return [_restore(item, scalars) for item in outline]
    number, value = next(scalars, (None, None))
    if outline != str(number):
        raise ValueError("the repair added or lost a value")
    return value
