"""What crosses an instance's socket: a first line that every version knows, then JSON lines.

Keys and passphrases cross too, so no message is ever logged.
"""

import asyncio
import hashlib
from dataclasses import fields
from functools import cache
from typing import Any

from bob_tui import __version__
from bob_tui.core import (
    commands,
    draft_queries,
    errors,
    events,
    forms,
    library_queries,
    mcp_queries,
    overviews,
    plans,
    progress,
    queries,
    review_queries,
    reviews,
    search_queries,
    state,
)
from bob_tui.core.errors import BobError
from bob_tui.core.wire import RECORD_TYPES, decode, encode, record

ATTACH, STOP = b"attach\n", b"stop\n"
WELCOME = b"welcome\n"

LINE_BYTES = 1 << 30
_LIGHT_BYTES = 1 << 16
_BOUNDARY = (
    *(commands, events, forms, overviews, plans, progress, reviews, state),
    *(queries, draft_queries, library_queries, mcp_queries, review_queries, search_queries),
)


# From the client, beside commands. The number pairs a request with what answers it.


@record
class Subscribe:
    number: int


@record
class Ask:
    number: int
    request: queries.Query[Any]


@record
class Cancel:
    """Either of the two above."""

    number: int


# From the instance


@record
class Told:
    number: int
    event: events.Event


@record
class Answered:
    number: int
    reply: Any


@record
class Failed:
    number: int
    kind: str
    message: str
    remedy: state.Remedy

    @classmethod
    def of(cls, error: BobError, number: int = 0) -> "Failed":
        known = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
        return cls(number, known.__name__, str(error), error.remedy)

    def error(self) -> BobError:
        error: BobError = getattr(errors, self.kind)(self.message)
        error.remedy = self.remedy
        return error


@record
class Goodbye:
    reason: str


@cache
def version() -> str:
    """Two builds of one release differ here if they could not understand each other."""
    modules = {__name__, *(module.__name__ for module in _BOUNDARY)}
    shapes = sorted(
        (name, [part.name for part in fields(kind)])
        for name, kind in list(RECORD_TYPES.items())
        if kind.__module__ in modules
    )
    return f"{__version__}+{hashlib.sha256(repr(shapes).encode()).hexdigest()[:8]}"


def line_of(message: object) -> bytes:
    # Escapes would triple a text that is not English. Surrogates stand for bytes that are no text.
    return encode(message, as_ascii=False).encode(errors="surrogatepass") + b"\n"


def message_in(line: bytes) -> Any:
    return decode(line.decode(errors="surrogatepass"))


async def encoded(message: object) -> bytes:
    return line_of(message) if _is_light(message) else await asyncio.to_thread(line_of, message)


async def receive(reader: asyncio.StreamReader) -> Any:
    """None once the other end has gone."""
    try:
        line = await reader.readuntil()
    except (asyncio.IncompleteReadError, OSError):
        return None
    return (
        message_in(line) if len(line) < _LIGHT_BYTES else await asyncio.to_thread(message_in, line)
    )


def _is_light(message: object) -> bool:
    left, parts = _LIGHT_BYTES, [message]
    while parts and left > 0:
        part = parts.pop()
        if isinstance(part, str):
            left -= len(part)
        elif isinstance(part, tuple) or hasattr(part, "__dict__"):
            inner = part if isinstance(part, tuple) else vars(part).values()
            left -= 16 * len(inner)
            parts += inner
    return left > 0
