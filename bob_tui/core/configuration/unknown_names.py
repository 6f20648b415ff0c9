"""Warnings about settings that name a tool, prompt, profile, backlog or shell that is missing."""

import shutil
from collections.abc import Collection, Iterator

from bob_tui.core.key_spelling import fold
from bob_tui.core.settings.model import Settings
from bob_tui.core.settings.prompts import all_prompts, find_name
from bob_tui.core.settings.reviewers import NO_REVIEWERS, enabled_reviewers, reviewer_warnings
from bob_tui.core.settings.spelling import nearest
from bob_tui.core.tools.catalogue import TOOLS, is_for_mcp, named


def unknown_names(settings: Settings) -> Iterator[str]:
    """It blocks, as it looks for the shell."""
    for name in settings.tools.disabled_tools:
        if name not in TOOLS and not name.startswith("mcp__"):
            yield _unknown("tools.disabledTools", name, TOOLS)
    for name in settings.sub_agent.tools:
        if not (named(name) or is_for_mcp(name)):
            groups = dict.fromkeys(tool.group for tool in TOOLS.values())
            yield _unknown("subAgent.tools", name, [*groups, *TOOLS])
    if (name := settings.sub_agent.model) and not settings.find_profile(name):
        yield _unknown("subAgent.model", name, [profile.name for profile in settings.models])
    if (name := settings.terminal.shell) and not shutil.which(name):
        yield f"terminal.shell names {name}, but there is no such program. Commands will fail."
    prompts = all_prompts(settings)
    if (name := settings.active_system_prompt) and not find_name(prompts, name):
        yield _unknown("activeSystemPrompt", name, prompts)
    backlogs = [connection.name for connection in settings.planning.connections]
    if (name := settings.planning.active_connection) and fold(name) not in map(fold, backlogs):
        yield f"{_unknown('planning.activeConnection', name, backlogs)} Choose one in /settings."
    yield from reviewer_warnings(settings)
    if settings.control_agents.enabled and not enabled_reviewers(settings):
        yield f"controlAgents.enabled has no effect. {NO_REVIEWERS}"


def _unknown(setting: str, name: str, known: Collection[str]) -> str:
    if not known:
        return f"{setting} names {name}, but there is none."
    meant = nearest(name, known)
    guess = meant and f" Did you mean {meant}?"
    return f"{setting} names {name}, which is not one of: {', '.join(known)}.{guess}"
