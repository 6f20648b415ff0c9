"""Speaks MCP on stdio, through the official SDK."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from bob_tui import __version__
from bob_tui.core.mcp_server.harmless import FORMS
from bob_tui.core.mcp_server.running import MAX_WAITING
from bob_tui.core.mcp_server.tools import TOOLS, ServedTool, Toolbox
from bob_tui.core.settings.model import McpSettings
from bob_tui.core.tools.base import to_the_end


async def serve(toolbox: Toolbox, settings: McpSettings) -> None:
    """Returns when the client closes its end. Meanwhile the SDK sends stray output to stderr."""

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in TOOLS.values()])

    async def call_tool(
        _: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name not in TOOLS:
            problem = (
                f'There is no tool named "{call.name[:64]}". The tools are: {", ".join(TOOLS)}.'
            )
            raise MCPError(types.INVALID_PARAMS, problem)
        outcome = await to_the_end(partial(toolbox.call, call.name, call.arguments or {}))
        content = types.TextContent(type="text", text=outcome.text)
        return types.CallToolResult(content=[content], is_error=outcome.status != "success")

    # Commands that wait must leave threads for the other calls.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2 * MAX_WAITING))
    server = Server(
        "bob",
        version=__version__,
        instructions=_instructions(settings),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _described(tool: ServedTool) -> types.Tool:
    schema = tool.arguments.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        del part["title"]
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.only_reads),
    )


def _instructions(settings: McpSettings) -> str:
    reach = "Files and commands" + " in one workspace" * (not settings.allow_all_paths)
    if settings.allow_all_commands:
        return f"{reach}."
    return (
        f"{reach}. Commands are plain words, pipes and lists, without globs, variables or "
        f"redirections. Allowed are: {', '.join([*FORMS, *settings.allowed_commands])}."
    )
