"""Finds the end of JSON in running text, and converts it without raising."""

import json
import re
from typing import Any

# A string that never closes runs to the end of the text, so no search is repeated.
STRING = r""""[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?"""
_STRUCTURE = re.compile(STRING + r"|[][{}<`✿]", re.DOTALL)


def bracketed_end(text: str, start: int) -> int:
    """Just past the bracket that closes the one at `start`, or where markup cuts it short."""
    depth = 0
    for token in _STRUCTURE.finditer(text, start):
        first = text[token.start()]
        if first in "<`✿":
            return token.start()
        depth += (first in "[{") - (first in "]}")
        if depth == 0:
            return token.end()
    return len(text)


def load(text: str, otherwise: Any = None) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return otherwise


def dump(value: Any) -> str:
    # Half a surrogate pair stays an escape, as it could be neither saved nor sent.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
