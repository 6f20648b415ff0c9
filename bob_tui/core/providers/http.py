"""The one HTTP set-up, and streaming a model's events over it."""

import asyncio
import json
import ssl
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import httpx
import truststore

from bob_tui import __version__
from bob_tui.core.errors import ProviderError, UsageError
from bob_tui.core.providers.failures import explain_status, explain_transport
from bob_tui.core.providers.sse import EventParser
from bob_tui.core.settings.model import Profile
from bob_tui.core.settings.values import is_loopback

CONNECT_SECONDS = 15
LINGER_SECONDS = 0.1
_ERROR_BODY_BYTES = 64 * 1024


def make_client(url: str, read_seconds: float | None) -> httpx.AsyncClient:
    try:
        return httpx.AsyncClient(
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=not is_loopback(url),  # a proxy cannot reach this machine's loopback
            timeout=httpx.Timeout(read_seconds, connect=CONNECT_SECONDS),
            headers={"User-Agent": f"bob-tui/{__version__}"},
        )
    except (ValueError, ImportError, httpx.InvalidURL):
        raise UsageError(
            "A proxy variable cannot be used; set HTTPS_PROXY, HTTP_PROXY and ALL_PROXY to an "
            "http:// address, or unset them."
        ) from None


class _Pacer:
    """Lets the small chunks of a long stream gather: waking for each costs more than its work."""

    _FREE_CHUNKS = 50
    _SMALL_BYTES = 1024
    _WAITED_SECONDS = 0.0005
    _GATHER_SECONDS = 0.015

    def __init__(self) -> None:
        self._chunks = 0
        self._last = time.monotonic()

    async def after(self, chunk: bytes) -> None:
        self._chunks += 1
        caught_up = time.monotonic() - self._last > self._WAITED_SECONDS
        if caught_up and self._chunks > self._FREE_CHUNKS and len(chunk) < self._SMALL_BYTES:
            await asyncio.sleep(self._GATHER_SECONDS)
        self._last = time.monotonic()


class ModelEndpoint:
    """Posts requests for one profile. The key never appears in the errors it raises."""

    def __init__(self, profile: Profile, url: str, headers: dict[str, str], key: str) -> None:
        self._profile = profile
        self._url = url
        self._key = key
        self._headers = httpx.Headers({"Content-Type": "application/json", **headers})
        self._headers.update(profile.headers)
        self._client = make_client(url, profile.first_token_timeout_seconds or None)

    async def events(self, body: bytes) -> AsyncGenerator[bytes, None]:
        parser = EventParser()
        try:
            async with self._client.stream(
                "POST", self._url, content=body, headers=self._headers
            ) as response:
                if not response.is_success:
                    said = self.redact(await _start_of(response))
                    raise ProviderError(explain_status(self._profile, response.status_code, said))
                pacer = _Pacer()
                async for chunk in response.aiter_bytes():
                    for event in parser.feed(chunk):
                        yield event
                    await pacer.after(chunk)
        except httpx.InvalidURL as error:
            name = self._profile.name
            raise UsageError(f'Correct the endpoint of profile "{name}": {error}') from None
        except httpx.HTTPError as error:
            raise ProviderError(explain_transport(self._profile, error)) from None
        for event in parser.finish():
            yield event

    def redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    async def aclose(self) -> None:
        await self._client.aclose()


async def finish_quietly(events: AsyncGenerator[bytes, None]) -> None:
    """Read to the end after the last event, if it comes soon, so the connection is reused."""
    with suppress(TimeoutError, ProviderError):
        async with asyncio.timeout(LINGER_SECONDS):
            async for _ in events:
                pass


def encode_body(body: dict[str, Any]) -> bytes:
    # "replace" covers lone surrogates, which no server accepts.
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


async def _start_of(response: httpx.Response) -> str:
    body = b""
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > _ERROR_BODY_BYTES:
            break
    return body[:_ERROR_BODY_BYTES].decode(errors="replace")
