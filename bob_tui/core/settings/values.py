"""The kinds of value that settings take. A check's message completes "<setting> …"."""

import ipaddress
import os
import re
from contextlib import suppress
from typing import Annotated
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.alias_generators import to_snake

EMBEDDED_ENDPOINT = "bob:local"
BUILT_IN_REVIEWERS = ("Code Quality", "Security", "Architecture")
_KEY_IN_QUERY = re.compile(r"(?<=[?&])(?:api[-_]?)?key=([^&#]+)&?", re.IGNORECASE)
NAMES_KEY = re.compile(r"key|token|secret|password|^(code|sig)$", re.IGNORECASE)


def is_loopback(url: str) -> bool:
    """Whether the host is written as loopback. No name is looked up."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def host_of(url: str) -> str:
    """The host and port, without any user name or password."""
    return urlsplit(url).netloc.rpartition("@")[2]


def deployment_in(url: str) -> str:
    """The deployment that an Azure URL names, if it names one."""
    found = re.search(r"/deployments/([^/?]+)", url)
    return unquote(found[1]).strip() if found else ""


def take_key(url: str) -> tuple[str, str]:
    """The URL without the API key in its query, and that key."""
    if not (found := _KEY_IN_QUERY.search(url)):
        return url, ""
    return _KEY_IN_QUERY.sub("", url).rstrip("?&"), unquote(found[1])


def hide_keys(url: str, mask: str) -> str:
    """With the mask in place of a password, and of each key in the query."""
    url = re.sub(r"(?<=://)([^/:@\s]*:)?[^/\s]*@", lambda found: f"{found[1] or ''}{mask}@", url)
    return re.sub(
        r"(?<=[?&])([^=&?\s]*)=[^&\s]+",
        lambda found: f"{found[1]}={mask}" if NAMES_KEY.search(found[1]) else found[0],
        url,
    )


def _is_http_url(text: str) -> bool:
    with suppress(ValueError):  # raised for a bad port or address
        url = urlsplit(text)
        has_host = bool(url.hostname) and url.port != 0
        return url.scheme in ("http", "https") and has_host and not re.search(r"\s", text)
    return False


def _endpoint(text: str) -> str:
    if text.lower() == EMBEDDED_ENDPOINT:
        return EMBEDDED_ENDPOINT
    with suppress(ValueError):
        if "://" not in text:
            text = ("http://" if is_loopback(f"//{text}") else "https://") + text
    if not _is_http_url(text):
        spaces = ", without spaces" if re.search(r"\s", text) else ""
        raise ValueError(f"should be a URL such as http://localhost:11434/v1{spaces}")
    return text


def _proxy_url(text: str) -> str:
    if text and "://" not in text:
        text = f"http://{text}"
    if text and not _is_http_url(text):
        socks = ", not SOCKS" if text.lower().startswith("socks") else ""
        raise ValueError(f"should be a URL such as http://proxy.example:8080{socks}")
    return text


def between(least: int, most: int) -> AfterValidator:
    def check(number: float) -> float:
        if not least <= number <= most:
            raise ValueError(f"should be from {least} to {most}")
        return number

    return AfterValidator(check)


def _variable_name(text: str) -> str:
    name = text.removeprefix("$")
    # Many keys are valid names too, but few variables have so long a run of mixed characters.
    is_key = name not in os.environ and any(
        len(word) >= 20 and re.search(r"\d", word) and not word.isupper()
        for word in name.split("_")
    )
    if is_key or (name and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)):
        raise ValueError("should be the name of an environment variable, not the key itself")
    return name


def _header_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("should hold only printable ASCII")
    return text


def _folder_name(text: str) -> str:
    name = text.removeprefix("./").rstrip("/")
    if "/" in name or not name.isprintable() or name.lower() in ("", ".", "..", ".git"):
        raise ValueError("should be the name of one folder in the workspace, such as .bob")
    return name


def _tool_name(text: str) -> str:
    """An MCP tool's name is its server's to spell, and the group subagent is one word."""
    is_bobs = re.fullmatch(r"(?!mcp|subagent)[a-z_-]+", text.lower())
    return to_snake(text) if is_bobs else text.lower()


def _keys(value: object) -> object:
    if isinstance(value, list) and all(isinstance(key, str) for key in value):
        return ", ".join(value)
    if not isinstance(value, str):
        raise ValueError('should be a key such as "ctrl+g", or a list of keys')
    return value


Text = Annotated[str, Field(min_length=1)]
FolderName = Annotated[str, AfterValidator(_folder_name)]
Endpoint = Annotated[Text, AfterValidator(_endpoint)]
OptionalEndpoint = Annotated[str, AfterValidator(lambda text: text and _endpoint(text))]
ProxyUrl = Annotated[str, AfterValidator(_proxy_url)]
VariableName = Annotated[str, AfterValidator(_variable_name)]
HeaderText = Annotated[str, AfterValidator(_header_text)]
ToolName = Annotated[Text, AfterValidator(_tool_name)]
Keys = Annotated[str, BeforeValidator(_keys)]

# Marks that tell the settings screen how to treat a field.
LONG_TEXT = "long text"
NOT_SHOWN = "not shown"
REQUIRED_UNLESS_BUILT_IN = "required unless built in"
NAMES_PROFILE = "models"
NAMES_PROMPT = "system_prompts"
NAMES_CONNECTION = "planning.connections"
