"""The MCP servers: their states as they change, and whether a project's may start."""

import asyncio
from contextlib import suppress
from functools import partial

from bob_tui.core import mcp_queries
from bob_tui.core.errors import BobError
from bob_tui.core.mcp_queries import McpServer, ServerState
from bob_tui.core.sanitise import one_line
from bob_tui.screens.dialog import Back, Dialog
from bob_tui.screens.reader import OutputViewer
from bob_tui.widgets.question import Option, Question

_KEYS = {"enter": "details", "tab": "restart", "delete": "stop"}
_SIGNS: dict[ServerState, str] = {"running": "✓ ", "starting": "● ", "failed": "✗ "}


async def show_servers(dialog: Dialog) -> None:
    query, at, typed = dialog.client.query, 0, ""
    known = await query(mcp_queries.ListMcpServers())
    while known.servers:
        for problem in known.problems:
            dialog.remark("warning", problem)
        options = [_option(server) for server in known.servers]
        news = asyncio.ensure_future(query(mcp_queries.AwaitMcpChange(known)))
        try:
            question = Question("MCP servers", options=options, start=at, typed=typed)
            chosen, key = await dialog.browse(question, _KEYS, news)
        finally:
            news.cancel()
        at, typed = dialog.box.choices.index, dialog.box.editor.text
        if not key:
            known = news.result()
            continue
        try:
            with suppress(Back):
                await _act(dialog, chosen, key)
        except BobError as error:
            dialog.remark("error", str(error))
        if dialog.next_screen:
            return
        known = await query(mcp_queries.ListMcpServers())


async def confirm_servers(dialog: Dialog) -> None:
    while waiting := (await dialog.client.query(mcp_queries.ListMcpServers())).unconfirmed:
        await _confirm(dialog, waiting[0])


async def _act(dialog: Dialog, server: McpServer, key: str) -> None:
    query = dialog.client.query
    if key == "enter":
        fetch = partial(query, mcp_queries.DescribeMcpServer(server.key))
        dialog.next_screen = OutputViewer(server.name, fetch, "MCP server")
    elif key == "delete":
        await query(mcp_queries.StopMcpServer(server.key))
    elif server.needs_consent:
        await _confirm(dialog, server)
    else:
        await query(mcp_queries.RestartMcpServer(server.key))


async def _confirm(dialog: Dialog, server: McpServer) -> None:
    question = Question(
        f"Start the MCP server {server.name}?",
        f"{server.source} names it, and BOB would run or call it with your rights:\n\n"
        + "\n".join(f"  {one_line(line)}" for line in server.definition),
        options=[
            Option("Don't start it", False),
            Option("Start it, now and from now on", True),
            Option("Ask me next time", None),
        ],
        is_guarded=True,
    )
    allowed, _ = await dialog.browse(question)
    if allowed is None:
        raise Back
    await dialog.client.query(mcp_queries.ConfirmMcpServer(server.key, allowed))


def _option(server: McpServer) -> Option[McpServer]:
    about = server.reason or f"From {server.source}: {server.definition[0]}"
    state, _, offer = server.summary.partition(", ")
    mark = _SIGNS.get(server.state, "") + state
    about += " Tab asks about it." * server.needs_consent
    return Option(server.name, server, offer, about, mark)
