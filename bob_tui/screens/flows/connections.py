"""Adding a backlog connection, giving it a token, and trying it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from bob_tui.core import queries
from bob_tui.core.errors import BobError
from bob_tui.core.forms import (
    ACTIVE_CONNECTION,
    BACKLOG_HOSTS,
    CONNECTIONS,
    ConnectionDraft,
    ListEntry,
    Owner,
    Remote,
)
from bob_tui.screens.dialog import Back, Dialog, Flow
from bob_tui.screens.flows.keys import take_key, wait_unlocking
from bob_tui.widgets.question import Option

_HOSTS = [Option(host.label, provider) for provider, host in BACKLOG_HOSTS.items()]


def actions(entry: ListEntry) -> list[Option[Flow]]:
    name, source = entry.name, f"in {entry.key_source}" if entry.key_source else "none yet"
    offered: list[Option[Flow]] = [
        Option("Test", partial(_test, name), help="Reads from the host, and writes nothing."),
        Option("Set the token…", partial(_set_token, name), source, "It is never shown."),
    ]
    if not entry.is_default:
        help = "Plans and findings then go here."
        offered.append(Option("Make it active", partial(_activate, name), help=help))
    return offered


async def add_connection(dialog: Dialog) -> str:
    """Return its name."""
    remotes = await dialog.wait("Reading the git remotes", queries.FindRemotes())
    options = [
        *(Option(f"git remote {remote.name}", remote, remote.url) for remote in remotes),
        *(Option(host.label, Remote("", "", host.value, False)) for host in _HOSTS),
    ]
    start = 0
    while True:
        remote = await dialog.choose("Where is the backlog?", options, start=options[start].label)
        start = [option.value for option in options].index(remote)
        with suppress(Back):
            draft = await _locate(dialog, remote)
            break
    try:
        with suppress(Back):  # it is saved, and its page says that it has no token
            await _give_token(dialog, draft)
    except BobError as error:
        dialog.remark("error", str(error))
    return draft.name


async def _locate(dialog: Dialog, remote: Remote) -> ConnectionDraft:
    """Saves it too."""
    provider, address = remote.provider_type, remote.url
    if remote.is_certain:
        draft = await dialog.client.query(queries.DraftConnection(provider, address))
        return await _save(dialog, draft)
    if remote.name:
        guess = BACKLOG_HOSTS[provider].label if provider else ""
        provider = await dialog.choose("What kind of server is that?", _HOSTS, address, guess)
    host = BACKLOG_HOSTS[provider]
    text = f"As your browser shows it, or as you clone it. Such as {host.example}"
    while True:
        address = await dialog.ask(f"The {host.unit}'s address on {host.label}", text, address)
        try:
            draft = await dialog.client.query(queries.DraftConnection(provider, address))
            with suppress(Back):
                return await _save(dialog, draft)
        except BobError as error:
            dialog.remark("error", str(error))


async def _save(dialog: Dialog, draft: ConnectionDraft) -> ConnectionDraft:
    server = draft.base_url or BACKLOG_HOSTS[draft.provider_type].label
    text = f"For {draft.owner}/{draft.repo} on {server}."
    while True:
        draft = replace(draft, name=await dialog.ask("Name the connection", text, draft.name))
        try:
            await dialog.client.query(queries.AddConnection(replace(draft, token_env="")))
            return draft
        except BobError as error:
            dialog.remark("error", str(error))


async def _give_token(dialog: Dialog, draft: ConnectionDraft) -> None:
    name, variable = draft.name, draft.token_env
    entries = await dialog.client.query(queries.ListEntries(CONNECTIONS))
    stored = next((entry.key_source for entry in entries if entry.name == name), "")
    options = [
        *[Option(f"The one in {variable}", "variable", "nothing is stored")] * bool(variable),
        Option("Paste a token", "typed"),
        *[Option(f'The key that is stored as "{name}"', "stored", f"in {stored}")] * bool(stored),
    ]
    source = await dialog.choose(f"Token for {name}", options) if options[1:] else "typed"
    if source == "typed":
        await _set_token(name, dialog)
        return
    if source == "variable":
        owner = Owner(CONNECTIONS, name)
        await dialog.client.query(queries.ChangeSetting(owner, ("token_env",), variable))
    await _test(name, dialog)


async def _set_token(name: str, dialog: Dialog) -> None:
    settings = await dialog.client.query(queries.ListSettings(Owner(CONNECTIONS, name)))
    values = {setting.path[0]: setting.value for setting in settings}
    text = BACKLOG_HOSTS[values["provider_type"]].token_help
    if values["token_env"]:
        text += f" One that you keep takes the place of {values['token_env']}."
    await take_key(dialog, name, f"Token for {name}", text)
    await _test(name, dialog)


async def _test(name: str, dialog: Dialog) -> None:
    outcome = await wait_unlocking(dialog, f"Trying {name}", queries.TryConnection(name))
    dialog.remark("good", outcome)


async def _activate(name: str, dialog: Dialog) -> None:
    await dialog.client.query(queries.ChangeSetting(Owner(), ACTIVE_CONNECTION, name))
    dialog.remark("good", f"{name} is now the active backlog.")
