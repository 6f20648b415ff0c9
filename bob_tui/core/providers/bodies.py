"""Reads a response's body in parts of a bounded size, however tightly it is packed.

httpx unpacks each read whole, and a few hundred bytes can stand for gigabytes.
"""

import asyncio
import zlib
from collections.abc import AsyncGenerator
from contextlib import aclosing

import httpx

from bob_tui.core.network.gathering import gathered
from bob_tui.core.providers.faults import Fault

ACCEPTED_PACKING = {"Accept-Encoding": "gzip"}
_PART_BYTES = 64 * 1024
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


async def parts_of(response: httpx.Response, host: str) -> AsyncGenerator[bytes, None]:
    # Without the header, httpx hands the bytes over as they came.
    packing = response.headers.pop("Content-Encoding", "").lower()
    is_packed = any(name in packing for name in ("gzip", "deflate", "br", "zstd"))
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    async with aclosing(gathered(response)) as chunks:
        async for chunk in chunks:
            if not is_packed:
                yield chunk
                continue
            try:
                while not unpacker.eof and (part := unpacker.decompress(chunk, _PART_BYTES)):
                    yield part
                    chunk = unpacker.unconsumed_tail
                    await asyncio.sleep(0)  # so that an interrupt or a time limit gets through
            except zlib.error:
                advice = "check the endpoint and any proxy on the way"
                raise Fault(
                    "lasting", f"{host} sent a body that is no valid gzip; {advice}."
                ) from None


async def read_start(response: httpx.Response, host: str, size: int, into: bytearray) -> None:
    """What has come stays in `into` when the rest fails."""
    async with aclosing(parts_of(response, host)) as parts:
        async for part in parts:
            into += part[: size - len(into)]
            if len(into) == size:
                return
