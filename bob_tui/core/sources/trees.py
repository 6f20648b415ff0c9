"""The files of the work tree or of a commit. Only what the screen lets through is ever read out.

Paths are from the workspace, and no link is followed.
"""

import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.overviews import ChangedFile
from bob_tui.core.sources.changed import changed_files
from bob_tui.core.sources.objects import Entry, batches, contents_of, entries_at
from bob_tui.core.sources.screen import FILE_BYTES, TOO_LARGE, Screen, Withheld
from bob_tui.core.state import ChangeKind, FileChange
from bob_tui.core.wording import cause_of
from bob_tui.core.workspace.diffs import describe_change
from bob_tui.core.workspace.git import Git
from bob_tui.core.workspace.search_walk import repository_top, walk

SHORT_ID = 7
LINK = "a link"

_SUBMODULE = "a submodule, or a repository of its own"
_REASONS_BY_MODE = {"120000": LINK, "160000": _SUBMODULE}

Reading = str | Withheld | None
"""A file's text, or why it is withheld, or None if it is not there."""


class Tree(Protocol):
    def read(self, path: str) -> str | None:
        """None if no file is there. Raises `Withheld`."""

    def read_each(self, paths: Iterable[str]) -> Iterator[Reading]:
        """Lazy, and for a commit much faster than `read`."""

    def names_in(self, folder: str) -> list[str]:
        """What git does not ignore, unscreened. A folder's name ends in a slash."""

    def paths(self, enters: Callable[[str], bool]) -> Iterator[str]:
        """The same for all folders, in order. One that `enters` turns down may come as a whole."""


@frozen
class WorkTree:
    screen: Screen

    def read(self, path: str) -> str | None:
        if reason := self.screen.withholds(path):
            raise Withheld(reason)
        file = self.screen.root / self.screen.relative(path)
        try:
            mode = file.lstat().st_mode
            if stat.S_ISLNK(mode) or os.path.realpath(file.parent) != str(file.parent):
                raise Withheld(LINK)
            if stat.S_ISDIR(mode):
                if file != self.screen.root and (file / ".git").exists():
                    raise Withheld(_SUBMODULE)
                return None
            if not stat.S_ISREG(mode):
                raise Withheld("a pipe or a device")
            with file.open("rb") as opened:
                size = min(os.fstat(opened.fileno()).st_size, FILE_BYTES)
                return self.screen.text_of(path, opened.read(size + 1))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Withheld(f"unreadable: {cause_of(error)}") from None

    def read_each(self, paths: Iterable[str]) -> Iterator[Reading]:
        return (_caught(self.read, path) for path in paths)

    def names_in(self, folder: str) -> list[str]:
        return [_name(entry) for entry in self._walk(folder, lambda _: False)]

    def paths(self, enters: Callable[[str], bool]) -> Iterator[str]:
        relative, is_in_git = self.screen.relative, repository_top(self.screen.root) is not None

        def goes_in(folder: str) -> bool:
            is_open = os.access(folder, os.R_OK | os.X_OK)
            if not is_open or (is_in_git and Path(folder, ".git").exists()):
                return False
            return enters(f"{relative(folder)}/")

        for entry in self._walk(".", goes_in):
            yield relative(entry.path) + "/" * entry.is_dir(follow_symlinks=False)

    def _walk(self, folder: str, enters: Callable[[str], bool]) -> Iterator[os.DirEntry[str]]:
        root = self.screen.root
        return walk(root / folder, root, enters=enters, excludes=self._excludes)

    @cached_property
    def _excludes(self) -> list[Path]:
        """The clone's own file of gitignore patterns, and the user's."""
        git, root = Git(self.screen.root, threading.Event()), self.screen.root
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
        with suppress(ToolError):
            clone = git.text("rev-parse", "--git-path", "info/exclude")
            user = git.text("config", "--path", f"--default={usual}", "core.excludesFile")
            return [root / named.removesuffix("\n") for named in (clone, user)]
        return []


@frozen
class CommitTree:
    """Where git fails, its methods raise `ToolError`."""

    screen: Screen
    commit: str

    def read(self, path: str) -> str | None:
        [reading] = self.read_each([path])
        if isinstance(reading, Withheld):
            raise reading
        return reading

    def read_each(self, paths: Iterable[str]) -> Iterator[Reading]:
        screen = self.screen
        for batch in batches(map(screen.relative, paths)):
            reasons = {path: screen.withholds(path) for path in batch}
            entries = entries_at(self._git, self.commit, [p for p in batch if not reasons[p]])
            reasons |= {path: _reason_for(entries[path]) for path in batch if path in entries}
            files = {p: e for p, e in entries.items() if e.is_file and not reasons.get(p)}
            contents = contents_of(self._git, (files[path] for path in batch if path in files))
            for path in batch:
                if path in files:
                    yield _caught(screen.text_of, path, next(contents))
                else:
                    yield Withheld(reasons[path]) if reasons[path] else None

    def names_in(self, folder: str) -> list[str]:
        names = []
        for row in self._git.names("ls-tree", "-z", self.commit, "--", f":(literal){folder}/"):
            facts, _, path = row.partition("\t")
            names.append(path.rpartition("/")[2] + "/" * (" tree " in facts))
        return names

    def paths(self, enters: Callable[[str], bool]) -> Iterator[str]:
        return iter(self._git.names("ls-tree", "-r", "-z", "--name-only", self.commit))

    @cached_property
    def _git(self) -> Git:
        return Git(self.screen.root, threading.Event())


def branch_key(root: Path) -> str:
    """The checked-out branch, the short id of a detached commit, or nothing outside git."""
    git = Git(root, threading.Event())
    with suppress(ToolError, OSError):
        return git.text("symbolic-ref", "HEAD").strip().removeprefix("refs/heads/")
    with suppress(ToolError, OSError):
        return git.text("rev-parse", "--verify", "HEAD")[:SHORT_ID]
    return ""


def tree_of(screen: Screen, commit: str) -> Tree:
    """Without a commit, the work tree."""
    return CommitTree(screen, commit) if commit else WorkTree(screen)


def branch_files(screen: Screen, base: str, head: str) -> tuple[ChangedFile, ...]:
    """Those whose two versions can both be read. Without a head, up to the work tree."""
    paths = sorted(changed_files(screen.root, base, head, threading.Event()).paths)
    olds, news = (tree_of(screen, commit).read_each(paths) for commit in (base, head))
    files = []
    for path, old, new in zip(paths, olds, news, strict=True):
        if old != new and not isinstance(old, Withheld) and not isinstance(new, Withheld):
            change = change_between(path, old, new)
            files.append(ChangedFile(path, change.kind, change.added, change.removed))
    return tuple(files)


def change_between(path: str, old: str | None, new: str | None) -> FileChange:
    kind: ChangeKind = "create" if old is None else "delete" if new is None else "edit"
    return describe_change(path, kind, old or "", new or "")


def _reason_for(entry: Entry) -> str:
    return TOO_LARGE if entry.size > FILE_BYTES else _REASONS_BY_MODE.get(entry.mode, "")


def _caught(read: Callable[..., str | None], *arguments: object) -> Reading:
    try:
        return read(*arguments)
    except Withheld as reason:
        return Withheld(str(reason))  # its traceback would keep the file's bytes alive


def _name(entry: os.DirEntry[str]) -> str:
    return entry.name + "/" * entry.is_dir(follow_symlinks=False)
