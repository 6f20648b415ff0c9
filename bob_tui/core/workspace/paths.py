"""Resolves a path, and says what kind of place it is.

A path is judged both as it was named and as it resolves, so no link gets round a rule.
Letter case and the encoding of accents are ignored, as the usual file system on macOS does.
"""

import errno
import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.settings.folders import Folders
from bob_tui.core.workspace.ignore import read_patterns

_SECRET = re.compile(
    r"""(?: (?:^|/) \.(?:ssh|aws|gnupg|kube|envs|secrets|config/gcloud) (?:/|$)
      | (?:^|/) (?: \.env[^/]* | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | credentials | kubeconfig
                  | \.(?:npmrc|pypirc|netrc|pgpass|git-credentials|htpasswd|dockercfg|s3cfg|boto)
                  | \.(?:my\.cnf|vault-token|terraformrc|docker/config\.json|config/gh/hosts\.yml)
                  | _netrc | \.?(?:secrets|credentials)\.(?:json|ya?ml|toml)
                  | [^/]*(?:service[-_]?account|client_secret|firebase-adminsdk)[^/]*\.json
                  | [^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|env)
                  | [^/]+\.(?:tfvars(?:\.json)?|tfstate(?:(?:\.\d+)?\.backup)?) ) $
      | ^/proc/.*/environ$ )""",
    re.IGNORECASE | re.VERBOSE,
)
_PROTECTED = re.compile(
    r"""(?:^|/) (?: \.git | \.bobignore | \.mcp\.json | \.agents/skills
                  | \.claude/(?:commands|skills)
                  | \.bob/(?:config\.toml|mcp\.json|commands|skills) ) (?:/|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_PATH = 4096
_PATH_FAULTS = {
    errno.ELOOP: "The path leads into a loop of symbolic links. Name the real file.",
    errno.ENAMETOOLONG: "The path, or a name in it, is too long for the file system.",
    errno.ENOTDIR: "The path goes through a file as if it were a folder. Check it with "
    "list_directory.",
}


def is_secret(path: str) -> bool:
    return bool(_SECRET.search(path))


@frozen
class Place:
    path: Path
    shown: str
    inside: bool
    hidden: bool
    secret: bool
    protected: bool
    """Git's files or BOB's own, where a write could make code run."""
    saved_output: bool
    secret_folder: bool = False
    """Every file in it is secret."""


class IgnoreRules:
    """The workspace's `.bobignore`, as it is now."""

    def __init__(self, root: Path) -> None:
        self._patterns = read_patterns(root / ".bobignore", lambda line: folded(line.strip()))

    def hides(self, relative: str, is_folder: bool = False) -> bool:
        """A path that is absolute lies outside the workspace, where the rules do not reach."""
        if not self._patterns.patterns or relative.startswith("/") or relative == ".":
            return False
        return self._patterns.match_file(folded(relative) + ("/" if is_folder else ""))

    def withholds(self, relative: str) -> bool:
        """Whether a tool that reads many files must pass over this one."""
        return is_secret(relative) or self.hides(relative)


@frozen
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
        if len(named) > _LONGEST_PATH:
            raise ToolError(_PATH_FAULTS[errno.ENAMETOOLONG])
        written = self.root / os.path.expanduser(named)  # noqa: PTH111  pathlib's raises on ~typo
        path = _resolve(written.parent) / written.name
        if follow_last_link or not os.path.islink(path):  # noqa: PTH114  never raises
            path = _resolve(path)
        path, as_named = self._respelled(path), self._respelled(Path(os.path.normpath(written)))
        spellings = {self.show(path), self.show(as_named)}
        rules, is_folder = self.ignore_rules(), path.is_dir()
        own_folders = (folded(str(own)) for own in (self.folders.config, self.folders.data))
        return Place(
            path=path,
            shown=self.show(path),
            inside=path.is_relative_to(self.root),
            hidden=any(rules.hides(s, is_folder) for s in spellings),
            secret=not is_folder and any(map(is_secret, spellings)),
            protected=any(map(_PROTECTED.search, spellings))
            or any(map(Path(folded(str(path))).is_relative_to, own_folders)),
            saved_output=path.is_relative_to(self.output_folder),
            secret_folder=is_folder and any(is_secret(f"{s}/") for s in spellings),
        )

    def _respelled(self, path: Path) -> Path:
        """A path in the workspace may name the root in another letter case, or through a mount."""
        if not path.is_relative_to(self.root):
            for above in (path, *path.parents):
                with suppress(OSError):
                    if os.path.samestat(above.lstat(), self.root.stat()):
                        return self.root / path.relative_to(above)
        return path


def _resolve(written: Path) -> Path:
    path = Path(os.path.realpath(written))
    # At a loop, realpath leaves the later links unresolved, or since Python 3.13 passes over it.
    if os.path.realpath(path) != str(path) or (".." in written.parts and _is_loop(written)):
        raise ToolError(_PATH_FAULTS[errno.ELOOP])
    try:
        path.stat()
    except OSError as error:
        if error.errno in _PATH_FAULTS:
            raise ToolError(_PATH_FAULTS[error.errno]) from None
    return path


def _is_loop(path: Path) -> bool:
    try:
        path.stat()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())
