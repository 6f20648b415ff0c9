"""Decides whether a client's command may run, from the words that a shell would find in it."""

import re
import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.mcp_server import git_checks
from bob_tui.core.mcp_server.bounds import ALL_COMMANDS, ALL_PATHS, Bounds, Refused
from bob_tui.core.mcp_server.environment import Environment
from bob_tui.core.mcp_server.harmless import FORMS, Reading, read_harmless
from bob_tui.core.mcp_server.path_check import PathCheck, innermost
from bob_tui.core.permissions.command_rules import is_allowed
from bob_tui.core.permissions.denied_commands import MAX_COMMAND_CHARS, look_for_denied
from bob_tui.core.permissions.policy import rules_apply
from bob_tui.core.permissions.programs import table_keys
from bob_tui.core.permissions.shell_words import Part, Word, as_rule, plain_parts, rule_words
from bob_tui.core.settings.model import Settings
from bob_tui.core.tools.command_run import find_shell
from bob_tui.core.wording import abridged

_MAX_PARTS = 50
_HARMLESS_RULES = [rule_words(name) for name in FORMS]
_TILDE = re.compile(r"~|\w+\+?=(?:.*:)?~", re.DOTALL)


@frozen
class Permit:
    """How the command must be started for the judgement to hold."""

    shell: str
    environment: Mapping[str, str]


@frozen
class Judge:
    settings: Settings
    bounds: Bounds
    environment: Environment

    def permit(self, command: str, folder: Path, stop: threading.Event) -> Permit:
        terminal = self.settings.terminal
        if "\0" in command:
            raise ToolError("A command cannot hold a NUL character.")
        if len(command) > MAX_COMMAND_CHARS:
            raise ToolError(f"The command is over the limit of {MAX_COMMAND_CHARS:,} characters.")
        _require_not_denied(command, terminal.deny_commands)
        if self.settings.mcp.allow_all_commands:
            return Permit(find_shell(terminal.shell), self.environment.whole)
        variables = self.environment.without_secrets()
        parts = _plain(command, may_go_home=self.bounds.all_paths)
        readings = [self._listed(part, variables["PATH"]) for part in parts]
        check = PathCheck(self.bounds, parts, folder, stop)
        for part, reading in zip(parts, readings, strict=True):
            if reading:
                check.harmless(reading)
            else:
                check.listed(part)
        # The hooks of a command that the user has listed, such as git commit, must run.
        if is_disarmed := all(readings):
            variables |= git_checks.GIT_VARIABLES
        uses_git = any(table_keys(innermost(part))[0] == "git" for part in parts)
        if uses_git or not is_disarmed:
            git_checks.require_no_programs(command, folder, self.bounds, is_disarmed=is_disarmed)
        if uses_git:
            check.git([reading for reading in readings if reading])
        return Permit(find_shell(terminal.shell if rules_apply(terminal) else ""), variables)

    def _listed(self, part: Part, search_path: str) -> Reading | None:
        """The reading of a harmless command, or None for one that the user has listed."""
        reading, name = read_harmless(part), part[0].text
        if reading and reading.unknown:
            fault = f"{reading.name} is not allowed with {abridged(reading.unknown, 60)}."
        elif reading and not is_allowed(_without_pager(part), _HARMLESS_RULES):
            fault = f"{reading.name} could write with these arguments."
        elif reading and self._is_in_reach(shutil.which(name, path=search_path)):
            fault = f"{name} is a file of the workspace here."
        elif reading:
            return reading
        else:
            fault = f"Allowed are: {', '.join([*FORMS, *self.settings.mcp.allowed_commands])}."
        if is_allowed(part, [rule_words(rule) for rule in self.settings.mcp.allowed_commands]):
            return None
        raise Refused(
            f"`{abridged(as_rule(part), 100)}` is not allowed. {fault} The user can add it to "
            "mcp.allowedCommands, with any option that writes or runs something spelled out, or "
            "set mcp.allowAllCommands = true."
        )

    def _is_in_reach(self, program: str | None) -> bool:
        return bool(program and Path(program).resolve().is_relative_to(self.bounds.workspace.root))


def _require_not_denied(command: str, deny: Sequence[str]) -> None:
    if not deny:
        return
    found = look_for_denied(command, deny)
    if found.denied:
        raise Refused("terminal.denyCommands forbids this command.")
    if found.unreadable:
        raise Refused("BOB cannot check this against terminal.denyCommands. Write it more plainly.")


def _plain(command: str, *, may_go_home: bool) -> list[Part]:
    parts = plain_parts(command)
    if parts is None:
        raise Refused(
            "Only plain words, pipes and lists are allowed: no variable, substitution, braces, "
            f"assignment or redirection to a file. {ALL_COMMANDS}"
        )
    if not parts:
        raise ToolError("The command is empty.")
    if len(parts) > _MAX_PARTS:
        raise Refused(f"This joins over {_MAX_PARTS} commands. Send fewer at once. {ALL_COMMANDS}")
    for word in (word for part in parts for word in part):
        if _TILDE.match(word.text) and not (may_go_home or word.expands):
            raise Refused(f"The shell would expand ~. Give a path in the workspace. {ALL_PATHS}")
        if word.expands:
            raise Refused(
                f"The shell would expand {abridged(word.text, 60)}. Name the files, or quote a "
                f"pattern for find -name or grep --include. {ALL_COMMANDS}"
            )
    return parts


def _without_pager(part: Part) -> Part:
    return part[:1] + part[2:] if part[:2] == (Word("git"), Word("--no-pager")) else part
