"""Every tool, and which of them the model may use."""

from typing import Any

from bob_tui.core.permissions.policy import MODE_GROUPS
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Mode
from bob_tui.core.tools import edit, execute, git_read, read
from bob_tui.core.tools.base import Tool

_FAMILIES: tuple[tuple[Tool[Any], ...], ...] = (
    read.TOOLS,
    git_read.TOOLS,
    edit.TOOLS,
    execute.TOOLS,
)
TOOLS = {tool.name: tool for family in _FAMILIES for tool in family}


def unavailable(tool: Tool[Any], mode: Mode, settings: Settings) -> str:
    """Why the tool cannot be used, or an empty string."""
    if tool.name in settings.tools.disabled_tools:
        return f"The user has turned {tool.name} off."
    if tool.group not in MODE_GROUPS[mode]:
        return f"{tool.name} is not available in {mode} mode, which only reads."
    return ""


def offered(mode: Mode, settings: Settings) -> list[Tool[Any]]:
    return [tool for tool in TOOLS.values() if not unavailable(tool, mode, settings)]
