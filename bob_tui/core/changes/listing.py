"""Which files of the workspace are watched, and the walk that finds them where git cannot.

A path is relative to the workspace, with no slash at its end. The workspace itself is "".
"""

import os
import re
import stat
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from bob_tui.core.workspace.gitignore import Gitignore, is_ignored
from bob_tui.core.workspace.paths import Workspace

SCRATCH_PREFIX = "bob-index-"

# Folders and ignored files cost time too, so a walk meets at most this many for each file allowed.
_ENTRIES_PER_FILE = 5
_CACHE = re.compile(
    rf"""(?:^|/) (?: \.git | __pycache__ | node_modules | \.venv | \.tox | \.nox | \.hypothesis
                   | \.(?:mypy|pytest|ruff|import_linter)_cache | \.cache | \.parcel-cache
                   | \.eslintcache | \.gradle | \.next | \.turbo | \.DS_Store
                   | {SCRATCH_PREFIX}\w{{8}} ) (?:/|$)""",
    re.VERBOSE,
)

Signature = tuple[int, ...]


@dataclass
class Listing:
    """One folder's files, down to the repositories in it."""

    modified: list[str] = field(default_factory=list)
    """Tracked files that differ from the frozen index, or are missing."""
    loose: list[str] = field(default_factory=list)
    """Files that git does not vouch for."""
    closed: set[str] = field(default_factory=set)
    """Files and folders that were passed over, so nothing is known of what is in them."""
    unreadable: set[str] = field(default_factory=set)
    nested: list[str] = field(default_factory=list)
    complete: bool = True


class Scope:
    """The workspace at one moment. It remembers which folders are real, so keep it briefly."""

    def __init__(self, workspace: Workspace) -> None:
        self.root = root = workspace.root
        self._rules = workspace.ignore_rules()
        folders = workspace.folders
        own = (folders.config, folders.data, folders.logs, folders.sessions(root))
        self._own = tuple(
            f"{folder.relative_to(root)}/"
            for folder in (*own, workspace.output_folder)
            if folder.is_relative_to(root)
        )
        self._real = {"": True}

    def hides(self, path: str, is_folder: bool = False) -> bool:
        return f"{path}/".startswith(self._own) or self._rules.hides(path, is_folder)

    def hides_untracked(self, path: str, is_folder: bool = False) -> bool:
        return bool(_CACHE.search(path)) or self.hides(path, is_folder)

    def lstat(self, path: str) -> os.stat_result | None:
        """None if nothing is there. What lies beyond a link is not there."""
        if not self.is_folder(path.rpartition("/")[0]):
            return None
        try:
            return os.lstat(f"{self.root}/{path}")
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_folder(self, path: str) -> bool:
        if path not in self._real:
            found = self.lstat(path)
            self._real[path] = found is not None and stat.S_ISDIR(found.st_mode)
        return self._real[path]

    def has_repository(self, folder: str) -> bool:
        return os.path.lexists(f"{self.root}/{folder}/.git")


def signature(found: os.stat_result) -> Signature:
    return (found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino, found.st_mode)


def lineage(path: str, top: str) -> Iterator[str]:
    """The path and the folders around it, out to `top`."""
    while len(path) > len(top):
        yield path
        path = path.rpartition("/")[0]
    yield top


def walk(
    scope: Scope, top: str, room: int, stop: threading.Event, skip: Callable[[str], bool]
) -> Listing:
    """List at most `room` files, shallow ones first."""
    listing, entries_left = Listing(), room * _ENTRIES_PER_FILE
    pending: deque[tuple[str, tuple[Gitignore, ...]]] = deque([(top, ())])
    while pending:
        folder, rules = pending.popleft()
        prefix = f"{folder}/" if folder else ""
        place = f"{scope.root}/{prefix}"
        try:
            if not scope.is_folder(folder):
                continue
            if os.path.lexists(f"{place}.gitignore"):
                rules = (Gitignore(place), *rules)
            with os.scandir(place) as entries:
                for entry in entries:
                    if len(listing.loose) >= room or not entries_left or stop.is_set():
                        listing.closed |= {folder, *(waiting for waiting, _ in pending)}
                        listing.complete = False
                        return listing
                    entries_left -= 1
                    path, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
                    name = entry.name + "/" * is_folder
                    is_hidden = scope.hides_untracked(path, is_folder)
                    if is_hidden or is_ignored(place + name, name, rules):
                        listing.closed.add(path)
                    elif not is_folder:
                        if entry.is_symlink() or entry.is_file():
                            listing.loose.append(path)
                    elif scope.has_repository(path):
                        listing.nested.append(path)
                    elif not skip(path):
                        pending.append((path, rules))
        except OSError:
            listing.unreadable.add(folder)
    return listing
