"""The set-up's side of the core: what is on offer, and making a profile of it."""

import asyncio
import os
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic import ValidationError

from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.configuration.presets import PRESETS, Preset
from bob_tui.core.credentials.keys import accept_key
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.forms import Draft, Offer
from bob_tui.core.providers.addresses import Address
from bob_tui.core.providers.client import ModelClient
from bob_tui.core.providers.discovery import list_models
from bob_tui.core.settings.key_names import holder_of, numbered
from bob_tui.core.settings.model import Profile, Settings
from bob_tui.core.settings.spelling import explain
from bob_tui.core.settings.values import host_of, is_loopback, take_key
from bob_tui.core.wording import count

LOCAL_SECONDS = 2
LISTING_SECONDS = 30


async def find_offers(link: ModelLink) -> tuple[Offer, ...]:
    servers = await asyncio.gather(
        *(_probe(link, url) for url in link.settings.setup.local_servers)
    )
    presets = sorted(map(_offer, PRESETS), key=lambda offer: not offer.draft.api_key_env)
    with_key = sum(bool(offer.draft.api_key_env) for offer in presets)
    return (
        *filter(None, servers),
        *presets[:with_key],
        Offer("Paste a URL", "from any provider's portal, or of your own server", "address"),
        Offer("Embedded model", "runs on this machine; no account, no server", "embedded"),
        *presets[with_key:],
    )


def complete(draft: Draft, settings: Settings) -> Draft:
    endpoint, pasted_key = take_key(to_profile(draft).endpoint)
    key = pasted_key or draft.key
    address, preset = Address(endpoint), _preset_at(endpoint)
    name = draft.name or (preset.name if preset else "Azure" if address.is_azure else "")
    name = name or ("Local" if is_loopback(endpoint) else address.host)
    names = numbered(name)
    return replace(
        draft,
        name=next(
            free for free in names if not (settings.find_profile(free) or holder_of(settings, free))
        ),
        endpoint=endpoint,
        model=draft.model.strip() or unquote(address.deployment),
        compatibility_mode=preset.compatibility_mode if preset else draft.compatibility_mode,
        api_key_env="" if pasted_key else draft.api_key_env,
        key=accept_key(key) if key.strip() else "",
        is_azure=address.is_azure or draft.is_azure,
        is_local=is_loopback(endpoint),
    )


def to_profile(draft: Draft) -> Profile:
    values: dict[str, Any] = {k: v for k, v in vars(draft).items() if k in Profile.model_fields}
    values |= {"name": draft.name or "New", "model": draft.model or "?"}
    try:
        return Profile(**values)
    except ValidationError as error:
        raise UsageError(explain(error)) from None


async def client_for_draft(link: ModelLink, draft: Draft) -> ModelClient:
    client = await link.client_for(to_profile(draft))  # the chat goes on with its sign-in
    credentials = client.connection.credentials
    credentials.given_key, credentials.is_draft = draft.key, True
    return client


async def models_of(link: ModelLink, draft: Draft) -> tuple[str, ...]:
    client = await client_for_draft(link, draft)
    try:
        async with asyncio.timeout(LISTING_SECONDS):
            return tuple(await list_models(client.connection, client.quirks.api))
    except TimeoutError:
        raise BobError(f"{host_of(draft.endpoint)} did not list its models in time.") from None


async def _probe(link: ModelLink, url: str) -> Offer | None:
    client = await link.new_client(Profile(name="?", endpoint=url, model="?", auth_method="none"))
    with suppress(BobError, TimeoutError):
        async with asyncio.timeout(LOCAL_SECONDS):
            names = await list_models(client.connection, client.quirks.api)
        if names:
            label = preset.name if (preset := _preset_at(url)) else "Local"
            detail = f"running at {host_of(url)} with {count(len(names), 'model')}"
            return Offer(label, detail, "found", Draft(label, url))
    return None


def _offer(preset: Preset) -> Offer:
    variable = next((name for name in preset.key_variables if os.environ.get(name, "").strip()), "")
    own_endpoint = os.environ.get(preset.endpoint_variable, "").strip()
    endpoint = own_endpoint or preset.endpoint
    draft = Draft(preset.name, endpoint, api_key_env=variable, is_azure="Azure" in preset.name)
    if own_endpoint or not endpoint or is_loopback(endpoint):
        detail = "on this machine or another" if not preset.key_variables else "key or Entra ID"
        detail = f"at the address in {preset.endpoint_variable}" if own_endpoint else detail
        return Offer(
            preset.name, f"key found in {variable}" if variable else detail, "address", draft
        )
    detail = f"key found in {variable}" if variable else host_of(endpoint)
    return Offer(preset.name, detail, "preset", draft)


def _preset_at(endpoint: str) -> Preset | None:
    """A local server is known by its port, and a provider by its host."""
    url = urlsplit(endpoint)
    for preset in sorted(PRESETS, key=lambda preset: not endpoint.startswith(preset.endpoint)):
        known = urlsplit(preset.endpoint)
        if known.port == url.port if known.port else known.hostname == url.hostname:
            return preset
    return None
