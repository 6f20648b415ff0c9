"""Turns a request that failed on its way into one sentence with the cause and the fix."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress

import httpx

from bob_tui.core.network.proxies import Proxy
from bob_tui.core.network.router import reason_of, unreachable
from bob_tui.core.settings.values import host_of, is_loopback

PROXY_USED = "bob.proxy"  # the request extension in which the transport leaves its choice

_WRONG_NAME_CODES = (62, 64)  # OpenSSL's, for a host name and an IP address
_OUT_OF_DATE_CODES = (9, 10)
_NOT_TLS_REASONS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG")
_CREDENTIAL_STATUSES = ("401", "407")


class SetupError(httpx.TransportError):
    """A proxy value or certificate file that cannot be used. The message is complete."""


def explain_network(error: httpx.HTTPError, url: str) -> str:
    proxy: Proxy | None = None
    with suppress(RuntimeError):  # raised by an error that has no request
        url, proxy = str(error.request.url), error.request.extensions.get(PROXY_USED)
    host = host_of(url)
    if isinstance(error, SetupError):
        return str(error)
    if isinstance(error, httpx.ProxyError) and proxy:
        return _explain_refusal(str(error), proxy, host)
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return _explain_connecting(error, proxy, url)
    if isinstance(error, httpx.TimeoutException):
        return f"{host} did not answer in time; try again."
    if isinstance(error, httpx.TooManyRedirects | httpx.UnsupportedProtocol):
        return f"The address of {host}, or a redirect from it, leads nowhere; correct the URL."
    if isinstance(error, httpx.LocalProtocolError):  # its text would quote the header
        return f"A header for {host} cannot be sent; remove odd characters from the key or headers."
    return f"The connection to {host} broke before the answer was complete; try again."


def is_lasting(error: httpx.HTTPError) -> bool:
    """Whether the same request is bound to fail again."""
    if isinstance(error, httpx.ProxyError):
        return str(error).startswith((*_CREDENTIAL_STATUSES, "403"))
    if isinstance(error, httpx.ConnectError):
        return _tls_fault(error) is not None
    return isinstance(
        error,
        SetupError | httpx.TooManyRedirects | httpx.UnsupportedProtocol | httpx.LocalProtocolError,
    )


def _explain_refusal(status: str, proxy: Proxy, host: str) -> str:
    if status.startswith(_CREDENTIAL_STATUSES):
        cause, fix = "wants credentials", f"write {proxy.source} as http://USER:PASSWORD@HOST:PORT"
        if "@" in proxy.url:
            cause, fix = "refused the user name and password", f"correct them in {proxy.source}"
        return f"The proxy {proxy.shown} {cause} (HTTP {status[:3]}); {fix}."
    return (
        f"The proxy {proxy.shown} would not connect to {host} (HTTP {status[:80].strip()}); "
        "check the URL, or add the host to NO_PROXY."
    )


def _explain_connecting(error: httpx.HTTPError, proxy: Proxy | None, url: str) -> str:
    host = host_of(url)
    if fault := _tls_fault(error):
        if proxy and proxy.url.lower().startswith("https:"):
            host = f"{host} or the proxy {proxy.shown}"
        return _explain_tls(fault, host)
    causes = list(_causes(error))
    if any(isinstance(cause, ssl.SSLError | ConnectionResetError) for cause in causes):
        return f"The connection to {host} broke while it was being secured; try again."
    root = next((cause for cause in causes if getattr(cause, "errno", None)), error)
    if proxy:
        return unreachable(proxy, reason_of(root))
    if isinstance(root, socket.gaierror):
        fix = "check its spelling, your network or VPN, and whether you need proxy.url"
    elif isinstance(root, ConnectionRefusedError) or is_loopback(url):
        fix = "start the server, or correct the URL"
    else:
        fix = "check your network or VPN, and whether you need proxy.url"
    return f"Cannot reach {host} ({reason_of(root)}); {fix}."


def _explain_tls(fault: ssl.SSLError, host: str) -> str:
    if not isinstance(fault, ssl.SSLCertVerificationError):
        if fault.reason in _NOT_TLS_REASONS:
            return f"{host} does not speak HTTPS on that port; write http://, or correct the port."
        return f"No secure connection to {host} could be agreed ({fault.reason}); ask its owner."
    if fault.verify_code in _WRONG_NAME_CODES:
        return f"The certificate of {host} is for another name; use that name in the URL."
    if fault.verify_code in _OUT_OF_DATE_CODES:
        fix = "check this machine's clock, or have the certificate renewed"
    else:
        fix = "add its authority to the system's store, or name its file in SSL_CERT_FILE"
    return f"The certificate of {host} is not trusted ({fault.verify_message}); {fix}."


def _tls_fault(error: BaseException) -> ssl.SSLError | None:
    """A handshake that was refused, as opposed to one that was cut off."""
    faults = (cause for cause in _causes(error) if isinstance(cause, ssl.SSLError))
    return next(
        (f for f in faults if type(f) in (ssl.SSLError, ssl.SSLCertVerificationError)), None
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        if isinstance(error, BaseExceptionGroup):  # one failure for each address of the host
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__
