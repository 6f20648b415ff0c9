"""Turns what went wrong with a request into one sentence with the cause and the fix."""

import json
import ssl
from typing import Any
from urllib.parse import urlsplit

import httpx

from bob_tui.core.providers.auth import key_advice
from bob_tui.core.settings.model import Profile

_QUOTE_CHARS = 300
_OVERFLOW_SIGNS = ("context length", "context_length", "context size", "context window", "too long")


def host_of(profile: Profile) -> str:
    return urlsplit(profile.endpoint).netloc.rpartition("@")[2]


def explain_status(profile: Profile, status: int, body: str) -> str:
    name = f'profile "{profile.name}"'
    if status in (401, 403):
        cause, fix = f"refused the credentials of {name}", key_advice(profile)
    elif status == 404 or 300 <= status < 400:
        cause, fix = "has no such path or model", f"check the endpoint and model of {name}"
    elif status in (402, 429):
        cause, fix = "is limiting requests", "wait a moment, or check the account's quota"
    elif status >= 500:
        cause, fix = "failed", "try again, or look at the server's log"
    elif any(sign in body.lower() for sign in _OVERFLOW_SIGNS):
        cause, fix = "found the chat too long", "start a new chat, or use a larger context window"
    else:
        cause, fix = "refused the request", f"check the settings of {name}"
    said = server_message(body)
    return f"{host_of(profile)} {cause} (HTTP {status}{': ' if said else ''}{said}); {fix}."


def explain_transport(profile: Profile, error: httpx.HTTPError) -> str:
    host = host_of(profile)
    root: BaseException = error
    while (earlier := root.__cause__ or root.__context__) and not isinstance(root, ssl.SSLError):
        root = earlier
    if isinstance(root, ssl.SSLCertVerificationError):
        return (
            f"The certificate of {host} is not trusted ({root.verify_message}); add its "
            "authority to the system's store, or name its file in SSL_CERT_FILE."
        )
    if isinstance(error, httpx.ProxyError):
        return f"The proxy would not connect to {host} ({error}); check HTTPS_PROXY and NO_PROXY."
    if isinstance(error, httpx.ReadTimeout):
        return (
            f"{host} sent nothing for {profile.first_token_timeout_seconds:g} seconds; try "
            "again, or raise firstTokenTimeoutSeconds."
        )
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        reason = "connection refused" if isinstance(root, ConnectionRefusedError) else str(error)
        return (
            f"Cannot reach {host} ({reason or 'no answer'}); start the server, or correct the "
            f'endpoint of profile "{profile.name}".'
        )
    return f"The connection to {host} broke before the answer was complete; try again."


def server_message(body: str) -> str:
    """The human part of an error body, in any of the shapes that servers use."""
    value: Any
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        value = "" if body.lstrip().startswith("<") else body
    while isinstance(value, dict | list) and value:
        if isinstance(value, list):
            value = value[0]
        else:
            known = (value[key] for key in ("error", "message", "detail", "msg") if value.get(key))
            value = next(known, None) or json.dumps(value)
    return " ".join(str(value or "").split())[:_QUOTE_CHARS].rstrip(".")
