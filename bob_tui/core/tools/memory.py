"""The tools that read and write the project's memory."""

from typing import Any

from bob_tui.core.tools.base import Tool

TOOLS: tuple[Tool[Any], ...] = ()
