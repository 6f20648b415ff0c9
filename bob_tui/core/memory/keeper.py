"""A session's view of the project's memory."""

from collections.abc import Callable, Sequence
from typing import Any

from bob_tui.core import queries
from bob_tui.core.memory.folder import MemoryFolder


class Memory:
    def __init__(self, folder: MemoryFolder) -> None:
        self.folder = folder

    def load(self) -> None:
        """Blocks. Called before each turn."""

    def prompt(self, window: int, offers: Callable[[str], bool]) -> str:
        """Its part of the system prompt, for an agent with that window and those tools."""
        return ""

    def init_prompt(self) -> str:
        raise NotImplementedError

    def log_turn(self, prompt: str, paths: Sequence[str]) -> None:
        """Blocks. Called after each turn that changed files."""

    async def answer(self, request: queries.MemoryQuery[Any]) -> object:
        raise NotImplementedError
