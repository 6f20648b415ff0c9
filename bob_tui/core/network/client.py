"""The one HTTP set-up for all of BOB's traffic. Importing this loads no HTTP library."""

import asyncio
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, TYPE_CHECKING

from bob_tui.core.network.detached import detach
from bob_tui.core.network.proxies import exemptions, proxy_for_scheme, proxy_for_url
from bob_tui.core.network.router import Route, Router, unreachable
from bob_tui.core.settings.model import ProxySettings

if TYPE_CHECKING:
    import httpx

__all__ = ["Network", "Route"]

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT")
_NEVER_PROXIED = ("localhost", "127.0.0.1", "::1", "169.254.169.254")


class Network:
    """`on_route` hears when the way in use changes, on whichever thread made the request."""

    def __init__(
        self, settings: ProxySettings, on_route: Callable[[Route], None] = lambda _: None
    ) -> None:
        self._router = Router(settings, on_route)
        self._lock = threading.Lock()
        self._client: httpx.AsyncClient | None = None
        self._bundle: IO[bytes] | None = None

    def configure(self, settings: ProxySettings) -> None:
        """Applies from the next request on, also to clients already handed out."""
        self._router.configure(settings)

    def client(self) -> "httpx.AsyncClient":
        """The shared client. Slow the first time, so call it from a thread."""
        from bob_tui.core.network.transports import async_client

        with self._lock:
            self._client = self._client or async_client(self._router)
            return self._client

    def separate_client(self) -> "httpx.AsyncClient":
        """Shares no cookie or connection with another. Get it in a thread, and close it."""
        from bob_tui.core.network.transports import async_client

        return async_client(self._router)

    def blocking_client(self) -> "httpx.Client":
        """A new client, which the caller closes."""
        from bob_tui.core.network.transports import blocking_client

        return blocking_client(self._router)

    def proxy_for(self, url: str) -> str:
        """The proxy meant for the URL, bypassed or not, without its credentials."""
        proxy = proxy_for_url(self._router.settings.url, url)
        return proxy.shown if proxy else ""

    async def proxy_problem(self, url: str) -> str:
        """What keeps BOB from reaching the proxy meant for the URL, if anything."""
        proxy = proxy_for_url(self._router.settings.url, url)
        if not proxy:
            return ""
        if not proxy.address:
            return proxy.unusable
        reason = await asyncio.wrap_future(detach(lambda: self._router.check(proxy)))
        if reason and self._router.settings.auto_fallback:
            return (
                f"The proxy {proxy.shown} cannot be reached ({reason}), so BOB connects directly; "
                f"if that is not meant, connect to its network or correct {proxy.source}."
            )
        return reason and unreachable(proxy, reason)

    def subprocess_environment(self) -> dict[str, str]:
        """The environment in which pip or az goes the same way. Blocks while a proxy is checked."""
        ways = {}
        for scheme in ("http", "https"):
            proxy = proxy_for_scheme(self._router.settings.url, scheme)
            if proxy and not self._router.bypasses(proxy):
                ways[f"{scheme}_proxy"] = proxy.url
        exempt = exemptions()
        if ways:  # "*" counts only where it stands alone
            ways["no_proxy"] = "*" if "*" in exempt else ",".join([*exempt, *_NEVER_PROXIED])
        environment = {k: v for k, v in os.environ.items() if k.lower() not in _PROXY_VARIABLES}
        environment |= ways | {name.upper(): value for name, value in ways.items()}
        if not any(environment.get(name) for name in _BUNDLE_VARIABLES):
            with suppress(OSError):  # on a full disk, the program makes do with its own
                environment["REQUESTS_CA_BUNDLE"] = self._bundle_path()
        return environment

    async def aclose(self) -> None:
        client, bundle, self._client, self._bundle = self._client, self._bundle, None, None
        if bundle:
            bundle.close()
        if client:
            await client.aclose()

    def _bundle_path(self) -> str:
        from bob_tui.core.network.certificates import bundle

        with self._lock:
            if not self._bundle:
                with ExitStack() as unless_written:
                    file = unless_written.enter_context(
                        tempfile.NamedTemporaryFile(prefix="bob-", suffix=".pem")
                    )
                    file.write(bundle())
                    file.flush()
                    unless_written.pop_all()
                self._bundle = file
            return self._bundle.name
