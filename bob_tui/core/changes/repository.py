"""A folder in git, seen through a private copy of the index.

The copy stands still while a command commits, stashes or checks out, so a file that matches it
both before and after has not changed. Only the copy is ever written.
"""

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bob_tui.core.changes.listing import SCRATCH_PREFIX, Listing, Scope, Signature, signature
from bob_tui.core.errors import ToolError
from bob_tui.core.limits import MB
from bob_tui.core.workspace.git import Git, leaves_work_tree

_STATUS_BYTES = 32 * MB
_STATUS = (
    *("status", "--porcelain=v2", "-z", "--untracked-files=all", "--ignored=matching"),
    *("--no-renames", "--ignore-submodules=all", "--", "."),
)
# Whatever the user chose, git must notice every change, and keep the index in one piece.
_CONFIG = {
    "core.checkStat": "default",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "core.symlinks": "true",
    "core.trustctime": "true",
    "core.untrackedCache": "false",
    "index.sparse": "false",
}
# In `ls-files -v --stage`: a submodule, or a file marked assume-unchanged or skip-worktree.
_SPECIAL = re.compile(rb"\0(?:. (160000)|[a-zS] \d+) \w+ \d\t([^\0]+)")
_REFUSED = re.compile(r"^(?:warning: could not open directory '(.*?)/?'|(.*)): [^:\n]+$", re.M)


class PassedOver(ToolError):
    """Git lists the folder as a whole: it is ignored, or has become a repository of its own."""


class Repository:
    """Its methods raise ToolError or OSError."""

    def __init__(self, root: Path, folder: str) -> None:
        self.prefix = f"{folder}/" if folder else ""
        self.path = root / folder
        self.mode_changed: set[str] = set()
        """Files whose executable bit differed from the index at the last listing."""
        self.allowed_mode = 0o755
        """What the umask leaves of a new file's mode."""
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._env: dict[str, str] = {}
        self._source: tuple[object, ...] = ()
        self._frozen: Signature | None = None
        self._above = ""
        self._submodules: list[str] = []
        self._unchecked: set[str] = set()

    def freeze(self, stop: threading.Event) -> Git:
        """Bring the private index up to date. This fails where git is of no use."""
        git = Git(self.path, stop)
        asked = ("--show-toplevel", "--absolute-git-dir", "--git-path", "index")
        lines = git.text("rev-parse", *asked).removesuffix("\n").split("\n")
        if len(lines) != 3 or not self.path.is_relative_to(lines[0]):
            raise ToolError("The work tree is elsewhere.")
        top, git_folder, index = lines[0], lines[1], self.path / lines[2]
        self._above = "".join(f"{part}/" for part in self.path.relative_to(top).parts)
        source = (top, git_folder, _signature_of(index))
        if source == self._source and self._is_intact():
            return self.git(stop)
        self.close()
        self._scratch = tempfile.TemporaryDirectory(
            prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True
        )
        private = Path(self._scratch.name, "index")
        # Named outright, or git would turn to an outer repository once this one is removed.
        self._env = {"GIT_DIR": git_folder, "GIT_WORK_TREE": top, "GIT_INDEX_FILE": str(private)}
        self._env |= git.divert_objects(private.parent)
        self.allowed_mode = (private.parent / "objects").stat().st_mode & 0o777
        if index.is_file():
            _copy_with_time(index, private)
        git = self._disarmed(stop)
        # Otherwise every status would hash the files whose recorded times are stale.
        git.text("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
        self._read_special_entries(git)
        self._source, self._frozen = source, _signature_of(private)
        return git

    def git(self, stop: threading.Event) -> Git:
        # To git, a missing index is an empty one, which would make every file look new.
        if not self._is_intact():
            raise ToolError("The copy of the index is gone.")
        return self._disarmed(stop)

    def survey(self, git: Git, scope: Scope) -> Listing:
        output = bytearray()

        def read(data: bytes) -> bool:
            output.extend(data)
            return len(output) > _STATUS_BYTES

        warnings = git.run(_STATUS, read)
        listing = Listing(nested=list(self._submodules))
        self.mode_changed = set()
        for row in os.fsdecode(bytes(output)).split("\0"):
            self._note(row, listing, scope)
        for folder, file in _REFUSED.findall(warnings):
            for path in self._inside(folder or file):
                is_gone = file and _is_gone(scope, path)  # behind a link that loops
                (listing.modified.append if is_gone else listing.unreadable.add)(path)
        for path in self._unchecked:
            try:
                if scope.lstat(path) and not scope.hides(path):
                    listing.loose.append(path)
            except OSError:
                listing.unreadable.add(path)
        # Git does not list a repository that stands where it expects a file.
        expected = [*listing.modified, *self._unchecked.intersection(listing.loose)]
        listing.nested += filter(scope.has_repository, expected)
        listing.closed.update(path for path in listing.nested if scope.hides(path, True))
        listing.nested = [path for path in listing.nested if path not in listing.closed]
        return listing

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()
        self._scratch, self._source = None, ()

    def _note(self, row: str, listing: Listing, scope: Scope) -> None:
        kind = row[:1]
        if kind not in ("1", "u", "?", "!"):
            return
        *fields, name = row.split(" ", {"1": 8, "u": 10}.get(kind, 1))
        if name.endswith("/") and self._above.startswith(name):
            raise PassedOver
        for path in self._inside(name.removesuffix("/")):
            if kind == "!":
                listing.closed.add(path)
            elif kind == "?" and name.endswith("/"):
                hidden = scope.hides_untracked(path, True)
                (listing.closed.add if hidden else listing.nested.append)(path)
            elif kind == "?":
                if not scope.hides_untracked(path):
                    listing.loose.append(path)
            elif fields[1][1] != "." and path not in self._unchecked and not scope.hides(path):
                listing.modified.append(path)
                if fields[4] != fields[5]:
                    self.mode_changed.add(path)

    def _inside(self, name: str) -> Iterator[str]:
        """The workspace's path, if any, for a name that starts at the repository's top."""
        if name.startswith(self._above) and not leaves_work_tree(name):
            yield self.prefix + name[len(self._above) :]

    def _read_special_entries(self, git: Git) -> None:
        output = bytearray(b"\0")
        git.run(("ls-files", "-z", "-v", "--stage", "--full-name"), output.extend)
        submodules: set[str] = set()
        self._unchecked = set()
        for is_submodule, name in _SPECIAL.findall(output):
            paths = self._inside(os.fsdecode(name))
            (submodules if is_submodule else self._unchecked).update(paths)
        self._submodules = sorted(submodules)

    def _disarmed(self, stop: threading.Event) -> Git:
        env = {**self._env, "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
        git = Git(self.path, stop, config=_CONFIG, env=env)
        git.disarm_filters()
        return git

    def _is_intact(self) -> bool:
        if self._scratch is None:
            return False
        return _signature_of(Path(self._scratch.name, "index")) == self._frozen


def _is_gone(scope: Scope, path: str) -> bool:
    with suppress(OSError):
        return not scope.is_folder(path.rpartition("/")[0])
    return False


def _signature_of(path: Path) -> Signature | None:
    return signature(path.stat()) if path.is_file() else None


def _copy_with_time(source: Path, target: Path) -> None:
    """Git distrusts entries that are as new as the index, so its time is part of its meaning."""
    with source.open("rb") as original, target.open("wb") as copy:
        found = os.fstat(original.fileno())
        shutil.copyfileobj(original, copy)
    os.utime(target, ns=(found.st_atime_ns, found.st_mtime_ns))
