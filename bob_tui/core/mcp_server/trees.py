"""Looks through a folder before a command that would read every file in it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from bob_tui.core.frozen import frozen
from bob_tui.core.mcp_server.bounds import ALL_COMMANDS, Bounds, Refused

MAX_ENTRIES = 50_000
_ENOUGH = 20


@frozen
class Sieve:
    """What a command passes over. The filters are grep's, such as ("exclude", "*.pem")."""

    filters: Sequence[tuple[str, str]] = ()
    follows_links: bool = False

    def passes_over(self, name: str, *, is_folder: bool) -> bool:
        kinds = ("exclude-dir",) if is_folder else ("include", "exclude")
        filters = [(kind, glob) for kind, glob in self.filters if kind in kinds]
        # Programs differ over brackets, escapes and slashes.
        if not filters or not all(re.fullmatch(r"[\w .*+@-]+", glob) for _, glob in filters):
            return False
        matching = [kind for kind, glob in filters if fnmatchcase(name, glob)]
        return matching[-1] != "include" if matching else filters[0][0] == "include"


class Survey:
    """One for each command, which has one limit for all the folders that it names."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._rules = bounds.workspace.ignore_rules()
        self._left = MAX_ENTRIES

    def withheld_in(self, folder: Path, sieve: Sieve) -> list[str]:
        """The first few. A folder's name ends with a slash."""
        workspace = self._bounds.workspace
        if self._bounds.all_paths and not (workspace.root / ".bobignore").exists():
            return []
        if workspace.root.is_relative_to(folder):
            folder = workspace.root
        if not folder.is_relative_to(workspace.root):
            return []
        return sorted(
            name for _, name in zip(range(_ENOUGH), self._walk(folder, sieve), strict=False)
        )

    def _walk(self, top: Path, sieve: Sieve) -> Iterator[str]:
        pending, seen = [top], {top}
        while pending:
            for entry in self._entries(pending.pop()):
                if entry.is_symlink() and not sieve.follows_links:
                    continue
                is_folder = os.path.isdir(entry)  # noqa: PTH112  never raises
                if sieve.passes_over(entry.name, is_folder=is_folder):
                    continue
                path = Path(os.path.realpath(entry) if entry.is_symlink() else entry)
                if self._bounds.withholds(path, self._rules, is_folder=is_folder):
                    yield self._bounds.workspace.show(Path(entry)) + "/" * is_folder
                elif is_folder and path not in seen:
                    seen.add(path)
                    pending.append(path)

    def _entries(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                self._left -= 1
                if self._left < 0:
                    raise Refused(
                        f"This would read over {MAX_ENTRIES:,} files, too many to check for "
                        f"secrets. Name a smaller folder. {ALL_COMMANDS}"
                    )
                yield entry
