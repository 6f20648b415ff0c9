"""Answers the queries of the settings screen and the set-up."""

import asyncio
import importlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from bob_tui.core import queries
from bob_tui.core.configuration import connections, search_key
from bob_tui.core.configuration.changes import Changes
from bob_tui.core.configuration.fields import list_entries, list_settings
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.credentials.keys import accept_key
from bob_tui.core.credentials.store import PLACE_NAMES, SecretStore
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import (
    CONNECTIONS,
    PROFILES,
    PROMPTS,
    REVIEWERS,
    Draft,
    KeyPlaces,
    ListEntry,
    Owner,
)
from bob_tui.core.settings.model import Settings
from bob_tui.core.wording import home_relative


async def answer(link: ModelLink, workspace: Path, request: queries.Query[Any]) -> object:
    secrets = link.facilities.secrets
    match request:
        case queries.CheckKey(key):
            accept_key(key)
            return None
        case queries.GetKeyPlaces():
            return await asyncio.to_thread(_key_places, secrets)
        case queries.Unlock(passphrase):
            await asyncio.to_thread(secrets.unlock, passphrase)
            return None
    await link.reload()  # the file may have been edited by hand meanwhile
    changes = Changes(link.facilities.folders.config_file, link.layers.own, secrets)
    match request:
        case queries.ListSettings(owner):
            listed = list_settings(link.layers.own, owner)
            return await asyncio.to_thread(search_key.add_row, listed, link.layers.own, secrets)
        case queries.GetSearchKeyName():
            return search_key.name_for(link.layers.own)
        case queries.ListEntries(path) if path == CONNECTIONS:
            return await asyncio.to_thread(_list_connections, link.layers.own, secrets)
        case queries.ListEntries(path):
            # A project's prompts can be picked, but its reviewers can only be edited in its file.
            return list_entries(link.layers.own if path == REVIEWERS else link.settings, path)
        case queries.ChangeSetting():
            await _change(link, changes, request)
            return None
        case queries.AddEntry(path, texts):
            await asyncio.to_thread(changes.add_typed, path, texts)
        case queries.RemoveEntry(owner):
            await asyncio.to_thread(changes.remove, owner)
        case queries.SaveKey(name, place, key):
            await asyncio.to_thread(changes.save_key, name, key, place)
            link.on_notice("info", f'The key for "{name}" is kept in {PLACE_NAMES[place]}.')
            await link.reload()
            if profile := link.settings.find_profile(name):
                client = await link.client_for(profile)
                client.connection.credentials.given_key = key.strip() if place == "memory" else ""
        case queries.ConnectionQuery():
            await asyncio.to_thread(importlib.import_module, f"{__package__}.connection_desk")
            from bob_tui.core.configuration import connection_desk

            return await connection_desk.answer(link, changes, workspace, request)
        case _:
            return await _set_up(link, changes, request)
    await link.reload()
    return None


async def _change(link: ModelLink, changes: Changes, request: queries.ChangeSetting) -> None:
    owner, path, text = request.owner, request.path, (request.text or "").strip()
    await asyncio.to_thread(changes.change, owner, path, request.text)
    is_renamed = path == ("name",)
    if is_renamed and owner == Owner(PROMPTS, link.picked_prompt):
        link.picked_prompt = text
    elif path == ("active_system_prompt",):
        link.picked_prompt = ""
    in_use = Owner(PROFILES, link.profile.name if link.profile else "")
    await link.reload(text if is_renamed and owner == in_use else "")
    if path == ("active_model",):
        link.pick_profile("")


async def _set_up(link: ModelLink, changes: Changes, request: queries.Query[Any]) -> object:
    await asyncio.to_thread(importlib.import_module, "bob_tui.core.configuration.drafts")
    from bob_tui.core.configuration import drafts, trial

    match request:
        case queries.FindOffers():
            return await drafts.find_offers(link)
        case queries.CompleteDraft(draft):
            return drafts.complete(draft, link.settings)
        case queries.ListModels(draft):
            return await drafts.models_of(link, draft)
        case queries.TryModel(Draft() as draft):
            return await trial.try_model(await drafts.client_for_draft(link, draft))
        case queries.TryModel(str(name)):
            if not (profile := link.settings.find_profile(name)):
                raise UsageError(f'"{name}" is no longer in the settings.')
            return await trial.try_model(await link.client_for(profile))
        case queries.AddProfile(draft):
            values = drafts.to_profile(draft).model_dump(exclude_defaults=True)
            await asyncio.to_thread(changes.add, PROFILES, values)
            await link.reload(draft.name)
            credentials = (await link.connect()).connection.credentials
            credentials.given_key, credentials.is_draft = "", False
            link.on_notice(
                "info", f'Saved the profile "{draft.name}" in {home_relative(changes.file)}.'
            )
            return None
    raise TypeError(f"unknown query {request!r}")


def _list_connections(settings: Settings, secrets: SecretStore) -> tuple[ListEntry, ...]:
    pairs = zip(list_entries(settings, CONNECTIONS), settings.planning.connections, strict=True)
    return tuple(
        replace(entry, key_source=connections.token_source(connection, secrets))
        for entry, connection in pairs
    )


def _key_places(secrets: SecretStore) -> KeyPlaces:
    return KeyPlaces(secrets.keyring_problem(), secrets.has_passphrase(), secrets.is_unlocked())
