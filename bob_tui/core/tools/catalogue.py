"""Every tool, and which of them the model may use."""

from collections.abc import Mapping
from typing import Any

from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Mode
from bob_tui.core.tools import (
    backlog,
    edit,
    execute,
    git_read,
    memory,
    outline,
    plan,
    read,
    skill,
    subagent,
    todo,
    web,
)
from bob_tui.core.tools.base import Tool

_FAMILIES: tuple[tuple[Tool[Any], ...], ...] = (
    read.TOOLS,
    git_read.TOOLS,
    edit.TOOLS,
    execute.TOOLS,
    web.TOOLS,
    memory.TOOLS,
    todo.TOOLS,
    subagent.TOOLS,
    skill.TOOLS,
    plan.TOOLS,
    outline.TOOLS,
    backlog.TOOLS,
)
TOOLS = {tool.name: tool for family in _FAMILIES for tool in family}


def unavailable(tool: Tool[Any], mode: Mode, settings: Settings) -> str:
    """Why the tool cannot be used, or an empty string."""
    switches = {
        "memory": settings.memory.enabled,
        "subagent": settings.sub_agent.enabled,
        "web": settings.web_search.enabled,
    }
    if is_disabled(tool, settings) or not switches.get(tool.group, True):
        return f"The user has turned {tool.name} off."
    if tool.group == "backlog" and not settings.planning.connections:
        return "No backlog is connected. The user can add one under planning in /settings."
    if tool.has_effects and mode != "agent":
        return f"{tool.name} is not available in {mode} mode, which only reads."
    if tool.name == "plan_submit" and mode != "plan":
        return f"{tool.name} is only available in plan mode."
    return ""


def is_disabled(tool: Tool[Any], settings: Settings) -> bool:
    return any(name.lower() == tool.name.lower() for name in settings.tools.disabled_tools)


def is_for_mcp(name: str) -> bool:
    """Such a name is no slip just because its server is not running."""
    return name.strip().lower().partition("__")[0] == "mcp"


def named(name: str, catalogue: Mapping[str, Tool[Any]] = TOOLS) -> list[str]:
    """The tool of that name, or the tools of that group."""
    wanted = name.strip().lower()
    return [tool.name for tool in catalogue.values() if wanted in (tool.name.lower(), tool.group)]
