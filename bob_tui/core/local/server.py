"""Runs the embedded model's server on loopback, for as long as BOB runs."""

import asyncio
import os
import secrets
import socket
import time
from contextlib import aclosing
from dataclasses import field
from pathlib import Path

import httpx

from bob_tui.core import redaction
from bob_tui.core.errors import ProviderError, UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.local.child import Child
from bob_tui.core.local.runtimes import Runtime, find_runtime
from bob_tui.core.local.sources import HubModel, check_gguf, find_download, parse_source
from bob_tui.core.network.client import Network
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Profile, ProxySettings
from bob_tui.core.wording import duration

DEFAULT_WINDOW = 32_768
_HOST = "127.0.0.1"
_LOAD_SECONDS = 600
_POLL_SECONDS = 0.1
# llama-server would keep up to 8 GiB of old prompts, which is half of a laptop's memory.
_DEFAULT_VARIABLES = {"LLAMA_ARG_CACHE_RAM": "1024"}


@frozen
class Served:
    endpoint: str
    key: str = field(repr=False)
    window: int
    native_tools: bool


class EmbeddedServer:
    def __init__(self, profile: Profile, folders: Folders) -> None:
        self._profile = profile
        self._folders = folders
        self._child: Child | None = None
        self._starting: asyncio.Task[Served] | None = None

    async def start(self) -> Served:
        """Callers share one start, which goes on when one of them is cancelled."""
        if not self._starting or (self._starting.done() and not self._is_running()):
            self._starting = asyncio.create_task(self._start())
            # Every caller may be gone by the time it fails.
            self._starting.add_done_callback(lambda task: task.cancelled() or task.exception())
        starting = self._starting
        await asyncio.wait([starting])
        if starting.cancelled():
            raise ProviderError("The embedded model was stopped while it loaded; try again.")
        return starting.result()

    async def stop(self) -> None:
        if starting := self._starting:
            self._starting = None
            starting.cancel()
        await self._end_child()

    def _is_running(self) -> bool:
        return self._child is not None and self._child.wait() is None

    async def _end_child(self) -> None:
        if child := self._child:
            self._child = None
            await asyncio.to_thread(child.end)

    async def _start(self) -> Served:
        await self._end_child()
        runtime, model = await asyncio.to_thread(self._locate)
        key = secrets.token_hex(24)
        redaction.remember(key)
        window = self._profile.context_window or DEFAULT_WINDOW
        try:
            port = _free_port()
            options = ["--model", model, "--host", _HOST, "--port", port, "--ctx-size", window]
            child = self._child = Child(
                [*runtime.command, *map(str, options)],
                {**_DEFAULT_VARIABLES, **os.environ, "LLAMA_API_KEY": key},
                self._folders.logs / "local-server.log",
            )
        except OSError as error:
            raise ProviderError(f"Cannot start {runtime.name} ({error}).") from None
        address, deadline = f"http://{_HOST}:{port}", time.monotonic() + _LOAD_SECONDS
        async with aclosing(Network(ProxySettings())) as network:
            client = await asyncio.to_thread(network.client)
            while child.wait() is None and time.monotonic() < deadline:
                if loaded := await _loaded_window(client, address, key):
                    return Served(f"{address}/v1", key, min(window, loaded), runtime.native_tools)
                await asyncio.sleep(_POLL_SECONDS)
        is_late = child.wait() is None
        await self._end_child()
        cause = f"it took over {duration(_LOAD_SECONDS)}" if is_late else child.explain()
        raise ProviderError(
            f"{runtime.name} could not load {model.name}: {cause}. Lower the profile's "
            "contextWindow if memory is short, or choose another model with bob local."
        )

    def _locate(self) -> tuple[Runtime, Path]:
        if not (runtime := find_runtime(self._folders)):
            raise UsageError("Nothing is installed to run the embedded model; run bob local.")
        try:
            source = parse_source(self._profile.model)
            if not isinstance(source, HubModel):
                return runtime, check_gguf(source)
        except UsageError as error:
            raise UsageError(f"{error} Run bob local with it to change the model.") from None
        if not (name := find_download(source, self._folders)):
            raise UsageError(f"The embedded model is not downloaded; run bob local {source}.")
        return runtime, source.folder(self._folders) / name


def _free_port() -> int:
    with socket.create_server((_HOST, 0)) as probe:
        return int(probe.getsockname()[1])


async def _loaded_window(client: httpx.AsyncClient, address: str, key: str) -> int | None:
    """None until the model is loaded. A server cuts the window to what the model was trained on."""
    try:
        headers = {"Authorization": f"Bearer {key}"}
        response = await client.get(f"{address}/props", headers=headers, timeout=10)
        return int(response.json()["default_generation_settings"]["n_ctx"])
    except (httpx.HTTPError, ValueError, LookupError, TypeError):
        return None
