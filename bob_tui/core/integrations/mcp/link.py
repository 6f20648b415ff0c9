"""A live connection through the SDK. Importing this is slow, so do it in a thread."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

import mcp_types as types
from mcp import Client
from mcp.shared.exceptions import MCPError, SessionNotFoundError
from pydantic import ValidationError

from bob_tui import __version__
from bob_tui.core.errors import UsageError
from bob_tui.core.integrations.mcp.launch import Remote
from bob_tui.core.integrations.mcp.offer import Offer, Prompt, RemoteTool, Resource
from bob_tui.core.integrations.mcp.pipes import over_pipes
from bob_tui.core.integrations.mcp.process import Pipes
from bob_tui.core.integrations.mcp.web import Bridge, over_http
from bob_tui.core.network.client import Network
from bob_tui.core.wording import abridged

MOST_LISTED, _MOST_PAGES = 2000, 100
EXTRAS_SECONDS = 5
_RELISTING_SECONDS = 0.2
_CHANGES = (
    types.ToolListChangedNotification,
    types.PromptListChangedNotification,
    types.ResourceListChangedNotification,
)

for _name in ("mcp", "client"):  # or Python would print the SDK's warnings over the screen
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Link:
    """Its requests raise `UsageError`."""

    def __init__(self, stray: Callable[[bytes], None], lost: Callable[[str], None]) -> None:
        self._stray, self._lost = stray, lost
        self._bridge: Bridge | None = None
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def opened(self, way: Pipes | Remote, network: Network) -> AsyncIterator[None]:
        if isinstance(way, Remote):
            self._bridge = Bridge(await asyncio.to_thread(network.client), self._lost)
            transport = over_http(way, self._bridge, f"bob-tui/{__version__}")
        else:
            transport = over_pipes(way, self._stray, self._lost)
        self._client = Client(
            transport,
            client_info=types.Implementation(name="bob", version=__version__),
            message_handler=self._hear,
            validate_tool_results=False,
            cache=None,
        )
        async with self._explaining(), self._client:
            listening = asyncio.create_task(self._listen())
            try:
                yield
            finally:
                listening.cancel()

    async def changed(self) -> None:
        await self._changed.wait()
        await asyncio.sleep(_RELISTING_SECONDS)  # changes come in bursts
        self._changed.clear()

    async def offer(self) -> Offer:
        client, has = self._client, self._client.server_capabilities
        async with self._explaining():
            tools = await _listed(client.list_tools, "tools") if has.tools else []
        prompts, resources = await asyncio.gather(
            self._extras(client.list_prompts, "prompts", has.prompts),
            self._extras(client.list_resources, "resources", has.resources),
        )
        return Offer(
            tuple(map(_tool, tools)),
            tuple(map(_prompt, prompts)),
            tuple(Resource(each.name, str(each.uri)) for each in resources),
        )

    async def call(
        self, name: str, arguments: dict[str, Any], show: Callable[[str], None]
    ) -> tuple[str, bool]:
        """The result, and whether it is an error."""

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            show(message or f"{progress:g}" + (f" of {total:g}" if total else ""))

        async with self._explaining():
            result = await self._client.call_tool(name, arguments, progress_callback=progress)
        text = _joined(result.content)
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        return text, result.is_error

    async def read(self, uri: str) -> str:
        async with self._explaining():
            return _joined((await self._client.read_resource(uri)).contents)

    async def prompt(self, name: str, arguments: dict[str, str]) -> str:
        async with self._explaining():
            messages = (await self._client.get_prompt(name, arguments)).messages
        is_dialogue = any(message.role != "user" for message in messages)
        return "\n\n".join(f"{m.role}: " * is_dialogue + _text_of(m.content) for m in messages)

    async def _extras(
        self, ask: Callable[..., Awaitable[Any]], kind: str, has: object
    ) -> list[Any]:
        """The tools are worth having without them."""
        try:
            async with asyncio.timeout(EXTRAS_SECONDS), self._explaining():
                return await _listed(ask, kind) if has else []
        except (UsageError, TimeoutError) as error:
            why = str(error) or f"No answer came within {EXTRAS_SECONDS}s."
            self._stray(f"(BOB) Its {kind} are left out. {why}\n".encode())
            return []

    async def _hear(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self._changed.set()

    async def _listen(self) -> None:
        """Since 2026-07-28 a server tells of changes only when asked. Older ones refuse this."""
        has = self._client.server_capabilities
        if not any(part and part.list_changed for part in (has.tools, has.prompts, has.resources)):
            return
        with suppress(Exception):
            async with self._client.listen(
                tools_list_changed=True, prompts_list_changed=True, resources_list_changed=True
            ) as changes:
                async for _ in changes:
                    self._changed.set()

    @asynccontextmanager
    async def _explaining(self) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:  # whatever a server sends can surface as any kind of error
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            if isinstance(cause, SessionNotFoundError):
                self._lost("It no longer knows this session.")
            raise UsageError(self._explain(cause)) from None

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, UsageError):
            return str(error)
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            place = abridged(".".join(map(str, fault["loc"])), 100)
            return f"Its answer does not follow the protocol ({place}: {fault['msg']})."
        said = abridged(str(error) or type(error).__name__, 1000)
        refusal = self._bridge.refusal if self._bridge else ""
        has_own_words = isinstance(error, MCPError) and error.code == types.INVALID_PARAMS
        return said if has_own_words else refusal or said


async def _listed(ask: Callable[..., Awaitable[Any]], kind: str) -> list[Any]:
    found: list[Any] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        try:
            page = await ask(cursor=cursor)
        except MCPError as error:
            if error.code != types.METHOD_NOT_FOUND:  # some announce more than they have
                raise
            break
        found += getattr(page, kind)
        if page.next_cursor in (None, "", cursor) or len(found) >= MOST_LISTED:
            break
        cursor = page.next_cursor
    return list({getattr(each, "uri", each.name): each for each in found[:MOST_LISTED]}.values())


def _tool(tool: types.Tool) -> RemoteTool:
    only_reads = bool(tool.annotations and tool.annotations.read_only_hint)
    return RemoteTool(
        tool.name, tool.description or tool.title or "", tool.input_schema, only_reads
    )


def _prompt(prompt: types.Prompt) -> Prompt:
    arguments = prompt.arguments or []
    return Prompt(
        prompt.name,
        prompt.description or prompt.title or "",
        tuple(each.name for each in arguments),
        frozenset(each.name for each in arguments if each.required),
    )


def _joined(parts: Iterable[Any]) -> str:
    return "\n".join(map(_text_of, parts))


def _text_of(part: Any) -> str:
    match part:
        case types.TextContent() | types.TextResourceContents():
            return part.text
        case types.EmbeddedResource():
            return _text_of(part.resource)
        case types.ResourceLink():
            return f"[The resource {part.name}: {part.uri}]"
    return f"[Data of the type {part.mime_type or 'unknown'}, which BOB cannot pass on.]"
