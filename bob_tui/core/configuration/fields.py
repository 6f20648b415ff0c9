"""The settings model as a form: each field's kind, and its value to and from text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from bob_tui.core.configuration import connections
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import (
    CONNECTIONS,
    PROFILES,
    PROMPTS,
    REVIEWERS,
    ListEntry,
    Owner,
    Path,
    Setting,
    SettingKind,
)
from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.backlog.addresses import describe
from bob_tui.core.redaction import redact
from bob_tui.core.settings.environment import variable_for
from bob_tui.core.settings.model import ReviewerProfile, Settings, SystemPrompt
from bob_tui.core.settings.prompts import all_prompts, fold_name
from bob_tui.core.settings.reviewers import MAX_REVIEWERS, NO_ROOM, all_reviewers, enabled_reviewers
from bob_tui.core.settings.spelling import as_choice, as_model, dotted, explain
from bob_tui.core.settings.values import (
    LONG_TEXT,
    NAMES_CONNECTION,
    NAMES_PROFILE,
    NAMES_PROMPT,
    NOT_SHOWN,
    REQUIRED_UNLESS_BUILT_IN,
    host_of,
    take_key,
)
from bob_tui.core.wording import count

_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


@frozen
class Field:
    path: Path
    info: FieldInfo

    @property
    def entry_model(self) -> type[BaseModel] | None:
        kind = self.info.annotation
        return as_model(get_args(kind)[0]) if get_origin(kind) is list else None

    @property
    def is_required(self) -> bool:
        return self.info.is_required() or REQUIRED_UNLESS_BUILT_IN in self.info.metadata

    @property
    def refers_to(self) -> Path:
        """The list whose entries this setting names, if any."""
        marks = (NAMES_PROFILE, NAMES_PROMPT, NAMES_CONNECTION)
        return next((tuple(mark.split(".")) for mark in marks if mark in self.info.metadata), ())

    def value_in(self, holder: Any) -> Any:
        for name in self.path:
            holder = getattr(holder, name)
        return holder

    def parse(self, text: str | None) -> Any:
        """The value to write, or None to leave the setting out."""
        kind = self.info.annotation
        value: Any = re.sub(r"\r\n?", "\n", text or "").removeprefix("\ufeff").strip()
        lines = [line.strip() for line in value.split("\n") if line.strip()]
        if redact(value) != value or (self.path == ("endpoint",) and take_key(value)[1]):
            raise UsageError(
                f"{dotted(self.path)} would put a key into the settings file; store it with /key."
            )
        if self.path == ("base_url",) and "@" in value:
            raise UsageError("baseUrl takes no user name or password; set the token instead.")
        if text is not None and get_origin(kind) is list:
            value = lines
        elif not value and self.is_required:
            raise UsageError(f"{dotted(self.path)} cannot be empty.")
        elif not value:
            return None
        elif get_origin(kind) is dict:
            if not all(re.match(r"[^:\s]+\s*:", line) for line in lines):
                raise UsageError(f"{dotted(self.path)} takes one Name: value a line.")
            value = dict(re.split(r"\s*:\s*", line, maxsplit=1) for line in lines)
        elif len(lines) > 1 and LONG_TEXT not in self.info.metadata:
            raise UsageError(f"{dotted(self.path)} takes one line.")
        elif get_origin(kind) is Literal:
            value = as_choice(value, kind)
        elif kind is not str and _GROUPED_DIGITS.fullmatch(value):
            value = value.replace(",", "")
        checked: Any = Annotated[(kind, None, *self.info.metadata)]
        try:
            value = TypeAdapter(checked).validate_python(value)
        except ValidationError as error:
            raise UsageError(explain(error, self.path)) from None
        return int(value) if isinstance(value, float) and value.is_integer() else value


def fields_of(model: type[BaseModel], at: Path = ()) -> Iterator[Field]:
    for name, info in model.model_fields.items():
        if NOT_SHOWN in info.metadata:
            continue
        if section := as_model(info.annotation):
            yield from fields_of(section, (*at, name))
        else:
            yield Field((*at, name), info)


def fields_for(owner: Owner) -> dict[Path, Field]:
    model = fields_for(Owner())[owner.path].entry_model if owner.path else Settings
    return {field.path: field for field in fields_of(model or Settings)}


def entries_at(settings: Settings, path: Path) -> list[Any]:
    """With the built-in ones, as the settings change them."""
    if path == PROMPTS:
        return [SystemPrompt(name=n, prompt=text) for n, text in all_prompts(settings).items()]
    if path == REVIEWERS:
        return [
            ReviewerProfile(
                name=r.name, system_prompt=r.prompt, model_profile_name=r.profile, enabled=r.enabled
            )
            for r in all_reviewers(settings)
        ]
    return written_at(settings, path)


def written_at(settings: Settings, path: Path) -> list[Any]:
    return list(fields_for(Owner())[path].value_in(settings))


def find_entry(settings: Settings, owner: Owner) -> Any:
    entries = entries_at(settings, owner.path)
    return next((entry for entry in entries if is_named(owner, entry.name)), None)


def require_entry(settings: Settings, owner: Owner) -> Any:
    if entry := find_entry(settings, owner):
        return entry
    raise UsageError(f'"{owner.name}" is no longer in the settings.')


def is_named(owner: Owner, name: str) -> bool:
    if owner.path in (PROMPTS, REVIEWERS):
        return fold_name(name) == fold_name(owner.name)
    return name.strip().casefold() == owner.name.strip().casefold()


def built_in(owner: Owner) -> Any:
    """BOB's own version of the entry, if it has one."""
    return find_entry(Settings(), owner) if owner.path else None


def require_room(settings: Settings, path: Path) -> None:
    """For one more entry that is on."""
    if path == REVIEWERS and len(enabled_reviewers(settings)) >= MAX_REVIEWERS:
        raise UsageError(f"{NO_ROOM}; switch one off first.")


def list_settings(settings: Settings, owner: Owner) -> tuple[Setting, ...]:
    holder = require_entry(settings, owner) if owner.name else None if owner.path else settings
    if not holder:  # before anything is typed for a new entry
        require_room(settings, owner.path)
    fields = [f for f in fields_for(owner).values() if not ("name" in f.path and built_in(owner))]
    fields.sort(key=lambda field: not field.entry_model)
    listed = tuple(_describe(field, holder, settings, owner) for field in fields)
    is_connection = owner.path == CONNECTIONS and owner.name
    return (
        connections.in_own_terms(require_entry(settings, owner), listed)
        if is_connection
        else listed
    )


def list_entries(settings: Settings, path: Path) -> tuple[ListEntry, ...]:
    if path == PROFILES:
        active = settings.find_profile(settings.active_model) or next(iter(settings.models), None)
        return tuple(
            ListEntry(p.name, f"{p.model} · {host_of(p.endpoint) or 'embedded'}", p is active)
            for p in settings.models
        )
    return tuple(_list_entry(settings, path, entry) for entry in entries_at(settings, path))


def _list_entry(settings: Settings, path: Path, entry: Any) -> ListEntry:
    owner = Owner(path, entry.name)
    usual = built_in(owner)
    listed = ListEntry(entry.name, is_built_in=bool(usual), is_changed=entry != usual)
    if path == PROMPTS:
        is_active = is_named(owner, settings.active_system_prompt)
        return replace(listed, detail=entry.prompt, is_default=is_active)
    if path == REVIEWERS:
        detail = " · ".join(filter(None, (entry.model_profile_name, entry.system_prompt)))
        return replace(listed, detail=detail, is_off=not entry.enabled)
    if path == CONNECTIONS:
        named, is_only = (
            settings.planning.active_connection,
            settings.planning.connections == [entry],
        )
        is_active = is_named(owner, named) if named else is_only
        return replace(listed, detail=describe(entry), is_default=is_active)
    return listed


def _describe(field: Field, holder: Any, settings: Settings, owner: Owner) -> Setting:
    info, annotation = field.info, field.info.annotation
    default = None if info.is_required() else info.default
    value = field.value_in(holder) if holder else default
    if usual := built_in(owner):
        default = field.value_in(usual)
    kind: SettingKind = "text"
    choices = (
        tuple(entry.name for entry in entries_at(settings, field.refers_to))
        if field.refers_to
        else ()
    )
    if field.entry_model:
        kind, value = "entries", count(len(entries_at(settings, field.path)), "entry", "entries")
    elif LONG_TEXT in info.metadata:
        kind = "long text"
    elif annotation is bool:
        kind = "switch"
    elif get_origin(annotation) in (list, dict):
        kind = "lines"
    elif get_origin(annotation) is Literal:
        kind, choices = "choice", get_args(annotation)
    elif field.refers_to:
        kind = "choice"
    return Setting(
        field.path,
        dotted(field.path),
        info.description or "",
        kind,
        _as_text(value),
        choices,
        is_required=field.is_required and not usual,
        is_default=value == default,
        variable=variable_for(owner.path or field.path),
    )


def _as_text(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float() if value.is_integer():
            return str(int(value))
        case list():
            return "\n".join(map(str, value))
        case dict():
            return "\n".join(f"{name}: {text}" for name, text in value.items())
    return "" if value is None else str(value)
