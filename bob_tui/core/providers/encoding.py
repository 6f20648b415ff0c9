"""The JSON of a request. Most of it is that of the one before, and is not written again."""

import json
from collections import defaultdict
from typing import Any

from bob_tui.core.reuse import Reuse

_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class BodyEncoder:
    """Any thread may use it. What it is given must not be changed afterwards."""

    def __init__(self) -> None:
        self._lists: defaultdict[str, Reuse] = defaultdict(Reuse)

    def encode(self, body: dict[str, Any]) -> bytes:
        parts: list[bytes] = []
        for name, value in body.items():
            parts += [b"," if parts else b"{", _encode(name), b":"]
            if isinstance(value, list):
                parts += [b"[", b",".join(self._lists[name].map(_encode, value)), b"]"]
            else:
                parts.append(_encode(value))
        return b"".join([*parts, b"}"])


def _encode(value: Any) -> bytes:
    return _dumps(value).encode(errors="replace")  # no server accepts a lone surrogate
