"""Reads a streamed body in few, large parts: waking for each small one costs more than its work."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager

import httpx

GATHER_SECONDS = 0.02
FREE_READS = 20
"""A short answer, such as most tool calls, is never held up."""
_LARGE_BYTES = 16 * 1024


async def gathered(response: httpx.Response) -> AsyncGenerator[bytes, None]:
    """All that each read of the socket brought, where httpx would yield every HTTP chunk."""
    pile: list[bytes] = []
    arrived, taken = asyncio.Event(), asyncio.Event()

    async def pile_up() -> None:
        try:
            with _paced(response, taken):
                async for chunk in response.aiter_bytes():
                    if not pile:
                        arrived.set()
                        taken.clear()
                    pile.append(chunk)
        finally:
            arrived.set()

    taken.set()
    reader = asyncio.create_task(pile_up())
    try:
        while pile or not reader.done():
            await arrived.wait()
            data = b"".join(pile)
            pile.clear()
            arrived.clear()
            taken.set()
            if data:
                yield data
        reader.result()
    finally:
        if reader.cancel():
            await asyncio.wait([reader])
        if not reader.cancelled():
            reader.exception()  # a break after the last part that was wanted is no news


@contextmanager
def _paced(response: httpx.Response, taken: asyncio.Event) -> Iterator[None]:
    """Keeps the socket's reads apart, so that a fast stream gathers in the kernel meanwhile."""
    stream = response.extensions["network_stream"]
    read, reads, due = type(stream).read, 0, 0.0

    async def paced_read(max_bytes: int, timeout: float | None = None) -> bytes:  # noqa: ASYNC109
        nonlocal reads, due
        if (wait := due - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        await taken.wait()
        data: bytes = await read(stream, max_bytes, timeout)
        reads += 1
        if reads >= FREE_READS and len(data) < _LARGE_BYTES:
            due = time.monotonic() + GATHER_SECONDS
        return data

    stream.read = paced_read
    try:
        yield
    finally:
        if vars(stream).get("read") is paced_read:  # the connection may be serving another by now
            del stream.read
