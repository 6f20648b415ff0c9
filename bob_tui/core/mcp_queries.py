"""The MCP servers that BOB is a client of."""

from typing import Literal

from bob_tui.core.queries import Query, Reply
from bob_tui.core.wire import record
from bob_tui.core.wording import count

ServerState = Literal["starting", "running", "failed", "stopped", "unconfirmed", "declined", "off"]


@record
class McpServer:
    key: str
    """It changes with the server's entry, so that an answer cannot meet another command."""
    name: str
    source: str
    definition: tuple[str, ...]
    """What its entry says, line by line, with variables as they are written."""
    state: ServerState
    reason: str = ""
    tools: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    resources: int = 0

    @property
    def needs_consent(self) -> bool:
        return self.state in ("unconfirmed", "declined")

    @property
    def summary(self) -> str:
        """Its state, and what it offers."""
        sizes = {"tool": len(self.tools), "prompt": len(self.prompts), "resource": self.resources}
        return ", ".join((self.state, *(count(n, noun) for noun, n in sizes.items() if n)))


@record
class McpServers:
    servers: tuple[McpServer, ...] = ()
    problems: tuple[str, ...] = ()
    """Files that cannot be read."""
    own_file: str = ""

    @property
    def unconfirmed(self) -> list[McpServer]:
        return [server for server in self.servers if server.state == "unconfirmed"]

    @property
    def why_none(self) -> str:
        advice = f"Name one in {self.own_file}, or in the .mcp.json of a trusted folder."
        return " ".join(self.problems) or f"No MCP server is set up. {advice}"


class McpQuery(Query[Reply]):
    pass


@record
class ListMcpServers(McpQuery[McpServers]):
    """The files are read again, and remote servers are asked whether they are still there."""


@record
class AwaitMcpChange(McpQuery[McpServers]):
    seen: McpServers


@record
class DescribeMcpServer(McpQuery[str]):
    """Its state, its entry, what it offers, and its last lines on stderr."""

    key: str


@record
class RestartMcpServer(McpQuery[None]):
    key: str


@record
class StopMcpServer(McpQuery[None]):
    key: str


@record
class ConfirmMcpServer(McpQuery[None]):
    key: str
    allowed: bool
