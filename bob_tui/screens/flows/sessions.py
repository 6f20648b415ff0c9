"""Finding, opening, renaming and deleting saved chats."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bob_tui.core import commands, queries
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import SessionRow
from bob_tui.core.wording import now_ms
from bob_tui.screens.dialog import Back, Dialog, Done
from bob_tui.widgets.question import Option, Question

_KEYS = {"enter": "open", "tab": "rename", "delete": "delete"}
_STATES = {"active": "● elsewhere", "paused": "‖ paused", "completed": "✓ completed"}
_AGES = (("d", 24 * 60 * 60_000), ("h", 60 * 60_000), ("m", 60_000))
_WHAT_GOES = (
    "Its transcript and saved output go for good, and its changes can no longer be undone. "
    "Your files stay as they are."
)
_WHAT_A_CLEAR_TAKES = (
    "Its messages and todos go for good, and /undo no longer reaches its changes. Your files stay "
    "as they are. /new starts afresh and keeps this chat."
)


async def browse(dialog: Dialog, words: str) -> None:
    """Typing narrows the titles down at once. Reading every chat waits for a key."""
    question = Question(
        f"Chats that mention “{words}”" if words else "Chats in this folder",
        placeholder="Type to search",
        from_typed=lambda typed: [Option(f"Search what was said for “{typed}”", typed)],
    )
    while rows := await _find(dialog, words):
        question = replace(question, options=_options(rows))
        while True:
            chosen, key = await dialog.browse(question, _KEYS)
            box = dialog.box
            question = replace(question, typed=box.editor.text, start=box.choices.index)
            if await _act(dialog, chosen, key):
                break
    nothing = f"No chat mentions “{words}”" if words else "This folder has no saved chats"
    await dialog.choose(nothing, [Option("Back", None)])


async def rename(dialog: Dialog, title: str, row: SessionRow | None = None) -> None:
    before = row.title if row else dialog.status().title
    while not title:
        title = await dialog.ask("Title of this chat", "", before)
    await dialog.client.query(queries.RenameSession(title, row.id if row else ""))


async def clear(dialog: Dialog) -> None:
    await dialog.confirm("Empty this conversation?", _WHAT_A_CLEAR_TAKES, "Empty it")
    dialog.client.send(commands.ClearConversation())


async def delete(dialog: Dialog, row: SessionRow | None = None) -> None:
    title = row.title if row else dialog.status().title
    await dialog.confirm(
        f"Delete “{title}”?" if title else "Delete this chat?", _WHAT_GOES, "Delete"
    )
    await dialog.client.query(queries.DeleteSession(row.id if row else ""))


async def _find(dialog: Dialog, words: str) -> Sequence[SessionRow]:
    request = queries.ListSessions(words)
    return await (dialog.wait("Searching", request) if words else dialog.client.query(request))


async def _act(dialog: Dialog, chosen: SessionRow | str, key: str) -> bool:
    """Return whether the list may have changed."""
    try:
        with suppress(Back):
            if isinstance(chosen, str):
                if key == "enter":
                    with suppress(Back):
                        await browse(dialog, chosen)
                return key == "enter"
            if key == "enter":
                await dialog.client.query(queries.OpenSession(chosen.id))
                raise Done
            if chosen.place:
                raise BobError(f"That chat is open in {chosen.place}; quit it there first.")
            await (rename(dialog, "", chosen) if key == "tab" else delete(dialog, chosen))
            return True
    except BobError as error:
        dialog.remark("error", str(error))
    return False


def _options(rows: Sequence[SessionRow]) -> list[Option[SessionRow]]:
    return [
        Option(
            row.title,
            row,
            help=f"{row.id} · open in {row.place}" if row.place else row.id,
            mark=f"{_state(row):11} {_age(row.updated_ms):>4}",
        )
        for row in rows
    ]


def _state(row: SessionRow) -> str:
    return "● this chat" if row.status == "active" and not row.place else _STATES[row.status]


def _age(then_ms: int) -> str:
    passed = now_ms() - then_ms
    return next((f"{passed // size}{unit}" for unit, size in _AGES if passed >= size), "now")
