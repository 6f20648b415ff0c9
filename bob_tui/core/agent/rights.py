"""Trust in the folder, the project's own settings, and what may run there without asking."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from bob_tui.core import queries
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import UsageError
from bob_tui.core.overviews import Permission, Permissions
from bob_tui.core.permissions.approvals import Approvals
from bob_tui.core.permissions.git_programs import git_programs
from bob_tui.core.permissions.policy import Project, rules_apply
from bob_tui.core.permissions.saved_rules import SavedRules, editing_rules, read_rules
from bob_tui.core.permissions.trust import files_that_need_trust, record_trust, recorded_trust
from bob_tui.core.settings.project import PROJECT_FILE
from bob_tui.core.state import FolderQuestion
from bob_tui.core.wording import listed
from bob_tui.core.workspace.paths import Workspace


class Rights:
    def __init__(
        self, workspace: Workspace, model: ModelLink, approvals: Approvals, trust: bool | None
    ) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.question: FolderQuestion = "trust" if trust is None else ""
        self._workspace = workspace
        self._model = model
        self._approvals = approvals
        self.trusted = bool(trust)

    def project(self) -> Project:
        """Blocks. The file is read each time, so what another BOB revokes is revoked here too."""
        saved = self._saved()
        return Project(self._workspace, self.trusted, (*saved.rules, *self._confirmed(saved)))

    async def look_around(self, *, will_ask: bool) -> list[str]:
        """Settle what to ask. Return what the user should know, unless the question will say it."""
        await self._settle_question()
        if will_ask and self.question:
            return []
        return await asyncio.to_thread(lambda: list(self._notices()))

    async def set_trust(self, trusted: bool) -> None:
        workspace, model = self._workspace, self._model
        await asyncio.to_thread(record_trust, workspace.folders, workspace.root, trusted=trusted)
        self.trusted, self.question = trusted, ""
        self.on_change()
        await model.use_project(workspace.root if trusted else None)

    async def was_withdrawn(self) -> bool:
        """Whether another BOB has withdrawn the trust that this one still goes by."""
        folders, root = self._workspace.folders, self._workspace.root
        return self.trusted and await asyncio.to_thread(recorded_trust, folders, root) is False

    async def answer(self, request: queries.PermissionQuery[Any]) -> object:
        match request:
            case queries.ListPermissions():
                return await asyncio.to_thread(self._permissions, tuple(self._approvals.grants))
            case queries.SaveRules(rules, command):
                await asyncio.to_thread(self._save_rules, rules, command)
            case queries.ConfirmCommands(commands, allowed):
                await asyncio.to_thread(self.confirm, commands, allowed=allowed)
                await self._settle_question()
            case queries.Revoke(permission) if permission in self._approvals.grants:
                self._approvals.grants.remove(permission)
            case queries.Revoke(permission):
                await asyncio.to_thread(self._revoke, permission)
        return None

    async def _settle_question(self) -> None:
        if self.trusted:
            with suppress(UsageError):  # told with the notices
                waiting = await asyncio.to_thread(lambda: self._unconfirmed(self._saved()))
                self.question = "commands" if waiting else ""
        self.on_change()

    # The rest blocks.

    def confirm_unanswered(self) -> None:
        self.confirm(self._unconfirmed(self._saved()), allowed=True)

    def confirm(self, commands: Iterable[str], *, allowed: bool) -> None:
        with editing_rules(self._workspace.folders, self._workspace.root) as saved:
            saved.project_commands.update(dict.fromkeys(commands, allowed))

    def _saved(self) -> SavedRules:
        return read_rules(self._workspace.folders, self._workspace.root)

    def _confirmed(self, saved: SavedRules) -> list[str]:
        return [c for c in self._model.layers.project_commands if saved.project_commands.get(c)]

    def _unconfirmed(self, saved: SavedRules) -> list[str]:
        return [c for c in self._model.layers.project_commands if c not in saved.project_commands]

    def _ignored(self) -> list[str]:
        if self.trusted:
            return []
        root = self._workspace.root
        memory = self._model.settings.memory.folder_name
        names = files_that_need_trust(self._workspace.folders, root, memory)
        return names + [f"git's {name}" for name in git_programs(root)]

    def _notices(self) -> Iterator[str]:
        if ignored := self._ignored():
            yield (
                f"This folder is not trusted, so BOB ignores {listed(ignored, 8)}. "
                "/trust or --trust changes that."
            )
        if not self.trusted and (self._workspace.root / ".bobignore").is_file():
            yield "This folder is not trusted, but its .bobignore still hides files from the model."
        try:
            if waiting := self._unconfirmed(self._saved()):
                yield (
                    f"{PROJECT_FILE} would allow {listed(waiting)}. Such commands ask until you "
                    "confirm them under /permissions."
                )
        except UsageError as error:
            yield str(error)

    def _permissions(self, grants: tuple[Permission, ...]) -> Permissions:
        from bob_tui.core.permissions.command_rules import STARTER_RULES

        saved, terminal = self._saved(), self._model.settings.terminal
        own = self._model.layers.own.terminal.deny_commands
        entries = (
            *grants,
            *(Permission("rule", rule) for rule in saved.rules),
            *(Permission("project", rule) for rule in self._confirmed(saved)),
            *(Permission("allowed", rule) for rule in terminal.allow_commands),
            *(
                Permission("denied" if r in own else "project denied", r)
                for r in terminal.deny_commands
            ),
        )
        known = {entry.text for entry in entries if entry not in grants}
        return Permissions(
            entries,
            starter_rules=tuple(rule for rule in STARTER_RULES if rule not in known),
            unconfirmed=tuple(self._unconfirmed(saved)),
            ignored=tuple(self._ignored()),
            rules_apply=rules_apply(terminal),
        )

    def _save_rules(self, typed: Iterable[str], command: str) -> None:
        from bob_tui.core.permissions.rule_suggestions import check_rules

        rules = [rule.strip() for rule in typed if rule.strip()]
        allowed = [*self._model.settings.terminal.allow_commands, *self.project().rules]
        if problem := check_rules(rules, command, allowed):
            raise UsageError(problem)
        with editing_rules(self._workspace.folders, self._workspace.root) as saved:
            saved.rules = list(dict.fromkeys([*saved.rules, *rules]))

    def _revoke(self, permission: Permission) -> None:
        if permission.kind in ("allowed", "denied"):
            name = "allowCommands" if permission.kind == "allowed" else "denyCommands"
            raise UsageError(f"That is in terminal.{name}; change it with /settings.")
        if permission.kind == "project denied":
            raise UsageError(f"That is in the project's {PROJECT_FILE}; change it there.")
        if permission.kind == "project":
            self.confirm([permission.text], allowed=False)
        elif permission.kind == "rule":
            with editing_rules(self._workspace.folders, self._workspace.root) as saved:
                saved.rules = [rule for rule in saved.rules if rule != permission.text]
