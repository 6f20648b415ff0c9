"""What an import adds to the user's settings and keys. It never changes one that is there."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path as FilePath
from typing import Any

from bob_tui.core.configuration.fields import fields_for, is_named, written_at
from bob_tui.core.configuration.importing.offer import Entry, Offer
from bob_tui.core.configuration.unknown_names import unknown_names
from bob_tui.core.credentials.keys import accept_name, fold
from bob_tui.core.credentials.store import Place, SecretStore
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.forms import ACTIVE_CONNECTION, CONNECTIONS, PROFILES, Owner, Path
from bob_tui.core.settings.key_names import (
    CONNECTION,
    KEYED_SEARCHES,
    PROFILE,
    SEARCH,
    holder_of,
    numbered,
)
from bob_tui.core.settings.loader import check_values, legacy_profile, read_values, validate
from bob_tui.core.settings.model import LEGACY_PROFILE, Settings
from bob_tui.core.settings.origins import as_shown
from bob_tui.core.settings.spelling import ENTRY_NOUNS, Spelling, dotted
from bob_tui.core.settings.values import host_of, is_loopback
from bob_tui.core.settings.writer import edit_config
from bob_tui.core.wording import abridged, home_relative

_ACTIVE_MODEL: Path = ("active_model",)
_HOLDERS = {PROFILES: PROFILE, CONNECTIONS: CONNECTION}
_SHOWN_CHARS = 100


class Plan:
    """It blocks, as it may ask the keyring. Each list holds sentences for the user."""

    def __init__(self, offer: Offer, file: FilePath, secrets: SecretStore) -> None:
        self.taken: list[str] = []
        self.present: list[str] = []
        self.left = list(offer.left)
        self.keys: dict[str, str] = {}
        self._file, self._secrets = file, secrets
        self._values: dict[Path, Any] = {}
        self._entries: list[tuple[Path, dict[str, Any]]] = []
        self._renamed: dict[tuple[Path, str], str] = {}
        self._holders: list[Owner] = []
        self._written = Spelling(home_relative(file)).even_out(read_values(file))
        self._settings = before = self._with_legacy(check_values(self._written, file))
        for path, entries in offer.entries.items():
            for entry in entries:
                self._add_entry(path, entry, entries)
        for path, value in offer.values.items():
            self._add_value(path, value)
        self._keep_in_use(before)
        self._add_loose_keys(offer)

    def carry_out(self, place: Place) -> None:
        """The keys go first, so that no profile is ever without the key that it came with."""
        stored = []
        try:
            for name, key in self.keys.items():
                self._secrets.set(name, key, place)
                stored.append(name)
            if self._entries or self._values:
                self._write()
        except BobError:
            for name in stored:
                with suppress(BobError):
                    self._secrets.remove(name)
            raise

    def still_to_do(self) -> Iterator[str]:
        """After it was carried out."""
        settings = self._settings
        for owner in self._holders:
            if _needs_key(self._find(owner)) and not self._has_key(owner.name):
                noun = "key" if owner.path == PROFILES else "token"
                yield f'Store the {noun} of "{owner.name}": {_command_for(owner.name)}'
        search = settings.web_search
        is_keyed = search.enabled and search.provider in KEYED_SEARCHES
        if is_keyed and not (search.api_key or self._has_key(search.provider)):
            yield f"Store the key for web search: {_command_for(search.provider)}"
        yield from unknown_names(settings)

    def _write(self) -> None:
        with edit_config(self._file) as edit:  # another BOB may have written it meanwhile
            for path, value in self._values.items():
                if edit.get(path) is None:
                    edit.set(path, value)
            for path, values in self._entries:
                if not edit.locate(path, values["name"]):
                    edit.put_entry(path, values["name"], values)

    def _add_entry(self, path: Path, entry: Entry, beside: list[Entry]) -> None:
        wanted = entry.values["name"]
        first = next(e for e in beside if is_named(Owner(path, wanted), e.values["name"]))
        if first is not entry and not entry.is_legacy:
            self.left.append(f'The second {ENTRY_NOUNS[path]} named "{wanted}"; rename it.')
            return
        name, why = self._free_name(path, wanted if first is entry else f"{wanted} (legacy)")
        values = entry.values | {"name": name}
        if profile := values.get("model_profile_name"):
            values["model_profile_name"] = self._renamed.get((PROFILES, fold(profile)), profile)
        owner, label = Owner(path, name), f'{ENTRY_NOUNS[path]} "{name}"'
        if own := self._find(owner):
            offered = type(own)(**values)
            if all(getattr(own, field) == getattr(offered, field) for field in values):
                self.present.append(label)
            else:
                self.left.append(f"The {label}: you have one of that name, which is kept.")
            is_same_host = path in _HOLDERS and _destination(own) == _destination(offered)
            if entry.key and not is_same_host:
                self.left.append(f'The key of "{name}", as yours of that name is on another host.')
                return
        elif fault := self._try(path, [*(_get(self._written, path) or ()), values], name):
            self.left.append(f"The {label}: {fault}")
            return
        else:
            self._entries.append((path, values))
            origin = " from the azure.* settings" * entry.is_legacy
            has_key = path in _HOLDERS and self._has_key(name)
            key = ", with the key that you have stored under this name" * has_key
            self.taken.append(label + origin + why + key)
        self._renamed.setdefault((path, fold(wanted)), name)
        if path in _HOLDERS:
            self._holders.append(owner)
            self._add_key(name, entry.key)

    def _free_name(self, path: Path, wanted: str) -> tuple[str, str]:
        """Keys go by name, so two kinds of holder cannot have one. Each run finds the same."""
        holder = holder_of(self._settings, wanted)
        is_search = fold(wanted) in KEYED_SEARCHES and not self._find(Owner(path, wanted))
        if path not in _HOLDERS or (holder in ("", _HOLDERS[path]) and not is_search):
            return wanted, ""
        suffix = "model" if path == PROFILES else "backlog"
        names = numbered(f"{wanted} {suffix}")
        name = next(n for n in names if holder_of(self._settings, n) in ("", _HOLDERS[path]))
        return name, f', renamed as "{wanted}" is the name of {holder} and would share its key'

    def _add_value(self, path: Path, value: Any) -> None:
        field = fields_for(Owner())[path]
        if field.refers_to:
            value = self._renamed.get((field.refers_to, fold(value)), value)
        name, shown = dotted(path), abridged(as_shown(path[-1], value), _SHOWN_CHARS)
        if _get(self._written, path) is not None:
            own = field.value_in(self._settings)
            if own == value:
                self.present.append(name)
            else:
                kept = abridged(as_shown(path[-1], own), _SHOWN_CHARS)
                self.left.append(f"{name} = {shown}: you have {kept}, which is kept.")
        elif path == _ACTIVE_MODEL and not self._settings.find_profile(value):
            self.left.append(f"{name} = {shown}: there is no profile of that name.")
        elif fault := self._try(path, value):
            self.left.append(f"{name}: {fault}")
        else:
            self._values[path] = value
            self.taken.append(f"{name} = {shown}")

    def _keep_in_use(self, before: Settings) -> None:
        """What was in use for being the first or the only one might not be so any longer."""
        after, backlogs = self._settings, before.planning.connections
        if before.models and not after.active_model and before.models[0] != after.models[0]:
            self._values[_ACTIVE_MODEL] = before.models[0].name
        if len(backlogs) == 1 < len(after.planning.connections):
            self._values.setdefault(ACTIVE_CONNECTION, backlogs[0].name)

    def _add_loose_keys(self, offer: Offer) -> None:
        provider = offer.values.get(("web_search", "provider"), "")
        if provider in KEYED_SEARCHES and holder_of(self._settings, provider) == SEARCH:
            self._add_key(provider, offer.search_key)
        elif offer.search_key:
            self.left.append(
                "webSearch.apiKey, as it is not clear whose it is; store it with "
                f"{' or '.join(map(_command_for, KEYED_SEARCHES))}."
            )
        if not holder_of(self._settings, LEGACY_PROFILE):
            self._add_key(LEGACY_PROFILE, offer.legacy_key)
        elif offer.legacy_key:
            self.left.append("azure.apiKey, as no azure.endpoint says which host it is for.")

    def _add_key(self, name: str, key: str) -> None:
        if not key:
            return
        if not self._has_key(name):
            self.keys[name] = key
            return
        with suppress(BobError):  # one that is locked away cannot be compared
            if self._secrets.get(name) == key:
                self.present.append(f'key "{name}"')
                return
        self.left.append(f'The key of "{name}": you have stored one of that name, which is kept.')

    def _has_key(self, name: str) -> bool:
        return bool(self._secrets.place_of(name) or self._secrets.get(name))

    def _find(self, owner: Owner) -> Any:
        entries = written_at(self._settings, owner.path)
        return next((entry for entry in entries if is_named(owner, entry.name)), None)

    def _try(self, path: Path, value: Any, name: str = "") -> str:
        """Take the value in, or say why the settings would not load with it."""
        values = table = deepcopy(self._written)
        for section in path[:-1]:
            table = table.setdefault(section, {})
        table[path[-1]] = value
        try:
            if path in _HOLDERS:
                accept_name(name)
            settings = validate(values, "BOB's settings", from_environment=False)
        except UsageError as error:
            return str(error)
        self._written, self._settings = values, self._with_legacy(settings)
        return ""

    def _with_legacy(self, settings: Settings) -> Settings:
        legacy = legacy_profile(settings, home_relative(self._file))
        return settings.model_copy(update={"models": [*settings.models, *filter(None, [legacy])]})


def _get(values: Any, path: Path) -> Any:
    for name in path:
        values = (values or {}).get(name)
    return values


def _destination(holder: Any) -> tuple[str, str]:
    """Where its key is sent."""
    url = holder.endpoint if hasattr(holder, "endpoint") else holder.base_url
    return getattr(holder, "provider_type", ""), host_of(url).lower()


def _needs_key(holder: Any) -> bool:
    if not hasattr(holder, "endpoint"):
        return not os.environ.get(holder.token_env)
    has_source = holder.api_key_env or holder.api_key_command
    is_local = holder.is_embedded or is_loopback(holder.endpoint)
    return holder.auth_method == "apiKey" and not (has_source or is_local)


def _command_for(name: str) -> str:
    return f"bob secret set {shlex.quote(name)}"
