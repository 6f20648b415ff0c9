"""Whether to use a proxy just now. Any thread may ask, and nothing runs between requests."""

import asyncio
import os
import socket
import threading
import time
from collections.abc import Callable
from typing import Literal

from bob_tui.core.network.detached import detach
from bob_tui.core.network.proxies import Proxy
from bob_tui.core.settings.model import ProxySettings

Route = Literal["", "proxy", "direct"]  # no proxy applies; it is used; it is bypassed


class Router:
    def __init__(self, settings: ProxySettings, on_route: Callable[[Route], None]) -> None:
        self.settings = settings
        self._on_route = on_route
        self._route: Route = ""
        self._lock = threading.Lock()
        self._failed_at: dict[Proxy, float] = {}

    def configure(self, settings: ProxySettings) -> None:
        if settings != self.settings:
            self.settings, self._failed_at = settings, {}

    def bypasses(self, proxy: Proxy) -> bool:
        """Blocks for the check. It precedes each request, as a VPN may drop at any time."""
        if not self._may_bypass(proxy):
            return False
        failed_at = self._failed_at.get(proxy)
        interval = self.settings.recheck_interval_minutes * 60
        if failed_at is not None and time.monotonic() - failed_at < interval:
            return True
        if not self.check(proxy):
            return False
        self._failed_at[proxy] = time.monotonic()
        return True

    async def abypasses(self, proxy: Proxy) -> bool:
        if not self._may_bypass(proxy):
            return False
        return await asyncio.wrap_future(detach(lambda: self.bypasses(proxy)))

    def check(self, proxy: Proxy) -> str:
        """Why the proxy takes no connection; empty if it does."""
        address, seconds = proxy.address, min(self.settings.check_timeout_ms, 600_000) / 1000
        assert address
        try:
            # The socket's own timeout leaves out the name lookup, which hangs off the VPN.
            detach(lambda: socket.create_connection(address, seconds).close()).result(seconds)
        except OSError as error:
            return reason_of(error)
        return ""

    def announce(self, route: Route) -> None:
        with self._lock:
            if route != self._route:
                self._route = route
                self._on_route(route)

    def _may_bypass(self, proxy: Proxy) -> bool:
        return self.settings.auto_fallback and proxy.address is not None


def reason_of(error: BaseException) -> str:
    if isinstance(error, socket.gaierror):
        return "its name was not found"
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return "no answer"


def unreachable(proxy: Proxy, reason: str) -> str:
    return (
        f"Cannot reach the proxy {proxy.shown} ({reason}); connect to its network, correct "
        f"{proxy.source}, or turn on proxy.autoFallback."
    )
