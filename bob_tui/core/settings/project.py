"""A trusted project's settings. Its file can change with any pull, so it may set only a few."""

import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bob_tui.core.errors import UsageError
from bob_tui.core.forms import REVIEWERS
from bob_tui.core.frozen import frozen
from bob_tui.core.settings.environment import variable_for
from bob_tui.core.settings.loader import read_values, require_unique, validate
from bob_tui.core.settings.model import Profile, ReviewerProfile, ReviewSettings, Settings
from bob_tui.core.settings.prompts import all_prompts, find_name, fold_name
from bob_tui.core.settings.reviewers import NO_ROOM, all_reviewers, crowded_out, free_places
from bob_tui.core.settings.spelling import Location, Spelling, dotted, explain

PROJECT_FILE = ".bob/config.toml"
MAX_BYTES = 1_000_000

# What is not listed is closed, and so is every setting that is added later.
_OPEN: dict[str, Any] = {
    "active_model": True,
    "active_system_prompt": True,
    "system_prompts": True,
    "models": True,
    "terminal": {"allow_commands": True, "deny_commands": True},
    "tools": {"disabled_tools": True},
    "control_agents": dict.fromkeys(("enabled", "max_retries", "auto_fix", "profiles"), True),
}
_OPEN_IN_PROFILE = dict.fromkeys(
    (
        *("name", "system_prompt", "max_tool_rounds", "context_window", "max_output_tokens"),
        *("reasoning_effort", "first_token_timeout_seconds"),
    ),
    True,
)
_WHY_CLOSED = {
    ("confirm",): "a project cannot change what asks",
    ("endpoint", "proxy", "setup", "web_search", "planning"): (
        "a project cannot say where requests go"
    ),
    ("api_key", "auth_method", "azure", "headers"): "a project cannot say how BOB signs in",
    ("mcp",): "a project cannot widen what MCP clients may do",
    ("shell",): "a project cannot choose the shell",
    ("ui",): "a project cannot change your keys or how BOB looks",
}
_GATE_IS_YOURS = "your own settings turn the gate on, so a project cannot {}"


@frozen
class ProjectSettings:
    settings: Settings
    allow_commands: tuple[str, ...]
    """The project's own. They are not in `settings`, as the user must confirm them first."""
    warnings: tuple[str, ...]
    """About the project's file alone; `load_settings` gives those about the user's."""


def load_project_settings(user: Settings, user_file: Path, workspace: Path) -> ProjectSettings:
    """The user's settings, then the project's, then the environment's."""
    spelling = Spelling(PROJECT_FILE)
    written, warnings = read_project(workspace, user_file), spelling.warnings
    values = _keep_open(spelling.even_out(written), _OPEN, (), warnings)
    profiles = _changed_profiles(values.pop("models", []), user, warnings)
    review = _review_settings(values.pop("control_agents", {}), user, warnings)
    project = validate(values, PROJECT_FILE, from_environment=False)

    prompts = {fold_name(p.name): p for p in (*user.system_prompts, *project.system_prompts)}
    changes: dict[str, Any] = {"models": profiles, "system_prompts": list(prompts.values())}
    settings = _apply(user, changes)
    settings = _apply(settings, dict(_choices(project, settings, warnings)))
    added = {
        "terminal": {
            "deny_commands": _union(user.terminal.deny_commands, project.terminal.deny_commands)
        },
        "tools": {
            "disabled_tools": _union(user.tools.disabled_tools, project.tools.disabled_tools)
        },
    }
    sections = {name: getattr(user, name).model_copy(update=new) for name, new in added.items()}
    sections["control_agents"] = review
    allow = tuple(_union(project.terminal.allow_commands, []))
    return ProjectSettings(settings.model_copy(update=sections), allow, tuple(warnings))


def may_set(location: Sequence[str]) -> bool:
    """Whether a project's file may set the setting at these field names."""
    is_open: Any = _OPEN | {"models": _OPEN_IN_PROFILE}
    for name in location:
        is_open = is_open is True or is_open.get(name, {})
    return bool(is_open)


def read_project(workspace: Path, user_file: Path) -> dict[str, Any]:
    path = workspace / PROJECT_FILE
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"Cannot read {PROJECT_FILE} ({error.strerror}); check it.") from None
    if user_file.exists() and path.samefile(user_file):
        return {}
    if not stat.S_ISREG(found.st_mode):
        raise UsageError(f"{PROJECT_FILE} is not an ordinary file; replace or remove it.")
    if found.st_size > MAX_BYTES:
        raise UsageError(f"{PROJECT_FILE} is larger than 1 MB; shorten or remove it.")
    return read_values(path, PROJECT_FILE)


def _keep_open(
    table: dict[str, Any], open_names: dict[str, Any], at: Location, warnings: list[str]
) -> dict[str, Any]:
    kept = {}
    for name, value in table.items():
        is_open = open_names.get(name, {})
        if isinstance(value, dict) and is_open is not True and name != "headers":
            kept[name] = _keep_open(value, is_open, (*at, name), warnings)
        elif is_open:
            kept[name] = value
        else:
            warnings.append(_ignored((*at, name), _why_closed((*at, name))))
    return kept


def _why_closed(location: Location) -> str:
    names = (str(location[-1]), str(location[0]))
    reasons = (why for n in names for starts, why in _WHY_CLOSED.items() if n.startswith(starts))
    return next(reasons, "only your own settings can change it")


def _ignored(location: Location, why: str) -> str:
    return f"Ignored {dotted(location)} in {PROJECT_FILE}: {why}."


def _changed_profiles(entries: Any, user: Settings, warnings: list[str]) -> list[Profile]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UsageError(
            f"In {PROJECT_FILE}, models should be a list; start each profile with [[models]]."
        )
    profiles = {profile.name: profile for profile in user.models}
    for index, entry in enumerate(entries):
        at = ("models", index)
        if "name" not in entry:
            raise UsageError(f"In {PROJECT_FILE}, {dotted(at)}.name is missing; add it.")
        if not (own := user.find_profile(str(entry["name"]))):
            why = f'you have no profile named "{entry["name"]}", and a project cannot add one'
            warnings.append(_ignored(at, why))
            continue
        changes = _keep_open(entry, _OPEN_IN_PROFILE, at, warnings) | {"name": own.name}
        try:
            profiles[own.name] = Profile.model_validate(profiles[own.name].model_dump() | changes)
        except ValidationError as error:
            raise UsageError(f"In {PROJECT_FILE}, {explain(error, at)}") from None
    return list(profiles.values())


def _review_settings(table: Any, user: Settings, warnings: list[str]) -> ReviewSettings:
    own, at = user.control_agents, ("control_agents",)
    try:
        project = ReviewSettings.model_validate(table)
    except ValidationError as error:
        raise UsageError(f"In {PROJECT_FILE}, {explain(error, at)}") from None
    require_unique((fold_name(e.name) for e in project.profiles), "reviewers", PROJECT_FILE)
    changes = {name: getattr(project, name) for name in project.model_fields_set}
    if own.enabled and changes.get("enabled") is False:
        del changes["enabled"]
        warnings.append(_ignored((*at, "enabled"), _GATE_IS_YOURS.format("switch it off")))
    changes["profiles"] = _merged_reviewers(project.profiles, user, warnings)
    return own.model_copy(update={k: v for k, v in changes.items() if not variable_for((*at, k))})


def _merged_reviewers(
    entries: list[ReviewerProfile], user: Settings, warnings: list[str]
) -> list[ReviewerProfile]:
    own = user.control_agents
    merged = {fold_name(entry.name): entry for entry in own.profiles}
    # Those that it switches off come first, as they make room.
    for index, entry in sorted(enumerate(entries), key=lambda pair: pair[1].enabled):
        at: Location = (*REVIEWERS, index)
        key = fold_name(entry.name)
        if not (changes := _reviewer_changes(entry, user, at, warnings)):
            continue
        changed = merged.get(key, ReviewerProfile(name=entry.name)).model_copy(update=changes)
        after = list((merged | {key: changed}).values())
        if free_places(after) < 0 or (
            own.enabled and set(crowded_out(after)) - set(crowded_out(own.profiles))
        ):
            warnings.append(_ignored(at, NO_ROOM))
        else:
            merged[key] = changed
    return list(merged.values())


def _reviewer_changes(
    entry: ReviewerProfile, user: Settings, at: Location, warnings: list[str]
) -> dict[str, Any]:
    """What the entry sets, less what a project may not."""
    name = fold_name(entry.name)
    yours = next((each for each in all_reviewers(user) if fold_name(each.name) == name), None)
    if not (yours or entry.system_prompt):
        why = f'you have no reviewer named "{entry.name}", and a new one needs a systemPrompt'
        warnings.append(_ignored(at, why))
        return {}
    changes = entry.model_dump(exclude_unset=True, exclude={"name", "is_built_in"})
    if not entry.system_prompt:
        changes.pop("system_prompt", None)
    refused, profile = {}, entry.model_profile_name
    if profile and not user.find_profile(profile):
        refused["model_profile_name"] = f'you have no profile named "{profile}"'
    if yours and user.control_agents.enabled:
        if yours.enabled and not entry.enabled:
            refused["enabled"] = _GATE_IS_YOURS.format(f"switch {yours.name} off")
        if entry.system_prompt != yours.prompt:
            refused["system_prompt"] = _GATE_IS_YOURS.format(f"replace {yours.name}'s prompt")
        if profile.casefold() != yours.profile.casefold():
            refused["model_profile_name"] = _GATE_IS_YOURS.format(f"choose {yours.name}'s model")
    warnings += [_ignored((*at, field), why) for field, why in refused.items() if field in changes]
    return {field: value for field, value in changes.items() if field not in refused}


def _choices(
    project: Settings, settings: Settings, warnings: list[str]
) -> Iterator[tuple[str, str]]:
    """The profile and prompt that the project picks, where this user has them."""
    known = {
        "active_model": ("profile", settings.find_profile(project.active_model)),
        "active_system_prompt": (
            "prompt",
            find_name(all_prompts(settings), project.active_system_prompt),
        ),
    }
    for field, (noun, is_known) in known.items():
        name = getattr(project, field)
        if field not in project.model_fields_set or not name:
            continue
        if is_known:
            yield field, name
        else:
            warnings.append(_ignored((field,), f'you have no {noun} named "{name}"'))


def _apply(settings: Settings, changes: dict[str, Any]) -> Settings:
    """The environment comes after the project, so what it has set stays."""
    kept = {name: value for name, value in changes.items() if not variable_for((name,))}
    return settings.model_copy(update=kept)


def _union(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys((*first, *second)))
