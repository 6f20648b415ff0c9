"""Which proxy a URL is meant to use, by the settings and the usual variables."""

import ipaddress
import os
import re
from contextlib import suppress
from dataclasses import field
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from bob_tui.core.frozen import frozen

_DEFAULT_PORTS = {"http": 80, "https": 443}
_ENTRY_WITH_PORT = re.compile(r"(\[.*\]|[^:]*):([0-9]{1,5})")


@frozen
class Proxy:
    url: str = field(repr=False)
    source: str  # the setting or variable to correct

    @property
    def shown(self) -> str:
        """Without credentials, even where the value is no valid URL."""
        scheme, _, rest = self.url.partition("://")
        return f"{scheme}://{re.split('[/?#]', rest.rpartition('@')[2])[0]}"

    @property
    def address(self) -> tuple[str, int] | None:
        """None when BOB cannot use the value."""
        with suppress(ValueError):
            parts = urlsplit(self.url)
            # An unescaped "/" in a password would turn the user name into the host.
            whole = self.url.count("@") == parts.netloc.count("@")
            host = parts.hostname or ""
            if whole and parts.scheme in _DEFAULT_PORTS and re.fullmatch(r"[\w.:-]+", host):
                return host.encode("idna").decode(), parts.port or _DEFAULT_PORTS[parts.scheme]
        return None

    @property
    def unusable(self) -> str:
        return (
            f"The proxy in {self.source} cannot be used; set it to an address such as "
            "http://proxy.example:8080 (not SOCKS, and with any password percent-encoded), "
            "or unset it."
        )


def proxy_for_scheme(configured: str, scheme: str) -> Proxy | None:
    if configured:
        return Proxy(configured, "proxy.url")
    for name in _spellings(f"{scheme}_proxy", "all_proxy"):
        if value := os.environ.get(name, "").strip():
            return Proxy(value if re.match(r"\w+://", value) else f"http://{value}", name)
    return None


def proxy_for_url(configured: str, url: str) -> Proxy | None:
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or _is_near(host):
        return None
    port = port or _DEFAULT_PORTS[parts.scheme]
    if any(_covers(entry, host, port) for entry in exemptions()):
        return None
    return proxy_for_scheme(configured, parts.scheme)


def exemptions() -> list[str]:
    """The entries of NO_PROXY, in both its spellings."""
    listed = ",".join(os.environ.get(name, "") for name in _spellings("no_proxy"))
    return list(dict.fromkeys(re.findall(r"""[^\s,;"']+""", listed.lower())))


def _spellings(*names: str) -> list[str]:
    return [spelling for name in names for spelling in (name, name.upper())]


def _is_near(host: str) -> bool:
    """Whether the host would mean another machine to a proxy."""
    if address := _address(host):
        return address.is_loopback or address.is_link_local or address.is_unspecified
    return f".{host}".endswith(".localhost")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


def _covers(entry: str, host: str, port: int) -> bool:
    entry = entry.rpartition("://")[2].rstrip("/")
    if with_port := _ENTRY_WITH_PORT.fullmatch(entry):
        if int(with_port[2]) != port:
            return False
        entry = with_port[1]
    entry = entry.strip("[]")
    if address := _address(host):
        with suppress(ValueError):
            return address in ipaddress.ip_network(entry, strict=False)
        return fnmatchcase(host, entry)  # such as "10.1.*"
    domain = entry.lstrip("*").strip(".")
    return entry == "*" or f".{host}".endswith(f".{domain}")
