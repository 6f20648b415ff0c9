"""Each setting in force, and where its value came from. No secret leaves this module."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from bob_tui.core.frozen import frozen
from bob_tui.core.redaction import redact
from bob_tui.core.settings.environment import read_environment
from bob_tui.core.settings.layers import Layers
from bob_tui.core.settings.loader import read_values
from bob_tui.core.settings.model import LEGACY_PROFILE
from bob_tui.core.settings.project import PROJECT_FILE, may_set, read_project
from bob_tui.core.settings.prompts import fold_name
from bob_tui.core.settings.spelling import Location, Spelling, dotted
from bob_tui.core.settings.values import hide_keys
from bob_tui.core.wording import home_relative

HIDDEN = "(hidden)"
# A command may hold the key that it prints, or the password that gets it.
_SECRET = ("api_key", "api_key_command", "headers")
_JOINED = (("terminal", "deny_commands"), ("tools", "disabled_tools"))

Address = tuple[str, ...]
"""A location with entries' names for their positions, which differ from file to file."""


@frozen
class Origin:
    name: str
    value: str
    source: str


def list_origins(layers: Layers, user_file: Path, model_flag: str = "") -> Iterator[Origin]:
    sources = _Sources(layers, user_file)
    for location, address, value in _walk(layers.settings):
        source = sources.of(address, value)
        if address == ("active_model",) and model_flag:
            profile = layers.settings.profile(model_flag)
            value, source = profile.name if profile else model_flag, "flag --model"
        if address[0] != "azure" or source != "default":
            yield Origin(dotted(location), as_shown(address[-1], value), source)
        if address == ("terminal", "allow_commands") and layers.project_commands:
            added = as_shown(address[-1], list(layers.project_commands))
            yield Origin(dotted(location), added, f"project file {PROJECT_FILE}, once confirmed")


def as_shown(field: str, value: Any) -> str:
    """On one line, and without secrets."""
    if value is None:
        return "(not set)"
    if isinstance(value, dict):
        pairs = (f"{as_shown('', name)} = {as_shown(field, each)}" for name, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(as_shown(field, each) for each in value)}]"
    if field in _SECRET and value:
        return HIDDEN
    if isinstance(value, str):
        value = redact(hide_keys(value, HIDDEN))
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False)


class _Sources:
    def __init__(self, layers: Layers, user_file: Path) -> None:
        self._own = {address: value for _, address, value in _walk(layers.own)}
        self._user_file = f"user file {home_relative(user_file)}"
        self._user = Spelling("").even_out(read_values(user_file))
        self._variables = read_environment([])
        project = read_project(layers.project, user_file) if layers.project else {}
        self._project = Spelling("").even_out(project)

    def of(self, address: Address, value: Any) -> str:
        own, wanted = self._own_source(address), _find(self._project, address)
        is_changed = value != self._own.get(address)
        if wanted is None or not may_set([name for name in address if name.isidentifier()]):
            return own or "default"
        if is_changed and own and address in _JOINED:
            return f"{own} and project file {PROJECT_FILE}"
        # A project that repeats a default has the last word on it all the same.
        is_repeated = wanted == value and not own and address != ("terminal", "allow_commands")
        return f"project file {PROJECT_FILE}" if is_changed or is_repeated else own or "default"

    def _own_source(self, address: Address) -> str:
        if address[:2] == ("models", _mark(LEGACY_PROFILE)) and not self._givers(address[:2]):
            address = ("azure", "endpoint" if address[2] == "name" else address[2])
        givers = self._givers(address)
        is_table = isinstance(self._own.get(address), dict)
        return " and ".join(givers if is_table else givers[-1:])

    def _givers(self, address: Address) -> list[str]:
        layers = {self._user_file: self._user}
        layers |= {f"environment {name}": values for name, values in self._variables.items()}
        # A list is replaced whole, so its entries come from the last that has it.
        depth = next((at for at, name in enumerate(address) if not name.isidentifier()), None)
        givers = [source for source in layers if _find(layers[source], address[:depth]) is not None]
        if depth:
            return [source for source in givers[-1:] if _find(layers[source], address) is not None]
        return givers


def _walk(
    section: BaseModel, at: Location = (), address: Address = ()
) -> Iterator[tuple[Location, Address, Any]]:
    for name, value in section:
        if isinstance(value, BaseModel):
            yield from _walk(value, (*at, name), (*address, name))
        elif isinstance(value, list) and value and isinstance(value[0], BaseModel):
            for index, entry in enumerate(value):
                yield from _walk(entry, (*at, name, index), (*address, name, _mark(entry.name)))
        else:
            yield (*at, name), (*address, name), value


def _find(written: Any, address: Address) -> Any:
    for step in address:
        if isinstance(written, list):
            written = {_mark(str(entry["name"])): entry for entry in written}
        written = written.get(step) if isinstance(written, dict) else None
    return written


def _mark(name: str) -> str:
    """An entry's step in an address, which no field's name can equal."""
    return f"[{fold_name(name)}]"
