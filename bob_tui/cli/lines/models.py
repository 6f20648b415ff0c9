"""Choosing a model or a system prompt, setting a model up, and its key."""

from contextlib import suppress
from dataclasses import replace

from bob_tui.cli.lines.printer import in_words
from bob_tui.cli.lines.talk import NoAnswer, Talk, numbered
from bob_tui.core import commands, queries
from bob_tui.core.errors import BobError
from bob_tui.core.forms import PROFILES, PROMPTS, Draft, KeyPlace, ListEntry

NO_MODEL = (
    "No model is set up yet. /model sets one up. For one that runs on this machine, "
    "leave and run: bob local --no-chat"
)
_MODELS_LISTED = 30
_PLACES: dict[KeyPlace, str] = {
    "encrypted": "An encrypted file. BOB asks for its passphrase at each start",
    "plain": "A plain file that only your account can read",
    "memory": "This run only",
}


async def pick_model(talk: Talk, wanted: str) -> None:
    entries = await talk.client.query(queries.ListEntries(PROFILES))
    if entries and (
        entry := await _pick(talk, entries, wanted, talk.status.profile, "Add a model")
    ):
        talk.client.send(commands.PickModel(entry.name))
    else:
        await _set_up(talk)


async def pick_prompt(talk: Talk, wanted: str) -> None:
    entries = await talk.client.query(queries.ListEntries(PROMPTS))
    if entry := await _pick(talk, entries, wanted, talk.status.prompt):
        talk.client.send(commands.PickPrompt(entry.name))
        talk.out.quote("System prompt:", f"{entry.name}.")


async def set_key(talk: Talk, _: str) -> None:
    if not (profile := talk.status.profile):
        raise BobError(NO_MODEL)
    key = await talk.ask_hidden(f"API key for {talk.out.exact(profile)}")
    await talk.client.query(queries.CheckKey(key))
    await _keep_key(talk, profile, key)


async def unlock(talk: Talk, *, is_new: bool = False) -> None:
    while passphrase := await talk.ask_hidden(
        "New passphrase" if is_new else "Passphrase for BOB's keys"
    ):
        try:
            if is_new and passphrase != await talk.ask_hidden("The same again"):
                raise BobError("The two passphrases differ; type the same one twice.")
            return await talk.client.query(queries.Unlock(passphrase))
        except BobError as error:
            talk.out.quote("Error:", str(error))
    raise NoAnswer


async def _pick(
    talk: Talk, entries: tuple[ListEntry, ...], wanted: str, in_use: str, more: str = ""
) -> ListEntry | None:
    """None where the user chose `more`."""
    if wanted:
        found = [entry for entry in entries if wanted.casefold() in entry.name.casefold()]
        found = [entry for entry in found if entry.name.casefold() == wanted.casefold()] or found
        if len(found) == 1:
            return found[0]
        names = ", ".join(entry.name for entry in entries)
        raise BobError(f'No single name matches "{wanted}". There are: {names}.')
    rows = [f"{e.name}{' (in use)' * (e.name == in_use)}: {in_words(e.detail)}" for e in entries]
    extra = [None] * bool(more)
    return await talk.choose("your choice", [*entries, *extra], rows + [more] * bool(more))


async def _set_up(talk: Talk) -> None:
    query = talk.client.query
    talk.out.say("Where does your model run? Entra ID sign-in is set up in the settings file.")
    offers = [offer for offer in await query(queries.FindOffers()) if offer.kind != "embedded"]
    offer = await talk.choose(
        "the place", offers, [f"{o.label}: {in_words(o.detail)}" for o in offers]
    )
    draft = offer.draft
    if offer.kind == "address":
        usual = f", or Enter for {talk.out.exact(draft.endpoint)}" * bool(draft.endpoint)
        url = await talk.ask(f"Its URL{usual}:") or draft.endpoint
        # A key that was found belongs to the address that it was found with.
        variable = draft.api_key_env if draft.endpoint in ("", url) else ""
        draft = replace(draft, endpoint=url, api_key_env=variable)
    draft = await query(queries.CompleteDraft(draft))
    if not (draft.key or draft.api_key_env or (draft.is_local and not draft.is_azure)):
        key = await talk.ask_hidden("API key, or Enter for none")
        keyed = replace(draft, key=key, auth_method="apiKey" if key else "none")
        draft = await query(queries.CompleteDraft(keyed))
    draft = replace(draft, model=await _ask_model(talk, draft))
    talk.out.say("Trying the model.")
    if (await query(queries.TryModel(draft))).tool_calls == "none":
        talk.out.say("Warning: It answered, but did not call the tool that it was told to.")
    if draft.key:
        await _keep_key(talk, draft.name, draft.key)
    await query(queries.AddProfile(replace(draft, key="")))


async def _ask_model(talk: Talk, draft: Draft) -> str:
    names: tuple[str, ...] = ()
    if not draft.is_azure:
        try:
            names = await talk.client.query(queries.ListModels(draft))
        except BobError as error:
            talk.out.quote("Warning: The models could not be listed.", str(error))
    talk.out.listing(names[:_MODELS_LISTED])
    what = "deployment" if draft.is_azure else "model"
    if not (name := await talk.ask(f"Name{' or number' * bool(names)} of the {what}:")):
        raise NoAnswer
    return numbered(names[:_MODELS_LISTED], name) if names and name.isdecimal() else name


async def _keep_key(talk: Talk, profile: str, key: str) -> None:
    places = await talk.client.query(queries.GetKeyPlaces())
    if not places.keyring_problem:
        with suppress(BobError):
            await talk.client.query(queries.SaveKey(profile, "keyring", key))
            talk.out.say("The key is in the system keyring.")
            return
    problem = places.keyring_problem or "the system keyring did not take it"
    talk.out.quote("The key needs another place:", f"{problem}.")
    place = await talk.choose("the place", list(_PLACES), list(_PLACES.values()))
    if place == "encrypted" and not places.is_unlocked:
        await unlock(talk, is_new=not places.has_passphrase)
    await talk.client.query(queries.SaveKey(profile, place, key))
    talk.out.say("The key is set.")
