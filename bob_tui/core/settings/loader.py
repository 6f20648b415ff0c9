"""Reads settings as people type them, and says in one sentence what is wrong with them."""

import difflib
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_settings import EnvSettingsSource, SettingsError

from bob_tui.core import key_spelling
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import CONNECTIONS, REVIEWERS
from bob_tui.core.settings.key_names import clash_in
from bob_tui.core.settings.model import LEGACY_PROFILE, BacklogConnection, Profile, Settings
from bob_tui.core.settings.prompts import fold_name
from bob_tui.core.settings.reviewers import fault_in
from bob_tui.core.settings.ui import fold
from bob_tui.core.wording import home_relative

Location = Sequence[str | int]

_MISPLACED_KEYS: dict[type[BaseModel], tuple[str, ...]] = {
    Profile: ("apikey",),
    BacklogConnection: ("apikey", "token", "pat"),
}


def load_settings(path: Path) -> tuple[Settings, list[str]]:
    """The settings from the file and the environment, and warnings about what was ignored."""
    file, environment = Spelling(home_relative(path)), Spelling("the environment")
    values = _merge(file.even_out(read_values(path)), environment.even_out(_read_environment()))
    settings = validate(values, file.source)
    warnings = file.warnings + environment.warnings
    if legacy := _legacy_profile(settings, file.source):
        settings = settings.model_copy(update={"models": [*settings.models, legacy]})
        warnings.append(
            f'The azure.* settings are outdated, and are read as the profile "{legacy.name}". '
            "Changing that profile in /settings converts them."
        )
    elif settings.azure.endpoint:
        warnings.append(
            f'Ignored azure.endpoint, as there is a profile named "{LEGACY_PROFILE}"; remove the '
            "azure.* settings, or rename that profile."
        )
    return settings, warnings


def check_values(values: dict[str, Any], path: Path) -> None:
    source = home_relative(path)
    validate(Spelling(source).even_out(values), source)


def variable_for(location: Location) -> str:
    """The environment variable that sets this setting or its section, if one does."""
    names = [fold(str(part)) for part in location]
    given = {tuple(map(fold, parts)): variable for variable, parts in _variables().items()}
    found = (given.get(tuple(names[:depth]), "") for depth in range(len(names), 0, -1))
    return next(filter(None, found), "")


def _variables() -> dict[str, list[str]]:
    """The parts of the name of each variable that may hold a setting."""
    names = (name for name, value in os.environ.items() if value)
    return {name: name[4:].lower().split("__") for name in names if name.upper().startswith("BOB_")}


def validate(values: dict[str, Any], source: str, *, from_environment: bool = True) -> Settings:
    try:
        settings = Settings(**values)
    except ValidationError as error:
        variable = variable_for(error.errors()[0]["loc"]) if from_environment else ""
        raise UsageError(f"In {variable or source}, {explain(error)}") from None
    require_unique((profile.name.casefold() for profile in settings.models), "profiles", source)
    require_unique((fold_name(p.name) for p in settings.system_prompts), "prompts", source)
    connections = settings.planning.connections
    require_unique((key_spelling.fold(entry.name) for entry in connections), "connections", source)
    if clash := clash_in(settings):
        raise UsageError(f"In {source}, {clash}.")
    reviewers = settings.control_agents.profiles
    source = (variable_for(REVIEWERS) if from_environment else "") or source
    require_unique((fold_name(entry.name) for entry in reviewers), "reviewers", source)
    if fault := fault_in(reviewers):
        raise UsageError(f"In {source}, {dotted(REVIEWERS)} {fault}.")
    return settings


def require_unique(names: Iterable[str], noun: str, source: str) -> None:
    for name, uses in Counter(names).items():
        if uses > 1:
            raise UsageError(f'{source} has {uses} {noun} named "{name}"; rename one.')


def _legacy_profile(settings: Settings, source: str) -> Profile | None:
    legacy = settings.azure
    if not legacy.endpoint or settings.find_profile(LEGACY_PROFILE):
        return None
    deployment = re.search(r"/deployments/([^/?]+)", legacy.endpoint)
    if not (model := legacy.model or (unquote(deployment[1]).strip() if deployment else "")):
        raise UsageError(f"In {source}, azure.model is missing; add your deployment's name.")
    kept = legacy.model_dump(include={"endpoint", "auth_method", "system_prompt"})
    return Profile(name=LEGACY_PROFILE, model=model, **kept)


def no_profile_help(path: Path) -> str:
    return (
        "No model is set up yet. Use the guided set-up of bob (/model in the chat), or add a "
        f"profile like this one to {home_relative(path)}:\n\n"
        "[[models]]\n"
        'name = "Local"\n'
        'endpoint = "http://localhost:11434/v1"\n'
        'model = "qwen3"\n'
        '# apiKeyEnv = "MY_API_KEY"  # the variable with your key, if one is needed'
    )


def read_values(path: Path, shown: str = "") -> dict[str, Any]:
    shown = shown or home_relative(path)
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UsageError(f"Cannot read {shown} ({error.strerror}); check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{shown} is not UTF-8; save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{shown} is not valid TOML: {error}; correct that place.") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{shown} has a value that is too deep or too long; remove it.") from None


def _read_environment() -> dict[str, Any]:
    source, fields = (
        EnvSettingsSource(Settings),
        {fold(name): name for name in Settings.model_fields},
    )
    spelled, unknown = {}, {}
    for variable, (first, *rest) in _variables().items():
        if name := fields.get(fold(first)):
            spelled["__".join([f"bob_{name}", *rest])] = os.environ[variable]
        elif rest:  # others, such as BOB_HOME, are not meant as settings
            unknown[first] = ""
    source.env_vars = spelled
    try:
        return source() | unknown
    except SettingsError as error:
        field = re.search(r'field "(\w+)"', str(error))
        variable = f"BOB_{field[1].upper() if field else ''}"
        raise UsageError(
            f'A {variable}* variable is not valid JSON; write a list as ["one", "two"].'
        ) from None


def _merge(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    merged = dict(earlier)
    for name, value in later.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = _merge(merged[name], value) if both_tables else value
    return merged


class Spelling:
    """Turns any case or separator in a name or a choice into the model's own spelling."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.warnings: list[str] = []

    def even_out(self, value: Any, kind: Any = Settings, at: Location = ()) -> Any:
        if get_origin(kind) is Literal and isinstance(value, str):
            return as_choice(value, kind)
        if get_origin(kind) is list and isinstance(value, list):
            return [self.even_out(v, get_args(kind)[0], (*at, i)) for i, v in enumerate(value)]
        if isinstance(kind, type) and issubclass(kind, BaseModel) and isinstance(value, dict):
            return self._table(value, kind, at)
        return value

    def _table(self, table: dict[str, Any], model: type[BaseModel], at: Location) -> dict[str, Any]:
        fields = {fold(name): name for name in model.model_fields}
        result: dict[str, Any] = {}
        for written, value in table.items():
            name = fields.get(fold(written))
            if name is None and fold(written) in _MISPLACED_KEYS.get(model, ()):
                self.warnings.append(
                    f"Ignored {dotted((*at, written))} in {self.source}: keys do not belong there. "
                    f"Remove it, and store it with {'/key' if model is Profile else '/settings'} "
                    "or bob secret set."
                )
            elif name is None:
                near = difflib.get_close_matches(fold(written), fields, n=1, cutoff=0.7)
                self.warnings.append(
                    f"Ignored {dotted((*at, written))} in {self.source}: unknown setting."
                    + (f" Did you mean {to_camel(fields[near[0]])}?" if near else "")
                )
            elif name in result:
                raise UsageError(f"{self.source} sets {dotted((*at, name))} twice; remove one.")
            else:
                kind = model.model_fields[name].annotation
                result[name] = self.even_out(value, kind, (*at, name))
        return result


def as_choice(text: str, kind: Any) -> str:
    return next((choice for choice in get_args(kind) if fold(choice) == fold(text)), text)


def dotted(location: Location) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{to_camel(part)}" for part in location)
    return "".join(parts).lstrip(".")


def explain(error: ValidationError, at: Location = ()) -> str:
    """The first fault, without its value, which may be a key in the wrong place."""
    fault = error.errors()[0]
    location = (*at, *fault["loc"])
    if fault["type"] == "missing":
        problem = "is missing; add it"
    elif fault["type"] == "list_type" and location == ("models",):
        problem = "should be a list; start each profile with [[models]]"
    elif fault["type"] == "list_type" and location == REVIEWERS:
        problem = f"should be a list; start each reviewer with [[{dotted(REVIEWERS)}]]"
    elif fault["type"] == "list_type" and location == CONNECTIONS:
        problem = f"should be a list; start each connection with [[{dotted(CONNECTIONS)}]]"
    elif fault["type"] == "model_type":
        problem = "should be a table of settings"
    else:
        problem = re.sub(r"^(Input|String|Value error,) ", "", fault["msg"])
    return f"{dotted(location)} {problem}."
