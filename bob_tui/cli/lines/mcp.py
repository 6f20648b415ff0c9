"""The MCP servers, line by line."""

from collections.abc import Callable

from bob_tui.cli.lines.talk import Talk, first_word, numbered
from bob_tui.core import mcp_queries
from bob_tui.core.errors import BobError
from bob_tui.core.mcp_queries import McpServer

USAGE = "[SERVER | restart|stop SERVER]"


async def servers(talk: Talk, argument: str) -> None:
    query = talk.client.query
    if not (known := await query(mcp_queries.ListMcpServers())).servers:
        raise BobError(known.why_none)
    verb, rest = first_word(argument)
    if not verb:
        rows = (f"{s.name}: {s.summary}. {s.reason}".rstrip() for s in known.servers)
        talk.out.listing(map(talk.out.exact, rows))
        for problem in known.problems:
            talk.out.quote("Warning:", problem)
    elif verb not in ("restart", "stop"):
        key = _meant(known.servers, argument).key
        talk.out.block(await query(mcp_queries.DescribeMcpServer(key)))
    elif (server := _meant(known.servers, rest)) and verb == "stop":
        await query(mcp_queries.StopMcpServer(server.key))
        talk.out.quote("Stopped:", server.name)
    elif server.needs_consent:
        await confirm(talk, server)
    else:
        await query(mcp_queries.RestartMcpServer(server.key))
        talk.out.quote("Starting:", server.name)


async def confirm(talk: Talk, server: McpServer, stands: Callable[[], bool] = lambda: True) -> None:
    exact = talk.out.exact
    talk.out.say(f"{server.source} names a server that BOB would run or call with your rights:")
    talk.out.say(*(f"  {exact(line)}" for line in server.definition))
    question = f"Start the MCP server {exact(server.name)}, now and from now on?"
    allowed = await talk.confirm(question, is_guarded=True, stands=stands)
    await talk.client.query(mcp_queries.ConfirmMcpServer(server.key, allowed))


def _meant(known: tuple[McpServer, ...], word: str) -> McpServer:
    named = [server for server in known if server.name.casefold() == word.strip().casefold()]
    return named[0] if len(named) == 1 else numbered(known, word)
