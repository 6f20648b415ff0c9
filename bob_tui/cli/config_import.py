"""`bob config import`: finds the file, stores its keys, and tells what happened to each setting."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from bob_tui.cli import console
from bob_tui.cli.secret import unlock_on_terminal
from bob_tui.core.configuration.importing.offer import read_offer
from bob_tui.core.configuration.importing.plan import Plan
from bob_tui.core.credentials.store import PLACE_NAMES, Place, SecretStore
from bob_tui.core.errors import KeyNeeded, UsageError
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import one_line
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.vscode import find_settings_files, read_settings_file
from bob_tui.core.wording import count, home_relative


def import_settings(file: str | None) -> int:
    folders = Folders.locate()
    source, *others = [Path(file)] if file is not None else _found()
    document, secrets = read_settings_file(source), SecretStore(folders)
    offer = read_offer(document)
    plan = Plan(offer, folders.config_file, secrets)
    place = _carry_out(plan, secrets)

    shown, to_do = home_relative(source), list(plan.still_to_do())
    _print(f"Read {shown}.")
    if offer.others == len(document):
        _print("It has no bob.* settings, so nothing was changed.")
    elif not (plan.taken or plan.keys):
        _print("It has nothing new, so nothing was changed.")
    _list(f"Taken into {home_relative(folders.config_file)}:", plan.taken)
    _list(f"Keys stored in {PLACE_NAMES[place]}:", list(plan.keys))
    _list("Already there:", [", ".join(plan.present)] * bool(plan.present))
    foreign = f"{count(offer.others, 'setting')} of VS Code and of other extensions."
    _list("Left:", [*plan.left, *[foreign] * bool(offer.others)])
    if any(step.startswith("Store ") for step in to_do):
        to_do.insert(0, "Keys that VS Code kept in its SecretStorage cannot be read from outside.")
    if offer.has_keys:
        to_do.append(f"The keys are still in {shown} as plain text; remove them there.")
    if document.get("http.proxy"):
        to_do.append("If BOB needs VS Code's http.proxy too, set proxy.url or HTTPS_PROXY.")
    for other in others:
        to_do.append(f"There is another file: bob config import {shlex.quote(str(other))}")
    _list("Still to do:", to_do)
    return console.DONE


def _found() -> list[Path]:
    if found := find_settings_files():
        return found
    raise UsageError(
        "Found no settings.json with bob.* settings where VS Code, Insiders, VSCodium and their "
        "remote servers keep it; name the file: bob config import FILE. In WSL, that of Windows "
        "is /mnt/c/Users/NAME/AppData/Roaming/Code/User/settings.json."
    )


def _carry_out(plan: Plan, secrets: SecretStore) -> Place:
    """The keys were in a plain file, so the private one is no step down."""
    if plan.keys and not secrets.keyring_problem():
        try:
            plan.carry_out("keyring")
            return "keyring"
        except KeyNeeded:
            console.say("The system keyring did not take the keys, so they go to a file.")
    place: Place = "encrypted" if plan.keys and secrets.has_passphrase() else "plain"
    if place == "encrypted":
        unlock_on_terminal(secrets)
    plan.carry_out(place)
    return place


def _list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        print()
        _print(heading)
        for line in lines:
            _print(f"  {line}")


def _print(line: str) -> None:
    print(one_line(redact(line)))
