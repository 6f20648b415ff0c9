"""The keys that this process has seen, so that none is written to a log or a saved chat."""

import json

MASK = "[key]"
_SHORTEST_KEY = 12  # local servers take words such as "ollama", which chats may well contain

_keys: list[str] = []  # only ever appended to, which any thread may do


def remember(key: str) -> None:
    if len(key) >= _SHORTEST_KEY and key not in _keys:
        _keys.extend({key, json.dumps(key)[1:-1]})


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
