"""Server-sent events, as loosely as servers send them.

The libraries for this refuse other content types, drop a last event that lacks its blank line,
or split at U+2028 inside a JSON string.
"""

import json
import re

from bob_tui.core.errors import ProviderError
from bob_tui.core.limits import STREAM_EVENT_BYTES

_USUAL_EVENT = re.compile(rb"(?:event: (?!.*error)[\w.]+\n)?data: (.+)\n\n")


class EventParser:
    """Turns bytes into each event's data. A body with no events counts as one event."""

    def __init__(self) -> None:
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._plain_body: list[bytes] | None = []
        self._held_bytes = 0
        self._after_cr = False
        self._is_error = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if not chunk:
            return []
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        if b"\r" in chunk:
            return self._feed_lines(chunk)
        events, at = [], 0
        while at < len(chunk):
            is_between_events = not self._held_bytes and len(chunk) < STREAM_EVENT_BYTES
            if is_between_events and (usual := _USUAL_EVENT.match(chunk, at)):
                self._plain_body, at = None, usual.end()
                events.append(usual[1])
            else:
                end = chunk.find(b"\n\n", at) + 2
                start, at = at, end if end > 1 else len(chunk)
                events += self._feed_lines(chunk[start:at])
        return events

    def finish(self) -> list[bytes]:
        event = self._end_line() or self._end_event() or b"\n".join(self._plain_body or ())
        return [event] if event.strip() else []

    def _feed_lines(self, chunk: bytes) -> list[bytes]:
        events = []
        for part in chunk.splitlines(keepends=True):
            self._line.append(part)
            self._held_bytes += len(part)
            if self._held_bytes > STREAM_EVENT_BYTES:
                raise ProviderError(
                    "The server sent a single event of over 16 MB; check that the endpoint "
                    "is a model API."
                )
            if part.endswith((b"\n", b"\r")) and (event := self._end_line()):
                events.append(event)
        return events

    def _end_line(self) -> bytes:
        line = b"".join(self._line).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf")
        self._line.clear()
        if line.startswith(b"event:"):
            self._is_error = line[6:].strip() == b"error"
        if line.startswith(b"data:"):
            self._plain_body = None
            self._data.append(line[5:].removeprefix(b" "))
        elif not line and not self._plain_body:
            return self._end_event()
        elif self._plain_body is not None and not line.startswith(b":"):
            self._plain_body.append(line)
        return b""

    def _end_event(self) -> bytes:
        data, is_error = b"\n".join(self._data), self._is_error
        self._data, self._held_bytes, self._is_error = [], 0, False
        if not (data and is_error):
            return data
        # The event's name may be the only sign of a failure.
        said = data if data.startswith(b"{") else json.dumps(data.decode(errors="replace")).encode()
        return b'{"error":%s}' % said
