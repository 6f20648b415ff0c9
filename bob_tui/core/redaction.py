"""The keys that this process has seen, so that none is written to a log or a saved chat."""

import json

MASK = "[key]"
_SHORTEST_KEY = 12  # local servers take words such as "ollama", which chats may well contain

_keys: frozenset[str] = frozenset()


def remember(key: str) -> None:
    global _keys
    if len(key) >= _SHORTEST_KEY:
        _keys |= {key, json.dumps(key)[1:-1]}


def redact(text: str) -> str:
    for key in _keys:
        text = text.replace(key, MASK)
    return text
