"""The servers that the mcp.json files name, kept in step with them. They outlast a chat."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bob_tui.core.errors import UsageError
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.mcp.config import ServerConfig, read_configs
from bob_tui.core.integrations.mcp.files import FILE_NAME
from bob_tui.core.integrations.mcp.launch import Launcher
from bob_tui.core.integrations.mcp.names import prompts_of
from bob_tui.core.integrations.mcp.process import Processes
from bob_tui.core.integrations.mcp.server import Server
from bob_tui.core.mcp_queries import McpServer, McpServers, ServerState
from bob_tui.core.permissions.saved_rules import editing_rules, read_rules
from bob_tui.core.redaction import redact
from bob_tui.core.wording import home_relative

_CHANGED = "That server's entry has changed meanwhile. Look at it again under /mcp."


class Pool:
    def __init__(self, access: Access, root: Path) -> None:
        self.on_failure: Callable[[Server], None] = lambda _: None
        self.problems: list[str] = []
        self._launcher, self._processes = Launcher(access, root), Processes()
        self._folders, self._root = access.folders, root
        self._configs: dict[str, ServerConfig] = {}
        self._idle: dict[str, tuple[ServerState, str]] = {}
        self._servers: dict[str, Server] = {}
        self._in_order = asyncio.Lock()
        self._changed = asyncio.Event()
        self._chores: set[asyncio.Task[None]] = set()

    @property
    def servers(self) -> list[Server]:
        return list(self._servers.values())

    @property
    def unconfirmed(self) -> list[ServerConfig]:
        return [self._configs[k] for k, (state, _) in self._idle.items() if state == "unconfirmed"]

    async def read(self, *, trusted: bool) -> None:
        """Stops those that are gone from the files, and starts none."""
        async with self._in_order:
            configs, self.problems, answers = await asyncio.to_thread(self._read, trusted)
            self._configs = {config.key: config for config in configs}
            self._idle = dict(_held_back(configs, answers))
            for key in [k for k in self._servers if k in self._idle or k not in self._configs]:
                self._in_background(self._servers.pop(key).stop())
            self._wake()

    def start_new(self) -> None:
        for key, config in self._configs.items():
            if key not in self._idle and key not in self._servers:
                self._servers[key] = Server(config, self._launcher, self._processes, self._hear)
                self._servers[key].start()

    def probe(self) -> None:
        for server in self.servers:
            self._in_background(server.probe())

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._changed.wait()

    async def confirm(self, keys: list[str], *, allowed: bool) -> None:
        def save() -> None:
            with editing_rules(self._folders, self._root) as saved:
                saved.project_servers.update(dict.fromkeys(keys, allowed))

        if not all(key in self._configs for key in keys):
            raise UsageError(_CHANGED)
        if keys:
            await asyncio.to_thread(save)

    def server(self, key: str) -> Server:
        if key in self._servers:
            return self._servers[key]
        raise UsageError(self._idle[key][1] if key in self._idle else _CHANGED)

    def overview(self) -> McpServers:
        rows = tuple(map(self._row, self._configs.values()))
        own = home_relative(self._folders.config / FILE_NAME)
        return McpServers(rows, tuple(self.problems), own)

    def describe(self, key: str) -> str:
        if key not in self._configs:
            raise UsageError(_CHANGED)
        row = self._row(self._configs[key])
        parts = {
            f"From {row.source}": row.definition,
            "Tools": [", ".join(row.tools)],
            "Prompts": [", ".join(row.prompts)],
            "Last lines on stderr": self._servers[key].stderr if key in self._servers else (),
        }
        lines = [f"{row.name}: {row.summary}", *filter(None, [row.reason])]
        for title, part in parts.items():
            lines += ("", f"{title}:", *(f"  {line}" for line in part)) if any(part) else ()
        return "\n".join(lines)

    async def close(self) -> None:
        await asyncio.gather(*(server.stop() for server in self.servers), *self._chores)
        await asyncio.to_thread(self._processes.close)

    def _read(self, trusted: bool) -> tuple[list[ServerConfig], list[str], dict[str, bool]]:
        own = self._folders.config / FILE_NAME
        project = self._root if trusted else None
        configs, problems = read_configs(own, project, list(self._configs.values()))
        answers = {}
        if any(config.is_projects for config in configs):
            with suppress(UsageError):  # told with the command rules, which share that file
                answers = read_rules(self._folders, self._root).project_servers
        return configs, problems, answers

    def _row(self, config: ServerConfig) -> McpServer:
        key, lines = config.key, tuple(map(redact, config.entry.lines()))
        if not (server := self._servers.get(key)):
            state, reason = self._idle.get(key, ("stopped", ""))
            return McpServer(key, config.name, config.source, lines, state, reason)
        return replace(
            McpServer(key, config.name, config.source, lines, server.state, server.full_reason),
            tools=tuple(tool.name for tool in server.offer.tools),
            prompts=tuple(f"/{offered.name}" for offered, *_ in prompts_of([server])),
            resources=len(server.offer.resources),
        )

    def _hear(self, server: Server) -> None:
        if server.state == "failed" and not server.is_retry:
            self.on_failure(server)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _in_background(self, chore: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)


def _held_back(
    configs: list[ServerConfig], answers: dict[str, bool]
) -> Iterator[tuple[str, tuple[ServerState, str]]]:
    """A project's server takes the name of the user's own only once it is confirmed."""
    owners: dict[str, str] = {}
    for config in configs:
        key, name = config.key, config.name.casefold()
        needs_answer = config.is_projects and not config.problem
        if config.entry.disabled:
            yield key, ("off", f"It is disabled in {config.source}.")
        elif name in owners:
            yield key, ("off", f"The one in {owners[name]} takes its place.")
        elif needs_answer and key not in answers:
            yield key, ("unconfirmed", f"It is new or changed in {config.source}.")
        elif needs_answer and not answers[key]:
            yield key, ("declined", "You chose not to start it.")
        elif not config.problem:
            owners[name] = config.source
