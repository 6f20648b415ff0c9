"""Reads settings as people type them, and says in one sentence what is wrong with them."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bob_tui.core import key_spelling
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import REVIEWERS
from bob_tui.core.settings.environment import read_environment, variable_for
from bob_tui.core.settings.key_names import clash_in
from bob_tui.core.settings.model import LEGACY_PROFILE, Profile, Settings
from bob_tui.core.settings.prompts import fold_name
from bob_tui.core.settings.reviewers import fault_in
from bob_tui.core.settings.spelling import Location, Spelling, dotted, explain
from bob_tui.core.settings.spelling import as_choice as as_choice  # released from here
from bob_tui.core.settings.values import deployment_in
from bob_tui.core.wording import home_relative

_VALUE_HINT = " Text needs straight quotes, and true and false are in lower case."


def load_settings(path: Path) -> tuple[Settings, list[str]]:
    """The settings from the file and the environment, and warnings about what was ignored."""
    file = Spelling(home_relative(path))
    values, warnings = file.even_out(read_values(path)), file.warnings
    for given in read_environment(warnings).values():
        values = merge(values, given)
    settings = validate(values, file.source, slips=file.slips)
    if legacy := legacy_profile(settings, file.source):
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


def check_values(values: dict[str, Any], path: Path) -> Settings:
    """The settings of the file alone."""
    source = home_relative(path)
    return validate(Spelling(source).even_out(values), source, from_environment=False)


def merge(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    merged = dict(earlier)
    for name, value in later.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = merge(merged[name], value) if both_tables else value
    return merged


def validate(
    values: dict[str, Any],
    source: str,
    *,
    from_environment: bool = True,
    slips: Mapping[Location, str] | None = None,
) -> Settings:
    try:
        settings = Settings(**values)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        variable = variable_for(location) if from_environment else ""
        slip = (slips or {}).get(location)
        guess = f" Is {slip} a slip for it?" if slip else ""
        raise UsageError(f"In {variable or source}, {explain(error)}{guess}") from None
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


def legacy_profile(settings: Settings, source: str) -> Profile | None:
    legacy = settings.azure
    if not legacy.endpoint or settings.find_profile(LEGACY_PROFILE):
        return None
    if not (model := legacy.model or deployment_in(legacy.endpoint)):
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
        hint = _VALUE_HINT * str(error).startswith("Invalid value")
        raise UsageError(f"{shown} is not valid TOML: {error}; correct that place.{hint}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{shown} has a value that is too deep or too long; remove it.") from None
