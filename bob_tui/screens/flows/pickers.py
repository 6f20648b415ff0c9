"""Choosing this chat's model and system prompt."""

from contextlib import suppress

from bob_tui.core import commands, queries
from bob_tui.core.forms import PROFILES, PROMPTS, ListEntry, Owner, Path
from bob_tui.screens.dialog import Back, Dialog, Flow
from bob_tui.screens.flows.settings import edit_entries
from bob_tui.screens.flows.setup import set_up
from bob_tui.widgets.question import Option, Question


async def pick_model(dialog: Dialog, wanted: str = "") -> None:
    if not await dialog.client.query(queries.ListEntries(PROFILES)):
        await set_up(dialog)
    elif name := await _pick(dialog, PROFILES, wanted):
        dialog.client.send(commands.PickModel(name))


async def pick_prompt(dialog: Dialog, wanted: str = "") -> None:
    if name := await _pick(dialog, PROMPTS, wanted):
        dialog.client.send(commands.PickPrompt(name))


async def _pick(dialog: Dialog, path: Path, wanted: str) -> str:
    """The name, or nothing where the user set a new model up."""
    is_model = path == PROFILES
    more: list[Option[Flow]] = [Option("Add a model…", set_up)] if is_model else []
    more.append(Option("Edit…", lambda dialog: edit_entries(dialog, path)))
    while True:
        entries = await dialog.client.query(queries.ListEntries(path))
        if wanted and (name := _meant(entries, wanted)):
            return name
        if wanted:
            dialog.remark("warning", f'No single name matches "{wanted}".')
        in_use, wanted = dialog.status().profile if is_model else dialog.status().prompt, ""
        options = [Option(e.name, e.name, e.detail, mark=_mark(e, in_use)) for e in entries]
        title = "Model for this chat" if is_model else "System prompt for this chat"
        question = Question(title, options=[*options, *more], start=in_use)
        chosen, key = await dialog.browse(question, {"tab": "also for new chats"})
        if not isinstance(chosen, str):
            with suppress(Back):
                await chosen(dialog)
                return ""
            continue
        if key == "tab":
            setting = "active_model" if is_model else "active_system_prompt"
            await dialog.client.query(queries.ChangeSetting(Owner(), (setting,), chosen))
        return chosen


def _meant(entries: tuple[ListEntry, ...], wanted: str) -> str:
    found = [entry.name for entry in entries if wanted.casefold() in entry.name.casefold()]
    found = [name for name in found if name.casefold() == wanted.casefold()] or found
    return found[0] if len(found) == 1 else ""


def _mark(entry: ListEntry, in_use: str) -> str:
    return "✓ in use" if entry.name == in_use else "default" * entry.is_default
