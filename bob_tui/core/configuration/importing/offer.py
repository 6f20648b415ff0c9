"""What a VS Code settings.json has to offer: sound values, and the keys taken out of them.

Nothing here knows BOB's own settings. No reason repeats a value, as any of them may be a key.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from bob_tui.core.credentials.keys import accept_key
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import CONNECTIONS, PROFILES, SEARCH_KEY, Path
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import well_formed
from bob_tui.core.settings.model import LEGACY_PROFILE, Settings
from bob_tui.core.settings.spelling import (
    ENTRY_NOUNS,
    Spelling,
    as_model,
    dotted,
    explain_fault,
    field_named,
    nearest,
)
from bob_tui.core.settings.ui import fold
from bob_tui.core.settings.values import deployment_in, hide_keys, take_key

MAX_ENTRIES = 100

_KEY_FIELD = re.compile(r"(key|token|secret|password)$|^pat$")
_KEY_HEADERS = ("authorization", "apikey", "xapikey")
_SECRET_HEADER = re.compile(r"key|token|secret|password|auth|cookie")
_URLS = ("endpoint", "base_url", "searxng_url", "url", "local_servers")
_EMPTY: tuple[object, ...] = (None, "", [], {})


@dataclass
class Entry:
    values: dict[str, Any]
    key: str = field(default="", repr=False)
    is_legacy: bool = False


@dataclass
class Offer:
    values: dict[Path, Any] = field(default_factory=dict)
    entries: dict[Path, list[Entry]] = field(default_factory=dict)
    search_key: str = field(default="", repr=False)
    legacy_key: str = field(default="", repr=False)
    """One that has no endpoint beside it."""
    left: list[str] = field(default_factory=list)
    has_keys: bool = False
    others: int = 0
    """How many settings are not BOB's."""


def read_offer(document: dict[str, Any]) -> Offer:
    reader = _Reader()
    ours = {name: value for name, value in document.items() if _first(name) == "bob"}
    reader.offer.others = len(document) - len(ours)
    given: dict[Path, Any] = {}
    for name, value in ours.items():
        given.update(reader.resolve(name.split(".")[1:], _well_formed(value)))
    reader.read(given)
    return reader.offer


class _Reader:
    def __init__(self) -> None:
        self.offer = Offer()
        self._left = self.offer.left

    def resolve(
        self, names: list[str], value: Any, kind: Any = Settings, at: Path = ()
    ) -> Iterator[tuple[Path, Any]]:
        """The settings in a value, however its name is split between dots and nested objects."""
        model = as_model(kind)
        if model and names and (name := field_named(model, names[0])):
            inner = model.model_fields[name].annotation
            yield from self.resolve(names[1:], value, inner, (*at, name))
        elif names:
            self._unknown(dotted(at), ".".join(names), model)
        elif not model:
            yield at, value
        elif isinstance(value, dict):
            for written, inner in value.items():
                yield from self.resolve(written.split("."), inner, model, at)
        elif value not in _EMPTY:
            self._left.append(f"{dotted(at) or 'bob'} should be an object of settings.")

    def read(self, given: dict[Path, Any]) -> None:
        offer = self.offer
        offer.search_key = self._key(dotted(SEARCH_KEY), given.pop(SEARCH_KEY, None))
        legacy = {path[1]: given.pop(path) for path in list(given) if path[0] == "azure"}
        legacy_key = self._key("azure.apiKey", legacy.pop("api_key", None))
        for path in ENTRY_NOUNS:
            offer.entries[path] = list(self._entries(path, given.pop(path, None)))
        if legacy.get("endpoint"):
            self._read_legacy(legacy, legacy_key)
        else:
            offer.legacy_key = legacy_key
            unused = (name for name, value in legacy.items() if value not in _EMPTY)
            self._left += (f"{dotted(('azure', name))} needs azure.endpoint." for name in unused)
        for path, value in given.items():
            section, name = path[:-1], path[-1]
            if sound := self._sound(_kind_at(section), {name: value}, dotted(section)):
                offer.values[path] = sound[name]

    def _read_legacy(self, legacy: dict[str, Any], key: str) -> None:
        legacy["model"] = legacy.get("model") or deployment_in(str(legacy["endpoint"]))
        if entry := self._entry(PROFILES, {"name": LEGACY_PROFILE, **legacy}, "azure"):
            self.offer.entries[PROFILES].append(Entry(entry.values, key or entry.key, True))

    def _entries(self, path: Path, tables: Any) -> Iterator[Entry]:
        if not (isinstance(tables, list) or tables in _EMPTY):
            self._left.append(f"{dotted(path)} should be a list.")
            return
        if len(tables or ()) > MAX_ENTRIES:
            raise UsageError(
                f"bob.{dotted(path)} is over the limit of {MAX_ENTRIES} entries; import a copy of "
                "the file with fewer."
            )
        for index, table in enumerate(tables or ()):
            if not isinstance(table, dict):
                self._left.append(f"{dotted((*path, index))} should be an object.")
            elif entry := self._entry(path, table, dotted((*path, index))):
                yield entry

    def _entry(self, path: Path, table: dict[str, Any], at: str) -> Entry | None:
        model = get_args(_kind_at(path))[0]
        values: dict[str, Any] = {}
        found: list[tuple[str, Any]] = []
        for written, value in table.items():
            if name := field_named(model, written):
                values[name] = value
            elif path in (PROFILES, CONNECTIONS) and _KEY_FIELD.search(fold(written)):
                found.append((written, value))
            else:
                self._unknown(at, written, model)
        if isinstance(endpoint := values.get("endpoint"), str):
            values["endpoint"], key = take_key(endpoint.strip())
            found.append(("endpoint", key))
        if isinstance(headers := values.get("headers"), dict):
            values["headers"] = dict(self._plain_headers(headers, at, found))
        key = ""
        for written, value in found:
            other = self._key(f"{at}.{written}", value)
            if key and other not in ("", key):
                self._left.append(f"{at}.{written} holds a second key, and BOB sends only one.")
            key = key or other
        sound = self._sound(model, values, at)
        return Entry(sound, key) if sound else None

    def _plain_headers(
        self, headers: dict[str, Any], at: str, keys: list[tuple[str, Any]]
    ) -> Iterator[tuple[str, Any]]:
        for name, value in headers.items():
            is_other_scheme = " " in str(value).strip().removeprefix("Bearer ")
            if fold(name) in _KEY_HEADERS and not is_other_scheme:
                keys.append((f"headers.{name}", value))
            elif _SECRET_HEADER.search(fold(name)):
                self.offer.has_keys = True
                self._left.append(f"{at}.headers.{name} looks like a secret; add it by hand.")
            else:
                yield name, value

    def _sound(self, model: Any, given: dict[str, Any], at: str) -> dict[str, Any] | None:
        """Without the values that are wrong. None if the rest is of no use without one of them."""
        values = Spelling("").even_out({k: v for k, v in given.items() if v not in _EMPTY}, model)
        prefix = at and f"{at}."
        for name in list(values):
            if name in _URLS:
                values[name] = self._without_password(values[name], prefix + dotted((name,)))
            if redact(text := str(values[name])) != text:
                self._left.append(f"{prefix}{dotted((name,))} holds a key.")
                del values[name]
        try:
            checked = model(**values)
        except ValidationError as error:
            if not self._drop_faults(model, values, error, at):
                return None
            checked = model(**values)
        return {name: _whole(getattr(checked, name)) for name in values if values[name] != []}

    def _drop_faults(
        self, model: Any, values: dict[str, Any], error: ValidationError, at: str
    ) -> bool:
        faults = {fault["loc"][:2]: fault for fault in error.errors()}
        for (name, *_), fault in faults.items():
            # Without its address, a connection's token would go to the public service.
            if model.model_fields[name].is_required() or name == "base_url":
                self._left.append(f"All of {at}, as its {explain_fault(fault)}")
                return False
        self._left += (f"{at and f'{at}.'}{explain_fault(fault)}" for fault in faults.values())
        for name, *within in reversed(faults):
            holder: Any = values[str(name)] if within else values
            del holder[within[0] if within else name]
        return True

    def _without_password(self, value: Any, name: str) -> Any:
        if isinstance(value, list):
            return [self._without_password(each, name) for each in value]
        if not isinstance(value, str):
            return value
        scheme, mark, rest = value.partition("://") if "://" in value else ("", "", value)
        masked = hide_keys(f"://{rest}", "\0").removeprefix("://")
        if masked == rest:
            return value
        self.offer.has_keys = True
        self._left.append(f"The password or key in the URL of {name}; add it by hand if needed.")
        bare = re.sub(r"^[^/]*\0@|(?<=[?&])[^=&]*=\0&?", "", masked).rstrip("?&")
        return scheme + mark + bare

    def _key(self, name: str, value: Any) -> str:
        if value in _EMPTY or not str(value).strip():
            return ""
        self.offer.has_keys = True
        if not isinstance(value, str):
            self._left.append(f"{name} should be text.")
            return ""
        try:
            return accept_key(value)
        except UsageError as error:
            self._left.append(f"{name}: {error}")
            return ""

    def _unknown(self, at: str, written: str, model: type[BaseModel] | None) -> None:
        self.offer.has_keys |= bool(_KEY_FIELD.search(fold(written)))
        meant = nearest(written.partition(".")[0], model.model_fields) if model else ""
        guess = meant and f" Did you mean {dotted((meant,))}?"
        self._left.append(f"{at and f'{at}.'}{written} is not a setting of BOB's.{guess}")


def _first(name: str) -> str:
    return name.partition(".")[0].strip().lower()


def _kind_at(path: Path) -> Any:
    kind: Any = Settings
    for name in path:
        kind = kind.model_fields[name].annotation
    return kind


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _well_formed(value: Any) -> Any:
    """JSON can spell half an emoji, which no file can hold."""
    if isinstance(value, dict):
        return {well_formed(name): _well_formed(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_well_formed(inner) for inner in value]
    return well_formed(value) if isinstance(value, str) else value
