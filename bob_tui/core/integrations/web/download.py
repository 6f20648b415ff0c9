"""Reads an answer's body, and never holds more of it than the limit."""

import asyncio
import gzip
import io
import zlib

import httpx

from bob_tui.core.errors import ToolError
from bob_tui.core.limits import MB
from bob_tui.core.wording import abridged

BODY_BYTES = 10 * MB
SECONDS = 30
# httpx would unpack without a limit, so BOB asks only for what it unpacks itself.
GZIP_ONLY = {"Accept-Encoding": "gzip"}


async def read_body(response: httpx.Response, sender: str) -> bytes:
    too_large = ToolError(
        f"The answer from {sender} is over the limit of 10 MB. Look for a smaller page."
    )
    coding = response.headers.get("Content-Encoding", "").strip().lower()
    if coding not in ("", "identity", "gzip", "x-gzip"):
        raise ToolError(f"{sender} packed its answer as {abridged(coding, 40)}, not as gzip.")
    if int(response.headers.get("Content-Length", 0)) > BODY_BYTES:
        raise too_large
    received = io.BytesIO()
    async for chunk in response.aiter_raw():
        received.write(chunk)
        if received.tell() > BODY_BYTES:
            raise too_large
    if "gzip" not in coding:
        return received.getvalue()
    received.seek(0)
    try:
        body = await asyncio.to_thread(gzip.GzipFile(fileobj=received).read, BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise ToolError(f"The answer from {sender} is damaged and cannot be unpacked.") from None
    if len(body) > BODY_BYTES:
        raise too_large
    return body


def status_of(response: httpx.Response) -> str:
    """In the standard's words, as the server's own could be anything."""
    code = response.status_code
    return f"HTTP {code} {httpx.codes.get_reason_phrase(code)}".strip()


def when_to_retry(response: httpx.Response) -> str:
    wait = response.headers.get("Retry-After", "").strip()
    return f"Try again in {wait} s." if wait.isdecimal() and len(wait) < 9 else "Try again later."
