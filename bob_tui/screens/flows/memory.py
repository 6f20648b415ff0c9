"""Showing and editing the memory files."""

from bob_tui.screens.dialog import Dialog


async def show_memory(dialog: Dialog, wanted: str) -> None:
    raise NotImplementedError
