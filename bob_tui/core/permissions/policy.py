"""The table of what asks. It depends on the call and the settings, not on earlier answers."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Literal

from bob_tui.core.frozen import frozen
from bob_tui.core.permissions.command_paths import reason_to_ask
from bob_tui.core.permissions.git_programs import git_programs_for
from bob_tui.core.permissions.shell_words import plain_parts
from bob_tui.core.settings.model import Settings, TerminalSettings
from bob_tui.core.state import Group
from bob_tui.core.wording import listed
from bob_tui.core.workspace.paths import Place, Workspace


@frozen
class Reach:
    """What a call would touch."""

    place: Place
    command: str = ""
    """With a command, the place is the folder that it starts in."""
    background: bool = False
    needs_input: bool = False
    only_reads: bool = False
    """For a group whose other tools write."""
    in_skill: bool = False
    """A skill's own files are read like the workspace's, wherever it lives."""


@frozen
class Visit:
    """A request that a web tool is about to make."""

    url: str
    host: str
    """With its port, unless that is the scheme's own."""
    is_private: bool = False
    reason: str = ""
    """For the user, such as the redirect that leads here or the address behind the name."""
    address: str = ""
    """The private ones that the name leads to. A grant covers no others."""


@frozen
class Project:
    """What the user has decided about this workspace."""

    workspace: Workspace
    trusted: bool = False
    rules: tuple[str, ...] = ()
    """They count like terminal.allowCommands."""


@frozen
class Ruling:
    verdict: Literal["runs", "asks", "always asks", "refused"]
    reason: str = ""


def rule_on(group: Group, reach: Reach, settings: Settings, project: Project) -> Ruling:
    place = reach.place
    if group in ("todo", "subagent", "skill", "planning"):
        return Ruling("runs")
    if group == "web":  # each host is ruled on as it turns up
        return Ruling("runs")
    if group in ("backlog", "mcp"):
        return Ruling("runs" if group == "backlog" and reach.only_reads else "asks")
    if place.hidden:
        return Ruling("refused", f"{place.shown} is hidden by .bobignore.")
    if reach.command:
        return _rule_on_command(reach, settings.terminal, project)
    if place.secret:
        return Ruling("always asks", "This file may hold secrets.")
    if group == "execute":  # opening, reading or closing a terminal runs nothing
        return Ruling("runs") if place.inside else Ruling("asks", "This is outside the workspace.")
    if group == "read":
        if place.saved_output:
            return Ruling("runs")
        if not (place.inside or reach.in_skill):
            return Ruling("asks", "This is outside the workspace.")
        return Ruling("asks" if settings.workspace.confirm_reads else "runs")
    if not place.inside:
        return Ruling("always asks", "This is outside the workspace.")
    if place.protected and not reach.only_reads:
        return Ruling("always asks", "This file configures git or BOB.")
    if group == "memory":
        if not project.trusted:
            return Ruling("asks", "This folder is not trusted.")
        return Ruling("asks" if settings.memory.confirm_writes and not reach.only_reads else "runs")
    return Ruling("asks" if settings.workspace.confirm_file_changes else "runs")


def rule_on_visit(visit: Visit) -> Ruling:
    if visit.is_private:
        return Ruling("always asks", visit.reason or "This address is loopback or private.")
    return Ruling("asks", visit.reason)


def rules_apply(terminal: TerminalSettings) -> bool:
    """Whether allow rules count. Other shells read the same text differently."""
    return PurePath(terminal.shell).name in ("", "bash", "sh")


def _rule_on_command(reach: Reach, terminal: TerminalSettings, project: Project) -> Ruling:
    allow = [*terminal.allow_commands, *project.rules] if rules_apply(terminal) else []
    verdict = "unlisted"
    if allow or terminal.deny_commands:
        from bob_tui.core.permissions.command_rules import judge_command

        verdict = judge_command(reach.command, allow, terminal.deny_commands)
    if verdict == "denied":
        return Ruling("refused", "terminal.denyCommands forbids this command.")
    if reasons := list(_reasons_to_always_ask(reach, verdict, terminal, project)):
        return Ruling("always asks", " ".join(reasons))
    if not terminal.confirm_commands:
        return Ruling("runs")
    if not reach.place.inside:
        return Ruling("asks", "This is outside the workspace.")
    if verdict != "allowed":
        return Ruling("asks")
    reason = reason_to_ask(plain_parts(reach.command) or (), reach.place.path, project.workspace)
    return Ruling("asks", reason) if reason else Ruling("runs")


def _reasons_to_always_ask(
    reach: Reach, verdict: str, terminal: TerminalSettings, project: Project
) -> Iterator[str]:
    if reach.needs_input:
        yield "This needs your input."
    if verdict == "unreadable" and terminal.deny_commands:
        yield "BOB cannot check this against terminal.denyCommands."
    # Also where it would ask anyway, since a grant would let it through.
    if not project.trusted and (names := git_programs_for(reach.command, reach.place.path)):
        yield f"This folder is not trusted, and could make git run a program: {listed(names, 3)}."
