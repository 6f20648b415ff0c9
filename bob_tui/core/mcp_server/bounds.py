"""The places that a client may reach. No one is there to ask, so what would ask is refused."""

import os
import re
from functools import cached_property
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.workspace.paths import IgnoreRules, Place, Workspace, is_secret

ALL_PATHS = "The user can allow that with mcp.allowAllPaths = true."
ALL_COMMANDS = "The user can allow that with mcp.allowAllCommands = true."

# Both often hold tokens, and an editor's mcp.json can start this server with other settings.
_CONFIGURES = re.compile(r"(?:^|/)(?:\.git|\.mcp\.json|\.[^/]+/mcp\.json)(?:/|$)", re.IGNORECASE)
_ENVIRONMENT_FILE = re.compile(r"/proc/.*/environ")


class Refused(ToolError):
    """The message says what would allow it."""


@frozen
class Bounds:
    workspace: Workspace
    all_paths: bool

    def admit(self, named: str) -> Place:
        place = self.workspace.locate(named)
        if place.hidden:
            raise Refused(f"{place.shown} is hidden by .bobignore.")
        if _ENVIRONMENT_FILE.fullmatch(str(place.path)):
            raise Refused(f"{place.shown} holds secrets. Use mc_get_env.")
        if not self.all_paths and (fault := self._fault(place)):
            raise Refused(f"{place.shown} {fault}. {ALL_PATHS}")
        if not self.all_paths and _passes_proc(self.workspace.root / named, set()):
            raise Refused(f"{named} leads through /proc, outside the workspace. {ALL_PATHS}")
        return place

    def withholds(self, path: Path, rules: IgnoreRules, *, is_folder: bool = False) -> bool:
        """Whether a command that reads many files must not come across this one."""
        shown = self.workspace.show(path)
        if rules.hides(shown, is_folder):
            return True
        own = self.workspace.folders
        return not self.all_paths and bool(
            shown.startswith("/")
            or is_secret(shown + "/" * is_folder)
            or _CONFIGURES.search(shown)
            or path in (own.config, own.data)
            or self._is_dotfile(path)
        )

    def _fault(self, place: Place) -> str:
        if place.saved_output:
            return ""
        if not place.inside:
            return f"is outside the workspace, {self.workspace.root}"
        if place.secret or place.secret_folder:
            return "may hold secrets"
        if place.protected or _CONFIGURES.search(place.shown):
            return "configures git, BOB or an MCP client"
        return "configures the user's programs" if self._is_dotfile(place.path) else ""

    def _is_dotfile(self, path: Path) -> bool:
        """A workspace that holds the home folder holds ~/.bashrc and ~/.gitconfig too."""
        if not (self.holds_home and path.is_relative_to(self._home)):
            return False
        return "".join(path.relative_to(self._home).parts).startswith(".")

    @cached_property
    def holds_home(self) -> bool:
        return self._home.is_relative_to(self.workspace.root)

    @cached_property
    def _home(self) -> Path:
        return Path.home().resolve()


def _passes_proc(path: Path, seen: set[Path]) -> bool:
    """A link such as /proc/self/cwd leads elsewhere for a command than for this process."""
    for step in filter(os.path.islink, (path, *path.parents)):
        link = Path(os.path.realpath(step.parent), step.name)
        if link not in seen:
            seen.add(link)
            if link.is_relative_to("/proc") or _passes_proc(link.parent / link.readlink(), seen):
                return True
    return False
