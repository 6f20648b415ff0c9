"""The keys that this process has seen, so that none is written to a log or a saved chat."""

import json
import threading
from urllib.parse import quote

MASK = "[key]"
_SHORTEST_KEY = 12  # local servers take words such as "ollama", which chats may well contain

_keys: tuple[str, ...] = ()  # the longest first, as one key may be the start of another
_adding = threading.Lock()


def remember(key: str) -> None:
    global _keys
    if len(key) >= _SHORTEST_KEY and key not in _keys:
        with _adding:
            _keys = tuple(sorted({*_keys, *_spellings(key)}, key=len, reverse=True))


def _spellings(key: str) -> set[str]:
    """As it is, in a URL, in JSON as PHP and .NET write it, and each of those in JSON again."""
    escaped = json.dumps(key)[1:-1]
    spellings = {key, escaped, escaped.replace("/", "\\/"), escaped.replace("+", "\\u002B")}
    spellings.add(quote(key, safe="", errors="replace"))
    return spellings | {json.dumps(spelling)[1:-1] for spelling in spellings}


def redact(text: str) -> str:
    for key in _keys:
        text = text.replace(key, MASK)
    return text


def blank_out(data: bytes) -> bytes:
    """Like `redact`, but keeps the length."""
    for key in (key.encode(errors="replace") for key in _keys):
        data = data.replace(key, MASK.encode().ljust(len(key), b"*"))
    return data


def longest_key() -> int:
    return max(map(len, _keys), default=0)
