"""Asks git which files differ from a commit. It gives names only, from the workspace."""

import os
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

from bob_tui.core.sources.objects import batches, entries_at
from bob_tui.core.workspace.git import Git

_NAMES = ("-z", "--name-status", "--relative", "--find-renames", "--ignore-submodules=none")
# To look into a submodule, git would run there, under a config that nothing has disarmed.
_STATUS = (
    *("status", "--porcelain", "-z", "--untracked-files=all"),
    *("--no-renames", "--ignore-submodules=all", "--", "."),
)


@dataclass
class Changed:
    paths: set[str] = field(default_factory=set)
    """With both names of a file that was renamed."""
    gone: set[str] = field(default_factory=set)
    """Those that git sees no more: deleted, renamed, or now ignored."""
    origins: dict[str, str] = field(default_factory=dict)
    """The old name for each new one."""
    changed_twice: set[str] = field(default_factory=set)
    """Staged, and then changed again."""


def changed_files(root: Path, base: str, head: str, stop: threading.Event) -> Changed:
    """Without a head, up to the work tree. Without a base, from nothing."""
    git = Git(root, stop)
    if head and not base:
        return Changed(set(git.names("ls-tree", "-r", "-z", "--name-only", head)))
    if head:
        return _parse(git.names("diff-tree", "-r", *_NAMES, base, head, "--"))
    git.disarm_filters()
    with tempfile.TemporaryDirectory() as scratch:
        git.divert_objects(Path(scratch))
        changed = _parse(git.names("diff-index", "--cached", *_NAMES, base, "--") if base else [])
        untracked = _add_status(git, changed)
    changed.origins = {new: old for new, old in changed.origins.items() if new not in changed.gone}
    if base:
        changed.origins |= _moved_by_hand(Git(root, stop), root, base, changed, untracked)
    return changed


def _parse(fields: list[str]) -> Changed:
    changed, rest = Changed(), iter(fields)
    for status, path in zip(rest, rest, strict=True):
        changed.paths.add(path)
        if status[0] in "DR":
            changed.gone.add(path)
        if status[0] == "R":
            changed.paths.add(new := next(rest))
            changed.origins[new] = path
    return changed


def _add_status(git: Git, changed: Changed) -> list[str]:
    """Return the untracked files."""
    above = git.text("rev-parse", "--show-prefix").removesuffix("\n")
    untracked = []
    for row in git.names(*_STATUS):
        staged, unstaged, path = row[0], row[1], row[3:].removeprefix(above).removesuffix("/")
        changed.paths.add(path)
        if staged == "?":
            untracked.append(path)
        elif row[:2] in ("D ", "DD") or (unstaged == "D" and staged != "U"):
            changed.gone.add(path)
        if staged in "AM" and unstaged in "MD":
            changed.changed_twice.add(path)
    changed.gone.difference_update(untracked)
    return untracked


def _moved_by_hand(
    git: Git, root: Path, base: str, changed: Changed, untracked: list[str]
) -> dict[str, str]:
    """Git finds renames only among the files that it tracks."""
    names: dict[str, str] = {}
    sizes: set[int] = set()
    for paths in batches(sorted(changed.gone - set(changed.origins.values())) if untracked else ()):
        for path, entry in entries_at(git, base, paths).items():
            if entry.is_file and entry.size:
                names[entry.id] = path
                sizes.add(entry.size)
    origins: dict[str, str] = {}
    for paths in batches(path for path in untracked if sizes and _size(root / path) in sizes):
        ids = git.text("hash-object", "--no-filters", "--", *paths).split()
        origins |= {path: names[id] for path, id in zip(paths, ids, strict=True) if id in names}
    return origins


def _size(path: Path) -> int:
    return path.stat().st_size if os.access(path, os.R_OK) and path.is_file() else 0
