"""The model's tools, and those of `bob mcp serve`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from bob_tui.core.agent.coaching.toolbox import MORE_TOOLS
from bob_tui.core.mcp_server import tools as served
from bob_tui.core.mcp_server.harmless import FORMS
from bob_tui.core.tools.catalogue import TOOLS
from docs.generate.markdown import code, codes, plain, table

_OPENING = f"""\
# Tools

These are the tools that the model can call, in the words that it reads. Name a tool in
`tools.disabledTools` to withhold it, and a tool or a group in `subAgent.tools` to give it to
sub-agents. `?` marks an optional argument. A tool that has effects is offered only in Agent mode.
[Approvals and undo](../approvals-and-undo.md#what-asks) says which calls ask.

The tools of your [MCP servers](../mcp.md#tools) form the group `mcp`. A
[coached model](../models.md#small-models) gets fewer tools at first, and `{MORE_TOOLS.name}`."""


def blocks() -> Iterator[str]:
    yield _OPENING
    for group, members in groupby(TOOLS.values(), lambda tool: tool.group):
        yield f"## Group {group}"
        yield table(
            ("Tool", "Does", "Arguments", "Has effects"),
            (
                (code(t.name), plain(t.description), _listed(t.parameters), "yes" * t.has_effects)
                for t in members
            ),
        )
    yield "## bob mcp serve"
    yield "[BOB as an MCP server](../mcp.md#bob-as-an-mcp-server) offers these to other programs."
    yield table(
        ("Tool", "Does", "Arguments"),
        (
            (code(tool.name), plain(tool.description), _listed(tool.arguments.model_json_schema()))
            for tool in served.TOOLS.values()
        ),
    )
    yield f"These commands run without being listed in `mcp.allowedCommands`: {codes(FORMS)}."


def _listed(schema: dict[str, Any], between: str = "<br>") -> str:
    required = schema.get("required", ())
    return between.join(
        f"{code(name + '?' * (name not in required))} ({_explained(part)})"
        for name, part in schema["properties"].items()
    )


def _explained(schema: dict[str, Any]) -> str:
    return "; ".join(filter(None, (_kind(schema), plain(schema.get("description", "")))))


def _kind(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return codes(schema["enum"])
    if "properties" in schema:
        return f"objects with {_listed(schema, ', ')}"
    if "items" in schema:
        item = schema["items"]
        return f"list of {_kind(item)}" + "s" * ("properties" not in item)
    return str(schema["type"])
