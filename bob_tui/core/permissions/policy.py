"""The table of what asks. It depends on the call and the settings, not on earlier answers."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from bob_tui.core.settings.model import Settings, TerminalSettings
from bob_tui.core.state import Group, Mode
from bob_tui.core.workspace.paths import Place, Workspace

MODE_GROUPS: dict[Mode, tuple[Group, ...]] = {
    "agent": ("read", "edit", "execute"),
    "plan": ("read",),
    "ask": ("read",),
}


@dataclass(frozen=True)
class Reach:
    """What a call would touch."""

    place: Place
    command: str = ""
    """With a command, the place is the folder that it starts in."""
    background: bool = False
    needs_input: bool = False


@dataclass(frozen=True)
class Project:
    """What the user has decided about this workspace."""

    workspace: Workspace
    trusted: bool = False
    rules: tuple[str, ...] = ()
    """They count like terminal.allowCommands."""


@dataclass(frozen=True)
class Ruling:
    verdict: Literal["runs", "asks", "always asks", "refused"]
    reason: str = ""


def rule_on(group: Group, reach: Reach, settings: Settings, project: Project) -> Ruling:
    if reach.command:
        return _rule_on_command(reach.command, settings.terminal)
    place = reach.place
    if place.hidden:
        return Ruling("refused", f"{place.shown} is hidden by .bobignore.")
    if place.secret:
        return Ruling("always asks", "This file may hold secrets.")
    if group == "execute":  # opening, reading or closing a terminal runs nothing
        return Ruling("runs") if place.inside else Ruling("asks", "This is outside the workspace.")
    if group == "read":
        if place.saved_output:
            return Ruling("runs")
        if not place.inside:
            return Ruling("asks", "This is outside the workspace.")
        return Ruling("asks" if settings.workspace.confirm_reads else "runs")
    if not place.inside:
        return Ruling("always asks", "This is outside the workspace.")
    if place.protected:
        return Ruling("always asks", "This file configures git or BOB.")
    return Ruling("asks" if settings.workspace.confirm_file_changes else "runs")


def _rule_on_command(command: str, terminal: TerminalSettings) -> Ruling:
    if terminal.allow_commands or terminal.deny_commands:
        from bob_tui.core.permissions.command_rules import judge_command

        verdict = judge_command(command, terminal.allow_commands, terminal.deny_commands)
        if verdict == "denied":
            return Ruling("refused", "terminal.denyCommands forbids this command.")
        if verdict == "unreadable" and terminal.deny_commands:
            return Ruling("always asks", "BOB cannot check this against terminal.denyCommands.")
        # Other shells read the same text differently.
        if verdict == "allowed" and PurePath(terminal.shell).name in ("", "bash", "sh"):
            return Ruling("runs")
    return Ruling("asks" if terminal.confirm_commands else "runs")
