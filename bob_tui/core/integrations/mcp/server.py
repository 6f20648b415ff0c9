"""One server: starting it, knowing its true state, and ending it."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, TypeVar

from bob_tui.core import crash_log
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.integrations.mcp.config import ServerConfig
from bob_tui.core.integrations.mcp.launch import Launcher, Program
from bob_tui.core.integrations.mcp.offer import Offer
from bob_tui.core.integrations.mcp.process import Processes
from bob_tui.core.mcp_queries import ServerState
from bob_tui.core.redaction import redact
from bob_tui.core.wording import abridged

if TYPE_CHECKING:
    from bob_tui.core.integrations.mcp.link import Link

T = TypeVar("T")

START_SECONDS = 60
_CLOSING_SECONDS = 2
_PROBE_SECONDS = 10
_KEPT_BYTES, _SHOWN_LINES = 32_000, 40


class Server:
    def __init__(
        self,
        config: ServerConfig,
        launcher: Launcher,
        processes: Processes,
        on_change: Callable[["Server"], None],
    ) -> None:
        self.config = config
        self.state: ServerState = "stopped"
        self.reason = ""
        self.offer = Offer()
        self.has_run = False
        self.was_awaited = self.is_retry = False
        """Both about its last start."""
        self._launcher = launcher
        self._processes = processes
        self._on_change = on_change
        self._stderr = b""
        self._link: Link | None = None
        self._life: asyncio.Task[None] | None = None

    @property
    def stderr(self) -> list[str]:
        lines = redact(self._stderr.decode(errors="replace")).splitlines()
        is_cut = len(self._stderr) >= _KEPT_BYTES and len(lines) > 1  # perhaps inside a key
        return [line for line in lines[is_cut:] if line.strip()][-_SHOWN_LINES:]

    @property
    def full_reason(self) -> str:
        last = self.stderr[-1:] if self.state == "failed" else []
        return self.reason + "".join(f" It last said: {abridged(line, 200)}" for line in last)

    @property
    def why_absent(self) -> str:
        if self.state == "running":
            return ""
        now = "is still starting" if self.state == "starting" else "is not running"
        return f'The MCP server "{self.config.name}" {now}. {self.reason}'.rstrip()

    def start(self, *, is_retry: bool = False) -> None:
        """Or start again."""
        self._end("stopped", "")
        self.was_awaited, self.is_retry = False, is_retry
        self._life = asyncio.create_task(self._live(self._life))
        self._show("starting", "")

    async def stop(self) -> None:
        self._end("stopped", "")
        await _ended(self._life)

    async def ask(self, request: Callable[["Link"], Awaitable[T]]) -> T:
        if not (link := self._link):
            raise UsageError(self.why_absent)
        try:
            return await request(link)
        except UsageError as error:
            if link is self._link:
                raise UsageError(f"{self.config.name}: {redact(str(error))}") from None
        now = "went away before it answered, and may have acted on the request"
        raise UsageError(f'The MCP server "{self.config.name}" {now}. {self.reason}'.rstrip())

    async def probe(self) -> None:
        """A remote server gives no sign when it goes."""
        if self.config.entry.is_remote and self.state == "running" and (link := self._link):
            with suppress(TimeoutError):
                try:
                    await asyncio.wait_for(link.offer(), _PROBE_SECONDS)
                except UsageError as error:
                    if link is self._link:
                        self._end("failed", str(error))

    async def _live(self, earlier: asyncio.Task[None] | None) -> None:
        life, loop = asyncio.current_task(), asyncio.get_running_loop()

        def fail(reason: str) -> None:
            if life is self._life:
                self._end("failed", reason)

        late = loop.call_later(START_SECONDS, fail, f"It did not answer within {START_SECONDS}s.")
        try:
            await _ended(earlier)  # it may hold a port or a lock
            self._stderr = b""
            async with AsyncExitStack() as held:
                link = await self._connect(held, fail)
                self.offer, self._link, self.has_run = await link.offer(), link, True
                self.is_retry = False
                late.cancel()
                while self._life is life and self.state in ("starting", "running"):
                    self._show("running", "")
                    await link.changed()
                    with suppress(UsageError):
                        self.offer = await link.offer()
        except BobError as error:
            fail(str(error))
        except Exception as error:
            fail(await asyncio.to_thread(crash_log.report, error))
        finally:
            late.cancel()

    async def _connect(self, held: AsyncExitStack, fail: Callable[[str], None]) -> "Link":
        if self.config.problem:
            raise UsageError(self.config.problem)
        way = await asyncio.to_thread(self._launcher.resolve, self.config.entry)
        opened = (
            await held.enter_async_context(self._processes.run(way, self._keep))
            if isinstance(way, Program)
            else way
        )
        await asyncio.to_thread(importlib.import_module, "bob_tui.core.integrations.mcp.link")
        from bob_tui.core.integrations.mcp.link import Link

        link = Link(self._keep, fail)
        await held.enter_async_context(link.opened(opened, self._launcher.access.network))
        return link

    def _keep(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-_KEPT_BYTES:]

    def _end(self, state: ServerState, reason: str) -> None:
        if self._life and self.state in ("starting", "running"):
            if self._life is not asyncio.current_task():
                self._life.cancel()
            self._link, self.offer = None, Offer()
            self._show(state, redact(reason))

    def _show(self, state: ServerState, reason: str) -> None:
        self.state, self.reason = state, reason
        self._on_change(self)


async def _ended(life: asyncio.Task[None] | None) -> None:
    """Saying goodbye to a remote server can hang."""
    while life and not life.done():
        await asyncio.wait([life], timeout=_CLOSING_SECONDS)
        life.cancel()
