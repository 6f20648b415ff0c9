"""The few tools that a small model is offered at first, and the one that brings the others."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bob_tui.core.history import AssistantMessage, Message, UserMessage
from bob_tui.core.tools.base import Arguments, Context, Outcome, Tool, acts

_FIRST = ("read_file", "search_files", "edit_file", "run_command")
_FIRST_WHEN_READING = ("read_file", "search_files", "list_directory", "plan_submit")
_SET_UP_BY_THE_USER = ("skill", "web", "backlog", "mcp")


class MoreTools(Arguments):
    def subject(self) -> str:
        return "tools"


def more_tools(_: MoreTools, context: Context, stop: threading.Event) -> Outcome:
    return Outcome("You now have all the tools.", "all offered")


MORE_TOOLS = Tool(
    "more_tools",
    "Load",
    "planning",
    "Get tools for deleting, git, terminals, memory, todos and sub-agents.",
    MoreTools,
    acts(more_tools),
)


def shortlist(tools: Sequence[Tool[Any]], history: Sequence[Message]) -> list[Tool[Any]]:
    """A tool that the user or BOB has named in the chat, or the model has called, is on it too."""
    called = {c.name for m in history if isinstance(m, AssistantMessage) for c in m.calls}
    if MORE_TOOLS.name in called:
        return list(tools)
    said = " ".join(m.request for m in history if isinstance(m, UserMessage))
    first = _FIRST if any(tool.group == "edit" for tool in tools) else _FIRST_WHEN_READING
    wanted = {*first, *called, *(tool.name for tool in tools if tool.name in said)}
    kept = (tool for tool in tools if tool.name in wanted or tool.group in _SET_UP_BY_THE_USER)
    return [*(_plain(tool) if tool.name in _FIRST else tool for tool in kept), MORE_TOOLS]


def _plain(tool: Tool[Any]) -> Tool[Any]:
    """A small model fills in every argument that it is told of, and most of them badly."""
    schema = tool.parameters
    types = {
        name: {"type": part["type"]}
        for name, part in schema["properties"].items()
        if name in (*schema["required"], "start_line")  # a long file could not be read without
    }
    return replace(tool, schema=schema | {"properties": types})
