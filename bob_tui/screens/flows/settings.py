"""The settings pages. They are made from what the core lists, so a new setting needs no code."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from bob_tui.core import commands, queries
from bob_tui.core.errors import BobError
from bob_tui.core.forms import (
    CONNECTIONS,
    PROFILES,
    PROMPTS,
    REVIEWERS,
    ListEntry,
    Owner,
    Path,
    Setting,
)
from bob_tui.screens.dialog import Back, Dialog, Done, Flow
from bob_tui.screens.flows import connections
from bob_tui.screens.flows.keys import replace_key, replace_search_key, wait_unlocking
from bob_tui.screens.flows.setup import report_trial, set_up
from bob_tui.widgets.question import Field, Option, Question

_TITLES = {
    PROFILES: "Model profiles",
    PROMPTS: "System prompts",
    REVIEWERS: "Reviewers",
    CONNECTIONS: "Backlogs",
}
_LOSSES = {
    PROFILES: "Its stored key goes with it.",
    CONNECTIONS: "Its stored token goes with it. Nothing changes on the host.",
}
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)\S*@")
_SAVED = "Each change is saved to config.toml, and applies at once."


class _Gone(Exception):
    """The entry whose page is open has been removed."""


async def edit_settings(dialog: Dialog, owner: Owner = Owner()) -> None:  # noqa: B008
    start = ""
    while True:
        settings = await dialog.client.query(queries.ListSettings(owner))
        options: list[Option[Setting | Option[Flow]]] = [
            *(Option(a.label, a, a.detail, a.help) for a in await _actions(dialog, owner)),
            *(_as_option(owner, setting) for setting in settings),
        ]
        question = Question(owner.name or "Settings", _SAVED, options=options, start=start)
        chosen, key = await dialog.browse(question, {"delete": "reset"})
        start = chosen.name if isinstance(chosen, Setting) else chosen.label
        with _staying(dialog):
            if not isinstance(chosen, Setting):
                if key == "enter":
                    await chosen.value(dialog)
            elif key == "delete":
                await _reset(dialog, owner, chosen)
            elif chosen.kind == "entries":
                await edit_entries(dialog, chosen.path)
            elif chosen.kind == "key":
                await replace_search_key(dialog)
                _report_saving(dialog, chosen)
            elif (text := await _edit(dialog, owner, chosen)) and chosen.path == ("name",):
                owner = Owner(owner.path, text)


async def edit_entries(dialog: Dialog, path: Path) -> None:
    start = ""
    while True:
        entries = await dialog.client.query(queries.ListEntries(path))
        options = [Option(e.name, e.name, e.detail, mark=_mark(path, e)) for e in entries]
        title = _TITLES.get(path, ".".join(path))
        start = await dialog.choose(title, [*options, Option("Add…", "")], start=start)
        with _staying(dialog), suppress(_Gone):
            if start:
                await edit_settings(dialog, Owner(path, start))
            elif path == PROFILES:
                await set_up(dialog)
                start = dialog.status().profile
            elif path == CONNECTIONS:
                start = await connections.add_connection(dialog)
                await edit_settings(dialog, Owner(path, start))
            else:
                start = await _add(dialog, path)


@contextmanager
def _staying(dialog: Dialog) -> Iterator[None]:
    """Escape and refusals lead back to the page."""
    try:
        with suppress(Back):
            yield
    except BobError as error:
        dialog.remark("error", str(error))


def _mark(path: Path, entry: ListEntry) -> str:
    if path == CONNECTIONS:
        return ", ".join(["no token"] * (not entry.key_source) + ["active"] * entry.is_default)
    if entry.is_off:
        return "off"
    return "edited" if entry.is_built_in and entry.is_changed else "default" * entry.is_default


def _as_option(owner: Owner, setting: Setting) -> Option[Setting]:
    value = _URL_PASSWORD.sub(r"\1•••@", setting.value[:1000])
    value = value.replace("\n", ", ") if setting.kind == "lines" else value
    help, mark = f"{setting.help}.", ""
    if setting.variable:
        help, mark = f"{setting.variable} is set, and wins over the file. {help}", "variable"
    elif not (setting.is_default or setting.is_required or setting.kind in ("entries", "key")):
        mark = "changed" * (owner.path != CONNECTIONS)  # a connection has no usual values
    return Option(setting.name, setting, value or "–", help, mark)


async def _actions(dialog: Dialog, owner: Owner) -> list[Option[Flow]]:
    if not owner.path:
        return []
    entries = await dialog.client.query(queries.ListEntries(owner.path))
    entry = next(e for e in entries if e.name.casefold() == owner.name.casefold())
    actions: list[Option[Flow]] = []
    if owner.path in (PROFILES, PROMPTS):
        actions.append(
            Option("Use in this chat", partial(_use, owner), help="From the next request.")
        )
    if owner.path == PROFILES:
        test, key = partial(_test, owner.name), partial(replace_key, profile=owner.name)
        actions.append(
            Option("Test", test, help="Sends one small request that asks for a tool call.")
        )
        actions.append(Option("Set the key…", key, help="Keys are kept apart from the settings."))
    if owner.path == CONNECTIONS:
        actions += connections.actions(entry)
    if not entry.is_built_in:
        actions.append(Option("Remove…", partial(_remove, owner, "Remove"), help="Asks first."))
    elif entry.is_changed:
        reset = partial(_remove, owner, "Reset")
        actions.append(Option("Reset…", reset, help="Brings BOB's own version back."))
    return actions


async def _use(owner: Owner, dialog: Dialog) -> None:
    command = commands.PickModel if owner.path == PROFILES else commands.PickPrompt
    dialog.client.send(command(owner.name))
    raise Done


async def _test(profile: str, dialog: Dialog) -> None:
    trial = await wait_unlocking(dialog, f"Trying {profile}", queries.TryModel(profile))
    report_trial(dialog, trial)


async def _remove(owner: Owner, verb: str, dialog: Dialog) -> None:
    loss = _LOSSES.get(owner.path, "Your text is not kept.")
    await dialog.confirm(f"{verb} {owner.name}?", loss, f"{verb} it")
    await dialog.client.query(queries.RemoveEntry(owner))
    raise _Gone


async def _reset(dialog: Dialog, owner: Owner, setting: Setting) -> None:
    if setting.is_required or setting.kind == "entries":
        dialog.remark("info", f"{setting.name} has no default to go back to.")
    elif not setting.is_default:
        if setting.kind == "key":
            await dialog.confirm("Remove the search key?", "It is not kept.", "Remove it")
        elif setting.kind not in ("switch", "choice"):
            await dialog.confirm(
                f"Reset {setting.name}?", "What you wrote is not kept.", "Reset it"
            )
        await _change(dialog, owner, setting, None)


async def _edit(dialog: Dialog, owner: Owner, setting: Setting) -> str:
    """Return the text that was saved."""
    text = setting.value
    while True:
        if setting.kind == "switch":
            text = "false" if setting.value == "true" else "true"
        elif setting.kind == "choice" and setting.choices:
            options = [Option(choice, choice) for choice in setting.choices]
            text = await dialog.choose(
                _title(owner.name, setting), options, f"{setting.help}.", text
            )
        else:
            text = await _ask(dialog, owner.name, setting, text)
        try:
            if text != setting.value:
                await _change(dialog, owner, setting, text)
            return text
        except BobError as error:
            if setting.kind == "switch":
                raise
            dialog.remark("error", str(error))


async def _ask(dialog: Dialog, owner: str, setting: Setting, typed: str) -> str:
    field: Field = "lines" if setting.kind in ("lines", "long text") else "line"
    text = f"{setting.help}." + " One on each line." * (setting.kind == "lines")
    return await dialog.ask(_title(owner, setting), text, typed, field)


def _title(owner: str, setting: Setting) -> str:
    return f"{owner}: {setting.name}" if owner else setting.name


async def _change(dialog: Dialog, owner: Owner, setting: Setting, text: str | None) -> None:
    await dialog.client.query(queries.ChangeSetting(owner, setting.path, text))
    _report_saving(dialog, setting)


def _report_saving(dialog: Dialog, setting: Setting) -> None:
    if setting.variable:
        dialog.remark("warning", f"Saved, but {setting.variable} wins for as long as it is set.")
    else:
        dialog.remark("good", f"Saved {setting.name}.")


async def _add(dialog: Dialog, path: Path) -> str:
    """Return its name."""
    settings = await dialog.client.query(queries.ListSettings(Owner(path)))
    required = [setting for setting in settings if setting.is_required]
    texts, at = [""] * len(required), 0
    while True:
        try:
            texts[at] = await _ask(dialog, "New entry", required[at], texts[at])
            if (at := at + 1) == len(required):
                await dialog.client.query(queries.AddEntry(path, tuple(texts)))
                return texts[0]
        except Back:
            if (at := at - 1) < 0:
                raise
        except BobError as error:
            dialog.remark("error", str(error))
            at = 0
