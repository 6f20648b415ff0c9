"""Trust in the folder, and the list of what runs without asking."""

from contextlib import suppress

from bob_tui.core import commands, queries
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import Permission, Permissions
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import GROUP_NOUNS, listed
from bob_tui.screens.dialog import Back, Dialog, Done, Flow
from bob_tui.screens.flows.mcp import confirm_servers
from bob_tui.widgets.question import Option, Question

_SOURCES = {
    "rule": "this project",
    "project": ".bob/config.toml",
    "group": "this task",
    "command": "this task",
    "host": "web, this task",
    "private host": "private web, this task",
    "mcp tool": "this task",
    "allowed": "settings",
    "denied": "denied in settings",
    "project denied": "denied in .bob/config.toml",
}
_TRUST = (
    "In a trusted folder, auto-approve works, and the folder's own settings and instructions "
    "count. Otherwise BOB still reads it and proposes changes."
)
_STARTER_RULES = (
    "They still ask when they would write, run something or name a secret file. But they can "
    "read outside the workspace, and grep -r or git show can come across secrets."
)
_NOT_NOW = Option("Ask me next time", None)
_COMMANDS_AT_ONCE = 6
_FITTING_CHARS = 60


async def settle_folder(dialog: Dialog) -> None:
    """The questions that open by themselves. Escape leaves one for the next start."""
    try:
        if dialog.status().question == "trust":
            await _ask_trust(dialog)
        elif dialog.status().question == "servers":
            await confirm_servers(dialog)
        else:
            await _confirm_commands(dialog)
    except (Back, Done):
        dialog.client.send(commands.PostponeQuestion())


async def _ask_trust(dialog: Dialog) -> None:
    known = await dialog.client.query(queries.ListPermissions())
    found = f"\n\nIt has: {listed(known.ignored, 8)}." if known.ignored else ""
    question = Question(
        f"Trust {dialog.status().workspace}?",
        _TRUST + found,
        options=[Option("Trust this folder", True), Option("Don't trust it", False), _NOT_NOW],
        is_guarded=True,
    )
    dialog.client.send(commands.SetTrust(await _decide(dialog, question)))


async def _decide(dialog: Dialog, question: Question) -> bool:
    answer, _ = await dialog.browse(question)
    if answer is None:
        raise Back
    return bool(answer)


async def show_permissions(dialog: Dialog) -> None:
    at = 0
    while True:
        known = await dialog.client.query(queries.ListPermissions())
        options = [*_offers(known), *map(_describe, known.entries)]
        text = (
            "What runs without asking, and what never runs."
            if known.entries
            else "No rules or grants yet."
        )
        if not known.rules_apply:
            text += " Allow rules have no effect, as terminal.shell is neither bash nor sh."
        keys = {"enter": "choose", **({"delete": "revoke"} if known.entries else {})}
        start = options[min(at, len(options) - 1)].label
        chosen, key = await dialog.browse(
            Question("Permissions", text, options=options, start=start), keys
        )
        at = [option.value for option in options].index(chosen)
        try:
            with suppress(Back):
                if not isinstance(chosen, Permission):
                    if key == "enter":
                        await chosen(dialog)
                elif key == "delete" or chosen.kind in ("allowed", "denied", "project denied"):
                    await dialog.client.query(queries.Revoke(chosen))
                else:
                    await dialog.confirm("Revoke this?", _describe(chosen).label, "Revoke it")
                    await dialog.client.query(queries.Revoke(chosen))
        except BobError as error:
            dialog.remark("error", str(error))


def _describe(permission: Permission) -> Option[Permission]:
    label, source = permission.text, _SOURCES[permission.kind]
    if permission.kind == "group":
        label = f"All {GROUP_NOUNS[label]}"
    elif permission.kind == "command":
        label = f"Exactly: {label}  (in {permission.folder})"
    return Option(label, permission, mark=source)


def _offers(known: Permissions) -> list[Option[Flow]]:
    offers: list[Option[Flow]] = [Option("Add a rule…", _add_rule)]
    if known.starter_rules:
        offers.append(Option("Allow read-only commands…", _add_starter_rules))
    if sum(entry.kind == "rule" for entry in known.entries) > 1:
        offers.append(Option("Revoke all rules of this project…", _revoke_rules))
    if known.unconfirmed:
        offers.append(Option("Look at the commands that the project allows…", _confirm_commands))
    return offers


async def _add_rule(dialog: Dialog) -> None:
    text = "Commands that start with these words run in this project without asking."
    if rule := await dialog.ask("Add a rule", text, placeholder="npm test"):
        await dialog.client.query(queries.SaveRules((rule,)))


async def _add_starter_rules(dialog: Dialog) -> None:
    rules = (await dialog.client.query(queries.ListPermissions())).starter_rules
    text = f"{', '.join(rules)}\n\n{_STARTER_RULES}"
    options = [Option("Allow them in this project", True), Option("Not now", False)]
    if await dialog.choose("Allow read-only commands", options, text):
        await dialog.client.query(queries.SaveRules(rules))


async def _revoke_rules(dialog: Dialog) -> None:
    entries = (await dialog.client.query(queries.ListPermissions())).entries
    rules = [entry for entry in entries if entry.kind == "rule"]
    await dialog.confirm("Revoke all rules?", listed([r.text for r in rules], 20), "Revoke them")
    for rule in rules:
        await dialog.client.query(queries.Revoke(rule))


async def _confirm_commands(dialog: Dialog) -> None:
    """A few at a time, so that none is allowed unseen."""
    while waiting := (await dialog.client.query(queries.ListPermissions())).unconfirmed:
        are_short = all(len(one_line(c)) <= _FITTING_CHARS for c in waiting[:_COMMANDS_AT_ONCE])
        shown = waiting[: _COMMANDS_AT_ONCE if are_short else 1]
        question = Question(
            "Let these commands run without asking?",
            ".bob/config.toml would allow what starts with:\n\n"
            + "\n".join(f"  {one_line(command)}" for command in shown),
            options=[Option("Keep asking", False), Option("Allow them", True), _NOT_NOW],
            is_guarded=True,
        )
        allowed = await _decide(dialog, question)
        await dialog.client.query(queries.ConfirmCommands(shown, allowed))
