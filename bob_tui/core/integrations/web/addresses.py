"""What a URL points at, judged without any lookup or connection."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import httpx

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.wording import abridged

Address = IPv4Address | IPv6Address

URL_CHARS = 8000

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)  # but not host:port
_NAME = re.compile(r"(?=.{1,254}$)[\w-]{1,63}(\.[\w-]{1,63})*\.?", re.ASCII)
_CARRY_IPV4 = tuple(map(IPv6Network, ("::ffff:0:0/96", "64:ff9b::/96")))  # mapped, and NAT64
_LOCAL_DOMAINS = (".local", ".internal", ".home.arpa")


@frozen
class Target:
    url: httpx.URL
    name: str
    """In ASCII, so that no letter of another script passes for a Latin one."""
    addresses: tuple[Address, ...]
    """Empty where only a lookup can tell."""

    @property
    def host(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name.removesuffix(".")
        return f"{name}:{self.url.port}" if self.url.port else name


def typed_target(text: str) -> Target:
    """As people write it: perhaps in angle brackets, or without a scheme."""
    text = text.strip().lstrip("\ufeff<").rstrip(">").strip()
    if _SCHEME.match(text):
        return target_of(text)
    target = target_of(f"https://{text.removeprefix('//')}")
    is_local = any(map(private_kind, target.addresses))
    return target_of(f"http://{text.removeprefix('//')}") if is_local else target


def target_of(text: str) -> Target:
    if len(text) > URL_CHARS:
        raise ToolError(f"The URL is over the limit of {URL_CHARS:,} characters.")
    invalid = ToolError(f'"{abridged(text, 200)}" is not a valid URL, such as https://host/path.')
    try:
        url = httpx.URL(text).copy_with(fragment=None)
        url.host  # noqa: B018 (raises for broken punycode)
    except (httpx.InvalidURL, ValueError):
        raise invalid from None
    if url.scheme not in ("http", "https"):
        raise ToolError(f"Only http and https can be fetched, not {abridged(url.scheme, 30)}.")
    if url.userinfo:
        raise ToolError("The URL holds a user name or password. BOB fetches without signing in.")
    name = url.raw_host.decode()
    if "%" in name or not (url.port is None or 0 < url.port < 65536):
        raise invalid
    if address := _numeric(name):
        return Target(url.copy_with(host=str(address)), str(address), (address,))
    if not _NAME.fullmatch(name):
        raise invalid
    is_localhost = f".{name}".removesuffix(".").endswith(".localhost")
    return Target(url, name, (IPv4Address("127.0.0.1"), IPv6Address("::1")) * is_localhost)


def private_kind(address: Address) -> str:
    """Such as "loopback". Empty for an address on the public internet."""
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRY_IPV4):
            return private_kind(IPv4Address(address.packed[-4:]))
        if address.sixtofour:
            return private_kind(address.sixtofour)
        if address.is_site_local:
            return "private"
    if address.is_loopback or address.is_unspecified:  # 0.0.0.0 reaches this machine too
        return "loopback"
    if address.is_link_local:
        return "link-local"
    return (
        "" if address.is_global and not (address.is_multicast or address.is_reserved) else "private"
    )


def is_local_name(name: str) -> bool:
    """Whether only a private network can have it."""
    name = name.removesuffix(".")
    return "." not in name or name.endswith(_LOCAL_DOMAINS)


def _numeric(name: str) -> Address | None:
    with suppress(ValueError):
        return ip_address(name)
    with suppress(OSError):  # resolvers also take 2130706433, 0x7f.1 and 127.1
        return IPv4Address(socket.inet_aton(name.removesuffix(".")))
    return None
