"""Transports that choose the way for each request, so that redirects are routed too."""

import asyncio
import socket
import ssl
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Generic, TypeVar
from urllib.parse import unquote, urlsplit

import httpx

from bob_tui import __version__
from bob_tui.core.errors import UsageError
from bob_tui.core.network.faults import PROXY_USED, SetupError
from bob_tui.core.network.proxies import Proxy, proxy_for_url
from bob_tui.core.network.router import Router

NEVER_PROXIED = "bob.never_proxied"  # a request extension that callers may set
# Another, for a client that serves one host: the only addresses at which to reach it directly.
ADDRESSES = "bob.addresses"
CONNECT_SECONDS = 15
NEXT_ADDRESS_SECONDS = 3

_TIMEOUT = httpx.Timeout(60, connect=CONNECT_SECONDS)
_HEADERS = {"User-Agent": f"bob-tui/{__version__}"}

Pool = TypeVar("Pool", httpx.HTTPTransport, httpx.AsyncHTTPTransport)
Way = tuple[Proxy | None, bool]  # through which proxy, and whether any of it needs TLS


def async_client(router: Router) -> httpx.AsyncClient:
    transport = _AsyncTransport(router, httpx.AsyncHTTPTransport)
    transport.pool((None, False))  # imports the rest of the stack while still off the event loop
    return httpx.AsyncClient(
        transport=transport, trust_env=False, timeout=_TIMEOUT, headers=_HEADERS
    )


def blocking_client(router: Router) -> httpx.Client:
    transport = _BlockingTransport(router, httpx.HTTPTransport)
    return httpx.Client(transport=transport, trust_env=False, timeout=_TIMEOUT, headers=_HEADERS)


class _Routing(Generic[Pool]):
    def __init__(self, router: Router, kind: type[Pool]) -> None:
        self._router = router
        self._kind: type[Pool] = kind
        self._pools: dict[Way, Pool] = {}
        self._lock = threading.Lock()

    def pool(self, way: Way) -> Pool:
        with self._lock:
            if way not in self._pools:
                proxy, secure = way
                context = _tls_context(secure)
                via = _httpx_proxy(proxy, context) if proxy else None
                self._pools[way] = self._kind(verify=context, proxy=via)
            return self._pools[way]

    def _meant_proxy(self, request: httpx.Request) -> Proxy | None:
        if request.extensions.get(NEVER_PROXIED):
            return None
        return proxy_for_url(self._router.settings.url, str(request.url))

    def _set_out(self, request: httpx.Request, proxy: Proxy | None, bypassed: bool) -> Way:
        if proxy and not proxy.address:
            raise SetupError(proxy.unusable)
        self._router.announce("direct" if bypassed else "proxy" if proxy else "")
        proxy = request.extensions[PROXY_USED] = None if bypassed else proxy
        if proxy and request.url.scheme == "http":
            # Proxies such as tinyproxy hang up after an answer without saying so. The next request
            # could meet that, and a write must not be sent twice.
            request.headers["Connection"] = "close"
        # A caller's long wait for the answer is not meant for connecting.
        timeouts = request.extensions.get("timeout", {})
        connect = min(timeouts.get("connect") or CONNECT_SECONDS, CONNECT_SECONDS)
        request.extensions["timeout"] = timeouts | {"connect": connect}
        return proxy, "https" in (request.url.scheme, proxy and urlsplit(proxy.url).scheme)


class _AsyncTransport(_Routing[httpx.AsyncHTTPTransport], httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self._meant_proxy(request)
        way = self._set_out(request, proxy, bool(proxy and await self._router.abypasses(proxy)))
        pool = self._pools.get(way) or await asyncio.to_thread(self.pool, way)
        if ADDRESSES in request.extensions and not request.extensions[PROXY_USED]:
            return await _send_to(request.extensions[ADDRESSES], request, pool)
        response = await pool.handle_async_request(request)
        if refusal := _proxy_refusal(request, response):
            await response.aclose()
            raise refusal
        return response

    async def aclose(self) -> None:
        for pool in list(self._pools.values()):
            await pool.aclose()


class _BlockingTransport(_Routing[httpx.HTTPTransport], httpx.BaseTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self._meant_proxy(request)
        way = self._set_out(request, proxy, bool(proxy and self._router.bypasses(proxy)))
        response = self.pool(way).handle_request(request)
        if refusal := _proxy_refusal(request, response):
            response.close()
            raise refusal
        return response

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()


async def _send_to(
    addresses: Sequence[str], request: httpx.Request, pool: httpx.AsyncHTTPTransport
) -> httpx.Response:
    """A second lookup could give another address than the one that the caller has judged."""
    if not addresses:
        raise httpx.ConnectError("") from socket.gaierror(socket.EAI_NONAME, "")

    async def send(address: str, **timeouts: float) -> httpx.Response:
        extensions = dict(request.extensions)
        extensions["sni_hostname"] = request.url.raw_host.decode().removesuffix(".")
        extensions["timeout"] = extensions["timeout"] | timeouts
        url, headers = request.url.copy_with(host=address), request.headers
        return await pool.handle_async_request(
            httpx.Request(
                request.method, url, headers=headers, stream=request.stream, extensions=extensions
            )
        )

    for address in addresses[:-1]:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await send(address, connect=NEXT_ADDRESS_SECONDS)
    return await send(addresses[-1])


def _tls_context(secure: bool) -> ssl.SSLContext:
    if not secure:
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # reads no certificates, and trusts none
    from bob_tui.core.network.certificates import tls_context

    try:
        return tls_context()
    except UsageError as error:
        raise SetupError(str(error)) from None


def _httpx_proxy(proxy: Proxy, context: ssl.SSLContext) -> httpx.Proxy:
    parts = urlsplit(proxy.url)
    credentials = unquote(parts.username or ""), unquote(parts.password or "")
    try:
        return httpx.Proxy(
            proxy.shown,
            auth=credentials if any(credentials) else None,
            ssl_context=context if parts.scheme == "https" else None,
        )
    except httpx.InvalidURL:
        raise SetupError(proxy.unusable) from None


def _proxy_refusal(request: httpx.Request, response: httpx.Response) -> httpx.ProxyError | None:
    """Plain HTTP has no tunnel, so a proxy's own errors arrive looking like the server's."""
    if not request.extensions[PROXY_USED] or request.url.scheme != "http":
        return None
    signed = response.headers.get("Server", "").startswith(("tinyproxy", "squid"))
    if response.status_code == 407 or (response.is_error and signed):
        return httpx.ProxyError(f"{response.status_code} {response.reason_phrase}")
    return None
