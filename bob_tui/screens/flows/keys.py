"""Taking a key, finding it a place, and unlocking the encrypted file."""

from contextlib import suppress

from bob_tui.core import queries
from bob_tui.core.errors import BobError
from bob_tui.core.forms import PROFILES, KeyPlace, Owner
from bob_tui.core.queries import Query, Reply
from bob_tui.screens.dialog import Back, Dialog
from bob_tui.widgets.question import Option

KEY_PLACEHOLDER = "Paste it here; it is not shown"
_PLACES: tuple[Option[KeyPlace], ...] = (
    Option("An encrypted file", "encrypted", "BOB asks for its passphrase at each start"),
    Option("A plain file", "plain", "only your account can read it (mode 0600)"),
    Option("This run only", "memory", "nothing is written"),
)
_OTHER_SOURCES = ("apiKeyEnv", "apiKeyCommand")


async def replace_key(dialog: Dialog, profile: str) -> None:
    settings = await dialog.client.query(queries.ListSettings(Owner(PROFILES, profile)))
    sources = [s.name for s in settings if s.name in _OTHER_SOURCES and s.value]
    sources += ["Entra ID" for s in settings if s.name == "authMethod" and "azure" in s.value]
    text = f"A key that you keep takes the place of {' and '.join(sources)}." if sources else ""
    await take_key(dialog, profile, f"API key for {profile}", text)


async def replace_search_key(dialog: Dialog) -> None:
    provider = await dialog.client.query(queries.GetSearchKeyName())
    text = "It is kept apart from the settings, and takes the place of one in config.toml."
    await take_key(dialog, provider, f"API key for {provider.title()} search", text)


async def take_key(dialog: Dialog, name: str, title: str, text: str) -> None:
    while True:
        key = await dialog.ask(title, text, "", "secret", KEY_PLACEHOLDER)
        try:
            await dialog.client.query(queries.CheckKey(key))
            with suppress(Back):
                return await keep_key(dialog, name, key)
        except BobError as error:
            dialog.remark("error", str(error))


async def keep_key(dialog: Dialog, profile: str, key: str) -> None:
    places = await dialog.wait("Looking for the system keyring", queries.GetKeyPlaces())
    if not (problem := places.keyring_problem):
        with suppress(BobError):
            return await dialog.client.query(queries.SaveKey(profile, "keyring", key))
        problem = "the system keyring did not take it"
    while True:
        text = f"The key needs another place: {problem}."
        place = await dialog.choose("Where should the key be kept?", _PLACES, text)
        try:
            with suppress(Back):
                if place == "encrypted" and not places.is_unlocked:
                    await unlock(dialog, is_new=not places.has_passphrase)
                return await dialog.client.query(queries.SaveKey(profile, place, key))
        except BobError as error:
            dialog.remark("error", str(error))


async def wait_unlocking(dialog: Dialog, title: str, request: Query[Reply]) -> Reply:
    """For a request that may turn out to need the passphrase."""
    while True:
        try:
            return await dialog.wait(title, request)
        except BobError as error:
            if error.remedy != "passphrase":
                raise
        await unlock(dialog)


async def unlock(dialog: Dialog, *, is_new: bool = False) -> None:
    title, text = "Passphrase", "It unlocks the encrypted file that holds your keys."
    if is_new:
        title, text = "New passphrase", "If you forget it, you store your keys again."
    while True:
        passphrase = await dialog.ask(title, text, field="secret")
        if is_new and passphrase != await dialog.ask("The same again", "", field="secret"):
            dialog.remark("error", "The two passphrases differ; type the same one twice.")
            continue
        try:
            return await dialog.client.query(queries.Unlock(passphrase))
        except BobError as error:
            dialog.remark("error", str(error))
