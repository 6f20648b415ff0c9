"""Changes to config.toml, with all that must change along. Blocking, so run in a thread."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Any

from bob_tui.core.configuration.fields import entries_at, fields_for, find_entry, is_built_in
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.forms import PROFILES, KeyPlace, Owner, Path
from bob_tui.core.settings.loader import variable_for
from bob_tui.core.settings.model import LEGACY_PROFILE, Settings
from bob_tui.core.settings.prompts import BUILT_IN, find_name
from bob_tui.core.settings.writer import ConfigEdit, edit_config


@dataclass(frozen=True)
class Changes:
    file: FilePath
    settings: Settings
    """As they are before the change."""
    secrets: SecretStore

    def change(self, owner: Owner, path: Path, text: str | None) -> None:
        value = fields_for(owner)[path].parse(text)
        if not owner.path:
            with edit_config(self.file) as edit:
                edit.set(path, value)
        elif path == ("name",):
            self._rename(owner, value)
        else:
            with self._editing(owner) as edit:
                edit.put_entry(owner.path, self._as_written(owner), {path[0]: value})

    def add_typed(self, path: Path, texts: Sequence[str]) -> None:
        required = [f for f in fields_for(Owner(path)).values() if f.info.is_required()]
        self.add(path, {f.path[0]: f.parse(text) for f, text in zip(required, texts, strict=True)})

    def add(self, path: Path, values: Mapping[str, Any]) -> None:
        owner = Owner(path, values["name"])
        self._require_free(owner)
        with self._editing(owner) as edit:
            # The legacy profile comes last, and would stop being the one in use.
            if path == PROFILES and self.settings.models and not edit.get(PROFILES):
                edit.set(("active_model",), edit.get(("active_model",)) or LEGACY_PROFILE)
            edit.put_entry(path, owner.name, values)

    def remove(self, owner: Owner) -> None:
        """A built-in is reset."""
        with self._editing(owner) as edit:
            edit.remove_entry(owner.path, self._as_written(owner))
            if not is_built_in(owner):
                self._redirect(edit, owner, None)
        if owner.path == PROFILES and self.secrets.place_of(owner.name):
            self.secrets.remove(owner.name)

    def save_key(self, name: str, key: str, place: KeyPlace) -> None:
        """A key that is kept replaces the profile's other sources, which would win over it."""
        self.secrets.set(name, key, place)
        profile = self.settings.find_profile(name)
        if not profile or place == "memory":
            return
        if profile.api_key_env or profile.api_key_command or profile.auth_method != "apiKey":
            sources = dict.fromkeys(("api_key_env", "api_key_command", "auth_method"))
            with self._editing(Owner(PROFILES, name)) as edit:
                edit.put_entry(PROFILES, name, sources)

    def _rename(self, owner: Owner, name: str) -> None:
        if name.casefold() != owner.name.casefold():
            self._require_free(Owner(owner.path, name))
        has_moved_key = False
        try:
            with self._editing(owner) as edit:
                self._redirect(edit, owner, name)
                edit.put_entry(owner.path, owner.name, {"name": name})
                if owner.path == PROFILES:
                    self.secrets.rename(owner.name, name)
                    has_moved_key = True
        except BobError:
            if has_moved_key:
                self.secrets.rename(name, owner.name)
            raise

    def _redirect(self, edit: ConfigEdit, target: Owner, name: str | None) -> None:
        """Make every setting that names the target name something else."""
        lists = [field.path for field in fields_for(Owner()).values() if field.entry_model]
        holders = [(Owner(at, e.name), e) for at in lists for e in entries_at(self.settings, at)]
        for owner, holder in [(Owner(), self.settings), *holders]:
            for field in fields_for(owner).values():
                if field.refers_to != target.path:
                    continue
                if field.value_in(holder).casefold() != target.name.casefold():
                    continue
                if not owner.path:
                    edit.set(field.path, name)
                elif edit.entry(owner.path, owner.name):
                    edit.put_entry(owner.path, owner.name, {field.path[0]: name})

    @contextmanager
    def _editing(self, owner: Owner) -> Iterator[ConfigEdit]:
        if variable := variable_for(owner.path):
            raise UsageError(f"{variable} sets this list; change that variable, or unset it.")
        with edit_config(self.file) as edit:
            profile = self.settings.find_profile(owner.name) if owner.path == PROFILES else None
            if profile and profile.name == LEGACY_PROFILE and not edit.entry(PROFILES, owner.name):
                edit.put_entry(PROFILES, profile.name, profile.model_dump(exclude_defaults=True))
                self._take_legacy_key(str(edit.get(("azure", "api_key")) or ""))
                edit.set(("azure",), None)
            yield edit

    def _take_legacy_key(self, key: str) -> None:
        """It was in a plain file before, so the private one is no step down."""
        if key.strip() and not self.secrets.place_of(LEGACY_PROFILE):
            place: KeyPlace = "plain" if self.secrets.keyring_problem() else "keyring"
            self.secrets.set(LEGACY_PROFILE, key, place)

    def _as_written(self, owner: Owner) -> str:
        """A built-in's name counts with other spacing too."""
        if not is_built_in(owner):
            return owner.name
        names = (own.name for own in self.settings.system_prompts)
        return next((name for name in names if find_name(BUILT_IN, name) == owner.name), owner.name)

    def _require_free(self, owner: Owner) -> None:
        if find_entry(self.settings, owner) or is_built_in(owner):
            raise UsageError(f'The name "{owner.name}" is taken; choose another.')
