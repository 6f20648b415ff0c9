"""Carries the SDK's requests, which are made for httpx2, over BOB's HTTP set-up."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from bob_tui.core.integrations.mcp.launch import Remote
from bob_tui.core.integrations.mcp.pipes import TOO_LARGE
from bob_tui.core.limits import STREAM_EVENT_BYTES
from bob_tui.core.network.faults import explain_network
from bob_tui.core.settings.values import host_of

_ADVICE = {
    401: "give it a token in headers; BOB does not sign in through a browser",
    403: "check the token in its headers",
    404: "check the path of its url",
    405: 'check the path of its url, or try "type": "sse"',
}


class Bridge(httpx2.AsyncBaseTransport):
    def __init__(self, client: httpx.AsyncClient, lost: Callable[[str], None]) -> None:
        self._client = client
        self._lost = lost
        self.refusal = ""
        """About the newest answer. The SDK reports none of these with its status."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url = str(request.url)
        ours = httpx.Request(
            request.method,
            url,
            headers=request.headers.raw,
            content=await request.aread(),
            extensions={"timeout": httpx.Timeout(None).as_dict()},
        )
        try:
            response = await self._client.send(ours, stream=True)
        except httpx.HTTPError as error:
            self._lost(explain_network(error, url))
            raise httpx2.TransportError("the connection failed") from None
        if request.method != "DELETE" and (request.method == "POST" or response.status_code != 405):
            self.refusal = _refusal(response.status_code, url)
        return httpx2.Response(
            response.status_code, headers=response.headers.raw, stream=_Body(response, self._lost)
        )


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: httpx.Response, lost: Callable[[str], None]) -> None:
        self._response = response
        self._lost = lost

    async def __aiter__(self) -> AsyncIterator[bytes]:
        # The SDK limits the events of a stream, but not a whole answer.
        is_stream = "event-stream" in self._response.headers.get("content-type", "").lower()
        try:
            async for chunk in self._response.aiter_raw():
                if self._response.num_bytes_downloaded > STREAM_EVENT_BYTES and not is_stream:
                    self._lost(TOO_LARGE)
                    return
                yield chunk
        except httpx.HTTPError as error:
            raise httpx2.ReadError(explain_network(error, str(self._response.url))) from None

    async def aclose(self) -> None:
        await self._response.aclose()


def _refusal(status: int, url: str) -> str:
    if status < 400:
        return ""
    return f"{host_of(url)} answered HTTP {status}; {_ADVICE.get(status, 'try again later')}."


@asynccontextmanager
async def over_http(remote: Remote, bridge: Bridge, user_agent: str) -> AsyncIterator[Any]:
    headers = httpx2.Headers({"User-Agent": user_agent, "Accept-Encoding": "identity"})
    headers.update(remote.headers)
    client = httpx2.AsyncClient(transport=bridge, headers=headers, trust_env=False)
    if remote.is_sse:
        transport = sse_client(
            remote.url,
            httpx_client_factory=lambda *_, **__: client,
            max_sse_event_size=STREAM_EVENT_BYTES,
        )
    else:
        transport = streamable_http_client(
            remote.url, http_client=client, max_sse_event_size=STREAM_EVENT_BYTES
        )
    async with transport as streams:
        yield streams
