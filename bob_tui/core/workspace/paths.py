"""Resolves a path, and says what kind of place it is.

A path is judged both as it was named and as it resolves, so no link gets round a rule.
Letter case is ignored, as the usual file system on macOS ignores it.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from bob_tui.core.errors import ToolError
from bob_tui.core.settings.folders import Folders
from bob_tui.core.workspace.ignore import read_patterns

_SECRET = re.compile(
    r"""(?: (?:^|/) \.(?:ssh|aws|gnupg|kube) (?:/|$)
      | (?:^|/) (?: \.env[^/]* | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | credentials(?:\.json)?
                  | \.(?:npmrc|pypirc|netrc|pgpass|git-credentials) | secrets\.(?:json|ya?ml|toml)
                  | [^/]+\.(?:pem|key|p12|pfx|jks|keystore) ) $
      | ^/proc/.*/environ$ )""",
    re.IGNORECASE | re.VERBOSE,
)
_PROTECTED = re.compile(
    r"""(?:^|/) (?: \.git | \.bobignore | \.mcp\.json | \.agents/skills
                  | \.bob/(?:config\.toml|mcp\.json|commands|skills) ) (?:/|$)""",
    re.IGNORECASE | re.VERBOSE,
)


def is_secret(path: str) -> bool:
    return bool(_SECRET.search(path))


@dataclass(frozen=True)
class Place:
    path: Path
    shown: str
    inside: bool
    hidden: bool
    secret: bool
    protected: bool
    """Git's files or BOB's own, where a write could make code run."""
    saved_output: bool


class IgnoreRules:
    """The workspace's `.bobignore`, as it is now."""

    def __init__(self, root: Path) -> None:
        self._patterns: GitIgnoreSpec = read_patterns(
            root / ".bobignore", lambda line: line.strip().casefold()
        )

    def hides(self, relative: str, is_folder: bool = False) -> bool:
        return self._patterns.match_file(relative.casefold() + ("/" if is_folder else ""))

    def withholds(self, relative: str) -> bool:
        """Whether a tool that reads many files must pass over this one."""
        return is_secret(relative) or self.hides(relative)


@dataclass(frozen=True)
class Workspace:
    root: Path
    folders: Folders
    output_folder: Path

    def ignore_rules(self) -> IgnoreRules:
        return IgnoreRules(self.root)

    def show(self, path: Path) -> str:
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def locate(self, named: str, *, follow_last_link: bool = True) -> Place:
        if "\0" in named:
            raise ToolError("A path cannot hold a NUL character.")
        written = self.root / os.path.expanduser(named)  # noqa: PTH111  pathlib's raises on ~typo
        if follow_last_link or not written.is_symlink():
            path = Path(os.path.realpath(written))
        else:
            path = Path(os.path.realpath(written.parent), written.name)
        spellings = {self.show(path), self.show(Path(os.path.normpath(written)))}
        rules, is_folder = self.ignore_rules(), path.is_dir()
        own_folders = (self.folders.config, self.folders.data)
        return Place(
            path=path,
            shown=self.show(path),
            inside=path.is_relative_to(self.root),
            hidden=any(rules.hides(s, is_folder) for s in spellings if s[0] != "/" and s != "."),
            secret=not is_folder and any(map(is_secret, spellings)),
            protected=any(map(_PROTECTED.search, spellings))
            or any(map(path.is_relative_to, own_folders)),
            saved_output=path.is_relative_to(self.output_folder),
        )
