"""The tool that keeps the model's todo list."""

from typing import Any

from bob_tui.core.tools.base import Tool

TOOLS: tuple[Tool[Any], ...] = ()
