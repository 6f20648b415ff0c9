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
        """The marks go onto the parts, so that the whole is copied only once."""
        parts: list[bytes] = []
        for name, value in body.items():
            if value and isinstance(value, list):
                items = self._lists[name].map(_encode, value)
                items[0] = b"%s:[%s" % (_encode(name), items[0])
                items[-1] += b"]"
                parts += items
            else:
                parts.append(b"%s:%s" % (_encode(name), _encode(value)))
        parts[0] = b"{" + parts[0]
        parts[-1] += b"}"
        return b",".join(parts)


def _encode(value: Any) -> bytes:
    return _dumps(value).encode(errors="replace")  # no server accepts a lone surrogate
