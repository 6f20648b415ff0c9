"""Changes to config.toml, with all that must change along. Blocking, so run in a thread."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path as FilePath
from typing import Any

from bob_tui.core.configuration.fields import (
    Field,
    built_in,
    entries_at,
    fields_for,
    find_entry,
    is_named,
    require_entry,
    require_room,
    written_at,
)
from bob_tui.core.credentials.keys import accept_name, fold
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.forms import (
    ACTIVE_CONNECTION,
    CONNECTIONS,
    PROFILES,
    PROMPTS,
    SEARCH_KEY,
    KeyPlace,
    Owner,
    Path,
)
from bob_tui.core.frozen import frozen
from bob_tui.core.settings.environment import variable_for
from bob_tui.core.settings.key_names import CONNECTION, SEARCH, holder_of
from bob_tui.core.settings.model import LEGACY_PROFILE, LegacyAzure, Profile, Settings
from bob_tui.core.settings.spelling import Location, dotted
from bob_tui.core.settings.writer import ConfigEdit, edit_config

_LEGACY = "azure"
_WITH_KEYS = (PROFILES, CONNECTIONS)


@frozen
class Changes:
    file: FilePath
    settings: Settings
    """As they are before the change."""
    secrets: SecretStore

    def change(self, owner: Owner, path: Path, text: str | None) -> None:
        if path == SEARCH_KEY and text is None:
            self._remove_search_key()
            return
        field = fields_for(owner).get(path)
        if not field or field.entry_model:
            raise UsageError(f"{dotted(path)} is not a setting that takes a value.")
        if not owner.path:
            value = self._existing_name(field, field.parse(text))
            with edit_config(self.file) as edit:
                edit.set(path, value)
            return
        entry = require_entry(self.settings, owner)
        owner = Owner(owner.path, entry.name)
        if path == ("name",):
            self._rename(owner, field.parse(text))
            return
        usual = built_in(owner)
        value = None if usual and text is None else field.parse(text)
        if field.refers_to == PROFILES:
            value = self._existing_name(field, value)
        if path == ("enabled",) and value is not False and not entry.enabled:
            require_room(self.settings, owner.path)
        with self._editing(owner) as edit:
            if usual:
                self._change_built_in(edit, owner, path[0], value)
            else:
                edit.put_entry(owner.path, owner.name, {path[0]: value})

    def add_typed(self, path: Path, texts: Sequence[str]) -> None:
        required = [f for f in fields_for(Owner(path)).values() if f.is_required]
        self.add(path, {f.path[0]: f.parse(text) for f, text in zip(required, texts, strict=True)})

    def add(self, path: Path, values: Mapping[str, Any]) -> None:
        owner = Owner(path, values["name"])
        self._require_free(owner)
        require_room(self.settings, path)
        with self._editing(owner) as edit:
            # The legacy profile comes last, and would stop being the one in use.
            if path == PROFILES and self.settings.models and not edit.get(PROFILES):
                edit.set(("active_model",), edit.get(("active_model",)) or LEGACY_PROFILE)
            # So would a connection that was active for being the only one.
            if path == CONNECTIONS and len(only := self.settings.planning.connections) == 1:
                edit.set(ACTIVE_CONNECTION, edit.get(ACTIVE_CONNECTION) or only[0].name)
            edit.put_entry(path, owner.name, values)

    def remove(self, owner: Owner) -> None:
        """A built-in is reset."""
        entry = require_entry(self.settings, owner)
        owner = Owner(owner.path, entry.name)
        if built_in(owner) and not getattr(entry, "enabled", True):
            require_room(self.settings, owner.path)
        with self._editing(owner, keeps_key=False) as edit:
            edit.remove_entry(owner.path, self._as_written(owner))
            if not built_in(owner):
                self._redirect(edit, owner, None)
        try:
            if owner.path in _WITH_KEYS and self.secrets.place_of(owner.name):
                self.secrets.remove(owner.name)
        except BobError:
            raise UsageError(
                f'"{owner.name}" is removed, but its key is out of reach just now; remove that '
                f"later with: bob secret rm {shlex.quote(owner.name)}"
            ) from None

    def save_key(self, name: str, key: str, place: KeyPlace) -> None:
        """A key that is kept replaces its holder's other sources, which would win over it."""
        self.secrets.set(name, key, place)
        if place == "memory":
            return
        holder, profile = holder_of(self.settings, name), self.settings.find_profile(name)
        search, connection = self.settings.web_search, Owner(CONNECTIONS, name)
        if holder == CONNECTION and require_entry(self.settings, connection).token_env:
            with self._editing(connection) as edit:
                edit.put_entry(CONNECTIONS, name, {"token_env": None})
        elif holder == SEARCH and search.api_key and fold(name) == search.provider:
            with edit_config(self.file) as edit:
                edit.set(SEARCH_KEY, None)
        elif profile and (
            profile.api_key_env or profile.api_key_command or profile.auth_method != "apiKey"
        ):
            sources = dict.fromkeys(("api_key_env", "api_key_command", "auth_method"))
            with self._editing(Owner(PROFILES, name)) as edit:
                edit.put_entry(PROFILES, name, sources)

    def _remove_search_key(self) -> None:
        if self.settings.web_search.api_key:
            with edit_config(self.file) as edit:
                edit.set(SEARCH_KEY, None)
        provider = self.settings.web_search.provider
        if holder_of(self.settings, provider) == SEARCH and self.secrets.place_of(provider):
            self.secrets.remove(provider)

    def _change_built_in(self, edit: ConfigEdit, owner: Owner, field: str, value: Any) -> None:
        """Only what differs is written, so that the rest follows BOB's updates."""
        usual, name = built_in(owner).model_dump(), self._as_written(owner)
        wanted = require_entry(self.settings, owner).model_dump() | {field: value}
        differing = {k: v for k, v in wanted.items() if v not in (None, usual[k])}
        if not differing:
            edit.remove_entry(owner.path, name)
        elif edit.locate(owner.path, name):
            edit.put_entry(owner.path, name, {field: differing.get(field)})
        else:
            edit.put_entry(owner.path, name, differing)

    def _rename(self, owner: Owner, name: str) -> None:
        if built_in(owner):
            raise UsageError(f'"{owner.name}" is built in and keeps its name; add one of your own.')
        if not is_named(owner, name):
            self._require_free(Owner(owner.path, name))
        has_moved_key = False
        try:
            with self._editing(owner) as edit:
                self._redirect(edit, owner, name)
                edit.put_entry(owner.path, owner.name, {"name": name})
                if owner.path in _WITH_KEYS:
                    self.secrets.rename(owner.name, name)
                    has_moved_key = True
        except BobError:
            if has_moved_key:
                self.secrets.rename(name, owner.name)
            raise

    def _redirect(self, edit: ConfigEdit, target: Owner, name: str | None) -> None:
        """Make every setting that names the target name something else."""
        places: list[Location] = [(_LEGACY, "system_prompt")] if target.path == PROMPTS else []
        for field in fields_for(Owner()).values():
            if field.refers_to == target.path:
                named = [field.value_in(self.settings)]
                places.append(field.path)
            elif field.entry_model:
                inner = fields_for(Owner(field.path)).values()
                naming = [each for each in inner if each.refers_to == target.path]
                entries = field.value_in(self.settings)
                named = [each.value_in(entry) for entry in entries for each in naming]
                for index in range(len(edit.get(field.path) or ())):
                    places += [(*field.path, index, *each.path) for each in naming]
            else:
                continue
            variable = variable_for(field.path)
            if variable and any(is_named(target, each) for each in named):
                raise UsageError(f'{variable} names "{target.name}"; unset it first.')
        for place in places:
            if is_named(target, edit.get(place) or ""):
                edit.set(place, name)

    @contextmanager
    def _editing(self, owner: Owner, *, keeps_key: bool = True) -> Iterator[ConfigEdit]:
        if variable := variable_for(owner.path):
            raise UsageError(f"{variable} sets this list; change that variable, or unset it.")
        with edit_config(self.file) as edit:
            profile = self.settings.find_profile(owner.name) if owner.path == PROFILES else None
            if profile and profile.name == LEGACY_PROFILE and not edit.locate(PROFILES, owner.name):
                if keeps_key:
                    self._take_legacy_key(edit.get((_LEGACY, "api_key")) or "")
                _convert_legacy(edit, profile)
            yield edit

    def _take_legacy_key(self, key: str) -> None:
        """It was in a plain file before, so the private one is no step down."""
        if key.strip() and not self.secrets.place_of(LEGACY_PROFILE):
            place: KeyPlace = "plain" if self.secrets.keyring_problem() else "keyring"
            self.secrets.set(LEGACY_PROFILE, key, place)

    def _as_written(self, owner: Owner) -> str:
        """A built-in's name counts with other spacing too."""
        entries = written_at(self.settings, owner.path)
        return next((own.name for own in entries if is_named(owner, own.name)), owner.name)

    def _existing_name(self, field: Field, value: Any) -> Any:
        if not (field.refers_to and value):
            return value
        if entry := find_entry(self.settings, Owner(field.refers_to, value)):
            return entry.name
        names = ", ".join(entry.name for entry in entries_at(self.settings, field.refers_to))
        raise UsageError(f"{dotted(field.path)} should be one of: {names or 'none so far'}.")

    def _require_free(self, owner: Owner) -> None:
        if find_entry(self.settings, owner):
            raise UsageError(f'The name "{owner.name}" is taken; choose another.')
        if owner.path not in _WITH_KEYS:
            return
        accept_name(owner.name)  # or its key could never be stored
        if holder := holder_of(self.settings, owner.name):
            raise UsageError(
                f'"{owner.name}" is the name of {holder}, and the two would share one key; '
                "choose another."
            )


def _convert_legacy(edit: ConfigEdit, profile: Profile) -> None:
    if variable := variable_for((_LEGACY, "endpoint")):
        raise UsageError(f"{variable} sets this profile; unset it, and add the profile anew.")
    edit.put_entry(PROFILES, profile.name, profile.model_dump(exclude_defaults=True))
    for name in LegacyAzure.model_fields:
        edit.set((_LEGACY, name), None)
    if not edit.get((_LEGACY,)):  # what BOB does not know stays
        edit.set((_LEGACY,), None)
