"""Fetches one page. Each host is permitted before it is looked up, and judged again after."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from urllib.parse import urljoin

import httpx

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.web import download
from bob_tui.core.integrations.web.addresses import (
    Address,
    Target,
    is_local_name,
    private_kind,
    target_of,
)
from bob_tui.core.integrations.web.content import Page, page_from, require_text
from bob_tui.core.network.client import Network
from bob_tui.core.network.detached import detach
from bob_tui.core.network.faults import explain_network
from bob_tui.core.network.transports import ADDRESSES
from bob_tui.core.permissions.policy import Visit
from bob_tui.core.wording import listed

REDIRECTS = 5
PROXIED_LOOKUP_SECONDS = 5  # behind a proxy, lookups of outside names often go unanswered

_ACCEPT = {"Accept": "text/html, text/markdown, text/plain, application/json, */*;q=0.5"}

Permit = Callable[[Visit], Awaitable[None]]


class _Redirected(Exception):
    pass


async def fetch(target: Target, network: Network, permit: Permit) -> Page:
    try:
        async with asyncio.timeout(download.SECONDS) as deadline:
            return await _Fetch(network, permit, deadline).follow(target)
    except TimeoutError:
        raise ToolError(
            f"Fetching from {target.host} took over the limit of {download.SECONDS} seconds. "
            "Try again later, or another page."
        ) from None


@frozen
class _Fetch:
    network: Network
    permit: Permit
    deadline: asyncio.Timeout

    async def follow(self, target: Target) -> Page:
        first, origin = target, ""
        for _ in range(REDIRECTS + 1):
            addresses = await self._permitted_addresses(target, origin)
            try:
                return await self._get(target, addresses)
            except _Redirected as redirect:
                origin = f"{target.host} redirects here."
                target = _next_target(target, str(redirect))
            except httpx.HTTPError as error:
                raise ToolError(explain_network(error, str(target.url))) from None
        raise ToolError(f"{first.host} redirects more than {REDIRECTS} times, which is the limit.")

    async def _permitted_addresses(self, target: Target, origin: str) -> tuple[Address, ...]:
        url, host, addresses = str(target.url), target.host, target.addresses
        if addresses:
            kind = private_kind(addresses[0])
            reason = f"{origin} This is a {kind} address." if kind else origin
            await self._ask(Visit(url, host, bool(kind), reason.strip()))
            return addresses
        await self._ask(Visit(url, host, reason=origin))  # a lookup can carry data out too
        is_proxied = bool(self.network.proxy_for(url))
        addresses = await _look_up(target.name, PROXIED_LOOKUP_SECONDS if is_proxied else None)
        if private := sorted(filter(private_kind, addresses), key=str):
            named = [*map(str, private)]
            reason = f"{origin} This name leads to {listed(named)} ({private_kind(private[0])})."
            await self._ask(Visit(url, host, True, reason.strip(), ", ".join(named)))
        elif is_proxied and not addresses and is_local_name(target.name):
            reason = f"{origin} This name belongs to a private network behind the proxy."
            await self._ask(Visit(url, host, True, reason.strip()))
        return addresses

    async def _ask(self, visit: Visit) -> None:
        """The user's time does not count."""
        loop = asyncio.get_running_loop()
        left = (self.deadline.when() or 0) - loop.time()
        self.deadline.reschedule(None)
        await self.permit(visit)
        self.deadline.reschedule(loop.time() + left)

    async def _get(self, target: Target, addresses: tuple[Address, ...]) -> Page:
        client = await asyncio.to_thread(self.network.separate_client)
        client.event_hooks["response"].append(_stop_at_redirect)
        headers, pinned = _ACCEPT | download.GZIP_ONLY, {ADDRESSES: [*map(str, addresses)]}
        async with (
            client,
            client.stream("GET", target.url, headers=headers, extensions=pinned) as response,
        ):
            if not response.is_success:
                raise ToolError(_refusal(response, target.host))
            media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
            require_text(media_type)
            body = await download.read_body(response, target.host)
        url, charset = str(target.url), response.charset_encoding
        return await asyncio.wrap_future(detach(lambda: page_from(url, body, media_type, charset)))


async def _look_up(name: str, seconds: float | None) -> tuple[Address, ...]:
    lookup = detach(lambda: socket.getaddrinfo(name, None, type=socket.SOCK_STREAM))
    try:
        found = await asyncio.wait_for(asyncio.wrap_future(lookup), seconds)
    except OSError:  # a proxy may still know the name
        return ()
    return tuple(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


async def _stop_at_redirect(response: httpx.Response) -> None:
    """Before httpx reads the location, as it takes a bad one for a broken connection."""
    if response.has_redirect_location:
        raise _Redirected(response.headers["Location"])


def _next_target(target: Target, location: str) -> Target:
    try:
        return target_of(urljoin(str(target.url), location))
    except ValueError:
        raise ToolError(f"{target.host} redirects to something that is no URL.") from None
    except ToolError as error:
        raise ToolError(f"{target.host} redirects where BOB cannot follow. {error}") from None


def _refusal(response: httpx.Response, host: str) -> str:
    answered, code = f"{host} answered {download.status_of(response)}.", response.status_code
    if response.headers.get("cf-mitigated") == "challenge":
        return f"{host} answered with a bot challenge, which needs a browser. Use another source."
    if code == 429 or response.is_server_error:
        return f"{answered} {download.when_to_retry(response)}"
    if code in (401, 403):
        return f"{answered} The page needs a sign-in or turns programs away; use another source."
    return f"{answered} Check the URL."
