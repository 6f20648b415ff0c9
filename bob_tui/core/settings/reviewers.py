"""The reviewers: three built in, as the settings change them, and the user's own."""

from collections.abc import Iterator
from dataclasses import replace

from bob_tui.core.frozen import frozen
from bob_tui.core.settings.model import ReviewerProfile, Settings
from bob_tui.core.settings.prompts import fold_name
from bob_tui.core.settings.values import BUILT_IN_REVIEWERS

MAX_REVIEWERS = 6
"""Of those that are on."""
NO_ROOM = f"{MAX_REVIEWERS} reviewers are on, which is the most"
NO_REVIEWERS = "No reviewer is enabled. Turn one on in /settings, or in controlAgents.profiles."

_CODE_QUALITY = """\
You look for code that will do the wrong thing. Trace it with real values, and look for:
- wrong logic: a reversed condition, an off-by-one, the wrong variable, operator or unit
- input that it will meet and mishandle: empty, missing, zero, negative, very large
- errors that are swallowed, and failures that leave data half written
- files, locks and connections that are not released; races; a missing await
- calls that do not match the function called, and callers that a change breaks
- tests that cannot fail, and tests weakened so that they pass
Name the input that goes wrong and what happens then. Leave security and design to others."""

_SECURITY = """\
You look for ways in which an attacker can abuse the code. Follow outside input to where it is \
used, and look for:
- input that reaches SQL, a shell, eval, a template, HTML, a file path or a URL unescaped
- a missing or weakened check of who the caller is or what they may do
- passwords, keys and tokens in code, logs or error messages
- unsafe deserialisation, weak hashing or randomness for secrets, TLS checks turned off
- data sent to a place where it has no reason to go
Name where the input comes from, where it ends up, and what the attacker gains. Code that no \
outside input can reach is not at fault. Leave other bugs and design to others."""

_ARCHITECTURE = """\
You look for damage to the structure that the project already has. Look for:
- an import against the project's layers, or one that makes a cycle
- a second copy of a rule or of state that must stay in step with the first
- a change to a public interface or a stored format that breaks its users
- new global state or hidden order that couples separate parts
- work that grows out of hand with real data: a query in a loop, a cache with no bound
Name both places involved and what will break. A small or plain design is not a fault; never ask \
for layers, patterns or abstractions in case of future needs. Leave bugs and security to others."""

BUILT_IN = dict(zip(BUILT_IN_REVIEWERS, (_CODE_QUALITY, _SECURITY, _ARCHITECTURE), strict=True))


@frozen
class Reviewer:
    name: str
    prompt: str
    profile: str = ""
    """Empty for the model of the chat."""
    enabled: bool = True


def all_reviewers(settings: Settings) -> list[Reviewer]:
    known = {fold_name(name): Reviewer(name, prompt) for name, prompt in BUILT_IN.items()}
    for name in crowded_out(settings.control_agents.profiles):
        known[fold_name(name)] = replace(known[fold_name(name)], enabled=False)
    for own in settings.control_agents.profiles:
        usual = known.get(fold_name(own.name), Reviewer(own.name, ""))
        prompt = own.system_prompt or usual.prompt
        known[fold_name(own.name)] = Reviewer(
            usual.name, prompt, own.model_profile_name, own.enabled
        )
    return list(known.values())


def enabled_reviewers(settings: Settings) -> list[Reviewer]:
    return [reviewer for reviewer in all_reviewers(settings) if reviewer.enabled]


def is_built_in_reviewer(name: str) -> bool:
    return fold_name(name) in map(fold_name, BUILT_IN)


def free_places(entries: list[ReviewerProfile]) -> int:
    return MAX_REVIEWERS - sum(entry.enabled for entry in entries)


def crowded_out(entries: list[ReviewerProfile]) -> list[str]:
    """Built-ins that have no entry get only the places that the entries leave."""
    listed = {fold_name(entry.name) for entry in entries}
    return [name for name in BUILT_IN if fold_name(name) not in listed][free_places(entries) :]


def fault_in(entries: list[ReviewerProfile]) -> str:
    """It completes "controlAgents.profiles …"."""
    for entry in entries:
        if not (entry.system_prompt or is_built_in_reviewer(entry.name)):
            return (
                f'has no systemPrompt for "{entry.name}"; add one, or name a built-in reviewer: '
                f"{', '.join(BUILT_IN)}"
            )
    if (over := -free_places(entries)) > 0:
        return (
            f"has {MAX_REVIEWERS + over} reviewers that are on, and {MAX_REVIEWERS} is the most; "
            f"remove {over}, or set enabled = false"
        )
    return ""


def reviewer_warnings(settings: Settings) -> Iterator[str]:
    entries = settings.control_agents.profiles
    if names := crowded_out(entries):
        yield (
            f"{NO_ROOM}, so these built-in ones are off: {', '.join(names)}. To choose for "
            "yourself, set enabled = false for some in controlAgents.profiles."
        )
    profiles = ", ".join(profile.name for profile in settings.models) or "none so far"
    for entry in entries:
        if entry.is_built_in and not is_built_in_reviewer(entry.name):
            yield (
                f'The reviewer "{entry.name}" has isBuiltIn = true, but the built-in ones are: '
                f"{', '.join(BUILT_IN)}. It counts as your own."
            )
        if entry.model_profile_name and not settings.find_profile(entry.model_profile_name):
            yield (
                f'The modelProfileName of the reviewer "{entry.name}" names '
                f"{entry.model_profile_name}, which is not one of: {profiles}."
            )
