"""Settings in BOB_* variables. Each is read by itself, so that a fault names its variable."""

import os
from typing import Any, get_origin

from pydantic_settings import EnvSettingsSource, SettingsError

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.model import Settings
from bob_tui.core.settings.spelling import (
    Location,
    Spelling,
    all_settings,
    as_model,
    dotted,
    field_named,
    nearest,
)
from bob_tui.core.settings.ui import fold

_PREFIX = "BOB_"


def read_environment(warnings: list[str]) -> dict[str, dict[str, Any]]:
    """The values that each variable gives, the later of which win."""
    found = {}
    for variable, parts in _variables().items():
        if names := _field_names(parts):
            spelling = Spelling(variable)
            found[variable] = spelling.even_out(_decode(variable, names))
            warnings += spelling.warnings
        elif warning := _unknown(variable, parts):
            warnings.append(warning)
    return found


def variable_for(location: Location) -> str:
    """The environment variable that sets this setting or its section, if one does."""
    names = [fold(str(part)) for part in location]
    given = {tuple(map(fold, parts)): variable for variable, parts in _variables().items()}
    found = (given.get(tuple(names[:depth]), "") for depth in range(len(names), 0, -1))
    return next(filter(None, found), "")


def _variables() -> dict[str, list[str]]:
    """The parts of the name of each variable that may hold a setting, whole sections first."""
    names = (name for name in os.environ if name.upper().startswith(_PREFIX) and os.environ[name])
    ordered = sorted(names, key=lambda name: (name.count("__"), name))
    return {name: name[len(_PREFIX) :].lower().split("__") for name in ordered}


def _field_names(parts: list[str]) -> list[str]:
    """Empty if they name no setting. Those within a value, such as `ui.keys`, stay as they are."""
    names: list[str] = []
    kind: Any = Settings
    for part in parts:
        if get_origin(kind) is dict:
            names.append(part)
        elif (model := as_model(kind)) and (name := field_named(model, part)):
            names.append(name)
            kind = model.model_fields[name].annotation
        else:
            return []
    return names


def _decode(variable: str, names: list[str]) -> dict[str, Any]:
    source = EnvSettingsSource(Settings)
    source.env_vars = {_PREFIX.lower() + "__".join(names): os.environ[variable]}
    try:
        return source()
    except (SettingsError, RecursionError):
        raise UsageError(f'{variable} is not valid JSON; write a list as ["one", "two"].') from None


def _unknown(variable: str, parts: list[str]) -> str:
    """Others, such as BOB_HOME, are not meant as settings, unless they come close to one."""
    is_meant = len(parts) > 1
    known = ("__".join(path) for path in all_settings())
    if meant := nearest("".join(parts), known, 0.7 if is_meant else 0.85):
        names = meant.split("__")
        slip = next((name for name in names if fold(name) not in map(fold, parts)), "")
        if not slip or fold(meant) == fold("".join(parts)):
            return f"Ignored {variable}: unknown setting. Did you mean {_PREFIX}{meant.upper()}?"
        return (
            f"Ignored {variable}: unknown setting. Did you mean {dotted((slip,))}? "
            f"Then set {_PREFIX}{meant.upper()}."
        )
    return f"Ignored {variable}: unknown setting." if is_meant else ""
