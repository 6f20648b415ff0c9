"""Asks a server which models it has, and with what window one is loaded."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from bob_tui.core.frozen import frozen
from bob_tui.core.providers.connection import Connection
from bob_tui.core.providers.faults import Fault
from bob_tui.core.settings.model import ApiType

WINDOW_SECONDS = 3
_LARGEST_WINDOW = 10**9
_NOT_FOR_CHAT = re.compile(r"embed|whisper|tts|dall-e|moderation|transcribe|gpt-image|realtime")
_LISTED_WINDOWS = (
    "max_input_tokens",
    "max_model_len",
    "context_length",
    "max_context_length",
    "context_window",
)


@frozen
class Found:
    window: int
    server: str = ""
    """Named only for programs that people run themselves."""


async def list_models(connection: Connection, api: ApiType) -> list[str]:
    """Raises `BobError`. Azure lists its catalogue and not the deployments, so it is not asked."""
    if connection.address.is_azure:
        return []
    listing = await connection.fetch(api, _listing_url(connection, api))
    newest_first = sorted(
        _entries(listing, "data"), key=lambda m: str(m.get("created")), reverse=True
    )
    names = (str(model.get("id") or "") for model in newest_first)
    return [
        name for name in names if name and name.isprintable() and not _NOT_FOR_CHAT.search(name)
    ]


async def find_window(
    connection: Connection, api: ApiType, model: str, *, only_ollama: bool = False
) -> Found | None:
    address = connection.address
    root = address.target(api).base.removesuffix("/v1")
    places: list[tuple[str, Callable[[Any, str], Iterator[Any]], str]] = []
    if not address.is_cloud:
        places.append((f"{root}/api/ps", _in_ollama, "Ollama"))
    if not (address.is_cloud or only_ollama):
        places.append((f"{root}/props?model={quote(model)}", _in_llama_cpp, "llama.cpp"))
        places.append((f"{root}/api/v1/models", _in_lm_studio, "LM Studio"))
    if not (address.is_azure or address.is_openai or only_ollama):
        places.append((_listing_url(connection, api), _in_listing, ""))
    with suppress(TimeoutError):
        async with asyncio.timeout(WINDOW_SECONDS):
            for url, read, server in places:
                with suppress(Fault, LookupError, TypeError, AttributeError):
                    for window in read(await connection.fetch(api, url), model):
                        if type(window) is int and 0 < window < _LARGEST_WINDOW:
                            return Found(window, server)
    return None


def _listing_url(connection: Connection, api: ApiType) -> str:
    address = connection.address
    return address.target(api).beside("/models?limit=1000" if address.is_anthropic else "/models")


def _entries(reply: Any, name: str) -> list[dict[str, Any]]:
    entries = reply.get(name) if isinstance(reply, dict) else reply
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def _in_ollama(reply: Any, model: str) -> Iterator[Any]:
    for entry in _entries(reply, "models"):
        if str(entry.get("name")).lower() in (model.lower(), f"{model.lower()}:latest"):
            yield entry["context_length"]


def _in_llama_cpp(reply: Any, _: str) -> Iterator[Any]:
    yield reply["default_generation_settings"]["n_ctx"]


def _in_lm_studio(reply: Any, model: str) -> Iterator[Any]:
    for entry in _entries(reply, "models"):
        for instance in _entries(entry, "loaded_instances"):
            if model in (entry.get("key"), instance.get("id")):
                yield instance["config"]["context_length"]


def _in_listing(reply: Any, model: str) -> Iterator[Any]:
    for entry in _entries(reply, "data"):
        if entry.get("id") == model:
            yield from map(entry.get, _LISTED_WINDOWS)
