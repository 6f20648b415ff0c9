"""Finding, opening, renaming and deleting saved chats."""

from bob_tui.screens.dialog import Dialog


async def browse(dialog: Dialog, words: str) -> None:
    raise NotImplementedError


async def rename(dialog: Dialog, title: str) -> None:
    raise NotImplementedError


async def delete(dialog: Dialog) -> None:
    raise NotImplementedError
