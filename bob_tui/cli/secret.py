"""`bob secret`, and asking for the passphrase outside the full-screen app."""

import getpass
import os
import sys
from contextlib import suppress

from bob_tui.cli import console
from bob_tui.cli.console import say
from bob_tui.core.credentials.keys import KEY_CHARS, KEY_TOO_LONG, accept_key, accept_name, fold
from bob_tui.core.credentials.store import PASSPHRASE_VARIABLE, PLACE_NAMES, Place, SecretStore
from bob_tui.core.errors import KeyNeeded, PassphraseNeeded, UsageError
from bob_tui.core.options import SessionOptions
from bob_tui.core.sanitise import one_line
from bob_tui.core.settings.folders import Folders
from bob_tui.core.wording import home_relative

_TRIES = 3
_PIPED_BYTES = 2 * KEY_CHARS  # with room for blank lines around the longest key
_TERMINAL_LINE_CHARS = 4095  # Linux drops the rest of a longer line without a word
_CHOICES: dict[str, Place] = {"e": "encrypted", "p": "plain"}


def secret(action: str, name: str) -> int:
    store = SecretStore(Folders.locate())
    if action == "list":
        _list(store)
    elif action == "set":
        _set(store, accept_name(name))
        _warn_if_unused(name)
    else:
        _remove(store, accept_name(name))
    return console.DONE


def unlock_for_session(
    store: SecretStore, options: SessionOptions, *, for_review: bool = False
) -> None:
    """Ask only if the session's own key is locked away, and no script has given a passphrase."""
    from bob_tui.core.agent.startup import uses_encrypted_key

    is_given = os.environ.get(PASSPHRASE_VARIABLE, "").strip()
    if not is_given and uses_encrypted_key(options, store, for_review=for_review):
        with suppress(PassphraseNeeded):  # with no terminal, the turn says so in its own format
            unlock_on_terminal(store)


def unlock_on_terminal(store: SecretStore) -> None:
    """Ask for the passphrase, or for a new one. Piped input is left for its reader."""
    if store.is_unlocked():
        return
    try:
        os.close(os.open("/dev/tty", os.O_RDWR))
    except OSError:
        raise PassphraseNeeded(
            "The encrypted key file is locked, and there is no terminal to ask on; "
            f"set {PASSPHRASE_VARIABLE} to its passphrase."
        ) from None
    for tries_left in reversed(range(_TRIES)):
        try:
            store.unlock(_ask_passphrase(is_new=not store.has_passphrase()))
            return
        except UsageError as error:
            if not tries_left:
                raise
            say(str(error))


def _list(store: SecretStore) -> None:
    rows = [(one_line(name), place) for name, place in store.entries()]
    if not rows:
        say("No keys are stored. Store one with: bob secret set NAME")
    width = max((len(name) for name, _ in rows), default=0)
    for name, place in rows:
        print(f"{name:<{width}}  {place}")


def _remove(store: SecretStore, name: str) -> None:
    if not store.remove(name):
        raise UsageError(f'There is no key named "{name}"; see the names with: bob secret list')
    say(f'Removed the key "{name}".')


def _set(store: SecretStore, name: str) -> None:
    older = store.place_of(name)  # a damaged file is reported before anything is typed
    is_typed = bool(sys.stdin and sys.stdin.isatty())
    key = accept_key(_ask_hidden(f'Key for "{name}" (not shown): ') if is_typed else _read_piped())
    if not (problem := store.keyring_problem()):
        with suppress(KeyNeeded):
            store.set(name, key, "keyring")
            say(f'Stored the key "{name}" in {PLACE_NAMES["keyring"]}.')
            return
        problem = "the system keyring did not take it"
    say(f"The key needs another place: {problem}.")
    # A script that renews an encrypted key must not lay it bare.
    place = _ask_place() if is_typed else "encrypted" if older == "encrypted" else "plain"
    if place == "encrypted":
        unlock_on_terminal(store)
    store.set(name, key, place)
    say(f'Stored the key "{name}" in {PLACE_NAMES[place]}: {home_relative(store.path)} (mode 0600)')
    if older == "keyring":
        say("BOB no longer uses the older key, which may still be in the keyring.")


def _warn_if_unused(name: str) -> None:
    from bob_tui.core.settings.key_names import CONNECTION, SEARCH, holder_of
    from bob_tui.core.settings.loader import load_settings

    with suppress(UsageError):  # the key is stored, whatever state the settings are in
        settings, _ = load_settings(Folders.locate().config_file)
        profile, holder = settings.find_profile(name), holder_of(settings, name)
        connections, search = settings.planning.connections, settings.web_search
        if holder == CONNECTION:
            if any(os.environ.get(c.token_env) for c in connections if fold(c.name) == fold(name)):
                say("The connection's tokenEnv comes first; remove that setting to use this key.")
        elif holder == SEARCH:
            if search.api_key and search.provider == fold(name):
                say("webSearch.apiKey comes first; remove that setting to use this key.")
        elif settings.models and not profile:
            names = ", ".join([*(p.name for p in settings.models), *(c.name for c in connections)])
            say(f"An mcp.json can use it as ${{{name}}}.")
            say(f"No profile has this name, so none uses the key yet. There are: {names}.")
        elif profile and profile.auth_method != "apiKey":
            say('The profile uses it only with authMethod = "apiKey".')
        elif profile and (profile.api_key_command or os.environ.get(profile.api_key_env)):
            source = "apiKeyEnv" if os.environ.get(profile.api_key_env) else "apiKeyCommand"
            say(f"The profile's {source} comes first; remove that setting to use this key.")


def _read_piped() -> str:
    data = sys.stdin.buffer.read(_PIPED_BYTES + 1) if sys.stdin else b""
    if len(data) > _PIPED_BYTES:
        raise UsageError(KEY_TOO_LONG)
    return data.decode(errors="replace")


def _ask_place() -> Place:
    say("  e  a file encrypted with a passphrase, which BOB asks for when it starts")
    say(f"  p  {PLACE_NAMES['plain']}")
    while True:
        print("Where should it go? [E/p] ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            raise KeyboardInterrupt
        answer = line.decode(errors="replace").strip().lower() or "e"
        for letter, place in _CHOICES.items():
            if answer in (letter, place):
                return place


def _ask_passphrase(*, is_new: bool) -> str:
    if not is_new:
        return _ask_hidden("Passphrase for BOB's keys: ")
    passphrase = _ask_hidden("New passphrase: ")
    if passphrase and passphrase != _ask_hidden("The same again: "):
        raise UsageError("The two passphrases differ; type the same one twice.")
    return passphrase


def _ask_hidden(prompt: str) -> str:
    try:
        text = getpass.getpass(prompt)
    except (EOFError, KeyboardInterrupt):
        say("")
        raise KeyboardInterrupt from None
    except UnicodeError:
        raise UsageError("That text is not in this terminal's encoding; check LANG.") from None
    if len(text) >= _TERMINAL_LINE_CHARS:
        raise UsageError("That is more than a terminal takes on one line; pipe the key in.")
    return text.strip()
