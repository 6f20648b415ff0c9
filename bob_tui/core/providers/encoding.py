"""The JSON of a request. Most of it is that of the one before, and is not written again."""

import json
from typing import Any

_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class BodyEncoder:
    """Any thread may use it. What it is given must not be changed afterwards."""

    def __init__(self) -> None:
        self._lists: dict[str, tuple[list[Any], list[bytes]]] = {}

    def encode(self, body: dict[str, Any]) -> bytes:
        parts: list[bytes] = []
        for name, value in body.items():
            parts += [b"," if parts else b"{", _encode(name), b":"]
            if isinstance(value, list):
                parts += [b"[", b",".join(self._encode_items(name, value)), b"]"]
            else:
                parts.append(_encode(value))
        return b"".join([*parts, b"}"])

    def _encode_items(self, name: str, items: list[Any]) -> list[bytes]:
        earlier, written = self._lists.get(name, ([], []))
        encoded = [
            data if item == old else _encode(item)
            for item, old, data in zip(items, earlier, written, strict=False)
        ]
        encoded += map(_encode, items[len(encoded) :])
        self._lists[name] = items, encoded
        return encoded


def _encode(value: Any) -> bytes:
    return _dumps(value).encode(errors="replace")  # no server accepts a lone surrogate
