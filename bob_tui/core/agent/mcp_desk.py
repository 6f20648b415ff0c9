"""A session's side of the MCP servers: their tools for each turn, and what the user is told."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from bob_tui.core import mcp_queries
from bob_tui.core.agent.context.gauge import tools_size
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.draft_queries import FoundFiles
from bob_tui.core.errors import UsageError
from bob_tui.core.integrations.mcp.on_demand import PoolOnDemand
from bob_tui.core.library_queries import Loaded
from bob_tui.core.limits import CHARS_PER_TOKEN
from bob_tui.core.mcp_queries import McpServers
from bob_tui.core.providers.base import ToolSpec, Waiting
from bob_tui.core.tools.base import Tool
from bob_tui.core.tools.catalogue import TOOLS, is_disabled
from bob_tui.core.wording import home_relative, listed

if TYPE_CHECKING:
    from bob_tui.core.integrations.mcp.names import Resources
    from bob_tui.core.integrations.mcp.pool import Pool
    from bob_tui.core.integrations.mcp.server import Server

FIRST_WAIT_SECONDS = 10
MOST_TOOLS = 100
"""With BOB's own, that stays within the 128 that providers take."""
_WINDOW_SHARE = 1 / 3
_FEWER = "Disable a server, or name tools in tools.disabledTools."


class McpDesk:
    def __init__(
        self,
        source: PoolOnDemand,
        model: ModelLink,
        conversation: Conversation,
        status: StatusKeeper,
        *,
        can_ask: bool,
    ) -> None:
        self.catalogue: dict[str, Tool[Any]] = dict(TOOLS)
        """It changes only between turns."""
        self.has_question = False
        self.on_question: Callable[[], None] = lambda: None
        self._source = source
        self._model = model
        self._notify = conversation.notify
        self._status = status
        self._can_ask = can_ask
        self._told: set[str] = set()

    @property
    def has_servers(self) -> bool:
        return bool(self._servers)

    @property
    def resources(self) -> "Resources | None":
        if not self._servers:
            return None
        from bob_tui.core.integrations.mcp.names import Resources

        return Resources(self._servers)

    async def look_around(self, *, will_ask: bool) -> None:
        """A script's servers start with its first turn, as a review has no use for them."""
        if self._can_ask and (pool := await self._start()):
            self._set_question(bool(pool.unconfirmed))
            self._tell(pool.problems)
            if not will_ask:
                self._tell_unconfirmed(pool)

    async def confirm_unanswered(self) -> None:
        if pool := await self._source.read(trusted=self._status.now.trusted):
            await pool.confirm([config.key for config in pool.unconfirmed], allowed=True)

    async def get_ready(self) -> None:
        """For a turn."""
        if pool := await self._start():
            self._tell(pool.problems)
            self._tell_unconfirmed(pool)
            for server in pool.servers:  # a laptop sleeps, and a service is deployed anew
                if server.state == "failed" and server.has_run and server.config.entry.is_remote:
                    server.start(is_retry=True)
            await self._wait_for_starts(pool)
            self.take_tools()

    def take_tools(self) -> None:
        if not self._source.pool:
            return
        from bob_tui.core.tools.mcp import tools_of

        settings = self._model.settings
        lists = (
            [t for t in each if not is_disabled(t, settings)] for each in tools_of(self._servers)
        )
        # In turns, so that the limit costs the largest server its last tools.
        tools = [tool for row in zip_longest(*lists) for tool in row if tool]
        offered = sorted(tools[:MOST_TOOLS], key=lambda tool: tool.name)
        self.catalogue.clear()
        self.catalogue.update(TOOLS | {tool.name: tool for tool in offered})
        self._tell(self._warnings_about(tools))

    async def expand(self, text: str) -> str | None:
        from bob_tui.core.integrations.mcp.names import expand

        return await expand(self._servers, text)

    async def read_resource(self, name: str) -> str:
        from bob_tui.core.integrations.mcp.names import Resources

        return await Resources(self._servers).read(name)

    def with_prompts(self, loaded: Loaded) -> Loaded:
        if not self._servers:
            return loaded
        from bob_tui.core.integrations.mcp.names import prompts_of

        commands = {command.name: command for command in loaded.commands}
        for offered, *_ in prompts_of(self._servers):
            commands.setdefault(offered.name, offered)
        return replace(loaded, commands=tuple(commands.values()))

    def with_resources(self, files: FoundFiles, letters: str) -> FoundFiles:
        return resources.offered_with(files, letters) if (resources := self.resources) else files

    async def answer(self, request: mcp_queries.McpQuery[Any]) -> object:
        if isinstance(request, mcp_queries.ListMcpServers):
            if not (pool := await self._start()):
                return McpServers(own_file=home_relative(self._source.own_file))
            pool.probe()
            return pool.overview()
        if not (found := self._source.pool):
            raise UsageError("No MCP server is set up.")
        match request:
            case mcp_queries.AwaitMcpChange(seen):
                await found.until(lambda: found.overview() != seen)
                return found.overview()
            case mcp_queries.DescribeMcpServer(key):
                return found.describe(key)
            case mcp_queries.RestartMcpServer(key):
                found.server(key).start()
            case mcp_queries.StopMcpServer(key):
                await found.server(key).stop()
            case mcp_queries.ConfirmMcpServer(key, allowed):
                await found.confirm([key], allowed=allowed)
                await self._start()
        return None

    @property
    def _servers(self) -> list["Server"]:
        return self._source.pool.servers if self._source.pool else []

    async def _start(self) -> "Pool | None":
        if pool := await self._source.read(trusted=self._status.now.trusted):
            pool.on_failure = self._tell_failure
            pool.start_new()
            self._set_question(self.has_question and bool(pool.unconfirmed))
        return pool

    async def _wait_for_starts(self, pool: "Pool") -> None:
        """Once for each start, so that a server that hangs costs no later turn anything."""

        def starting() -> list["Server"]:
            return [s for s in pool.servers if s.state == "starting" and not s.was_awaited]

        if not (awaited := starting()):
            return
        self._notify("info", f"Waiting up to {FIRST_WAIT_SECONDS}s for {_named(awaited)}.")
        self._status.show_progress(Waiting("Waiting for MCP servers"))
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(pool.until(lambda: not starting()), FIRST_WAIT_SECONDS)
        finally:
            self._status.show_progress(Waiting(""))
            for server in (late := starting()):
                server.was_awaited = True
        if late:
            later = " A server joins the first turn after its start." * self._can_ask
            self._notify("warning", f"BOB goes on without {_named(late)}, still starting.{later}")

    def _warnings_about(self, tools: Sequence[Tool[Any]]) -> Iterator[str]:
        if left_out := [tool.name for tool in tools[MOST_TOOLS:]]:
            names = listed(left_out)
            yield f"The model gets only {MOST_TOOLS} MCP tools, and not {names}. {_FEWER}"
        specs = [ToolSpec(t.name, t.description, t.parameters) for t in tools[:MOST_TOOLS]]
        tokens, window = round(tools_size(specs) / CHARS_PER_TOKEN), self._model.window[0]
        if tokens > window * _WINDOW_SHARE:
            yield f"The MCP tools take about {tokens:,} of the model's {window:,} tokens. {_FEWER}"

    def _set_question(self, has_question: bool) -> None:
        self.has_question = has_question
        self.on_question()

    def _tell_unconfirmed(self, pool: "Pool") -> None:
        where = "under /mcp" if self._can_ask else "in the chat, under /mcp"
        self._tell(
            f'The MCP server "{config.name}" is new or changed in {config.source}. It starts once '
            f"you confirm it {where}."
            for config in pool.unconfirmed
        )

    def _tell_failure(self, server: "Server") -> None:
        why = f"{server.reason} See /mcp." if self._can_ask else server.full_reason
        self._notify("warning", f'The MCP server "{server.config.name}" failed. {why}')

    def _tell(self, warnings: Iterable[str]) -> None:
        for text in warnings:
            if text not in self._told:
                self._told.add(text)
                self._notify("warning", text)


def _named(servers: list["Server"]) -> str:
    names = listed([server.config.name for server in servers])
    return f"the MCP server{'s' * (len(servers) > 1)} {names}"
