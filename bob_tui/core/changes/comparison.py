"""Turns the files that a command may have changed into changes, or else into gaps."""

import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bob_tui.core.changes.content import Content, Unreadable, read_content
from bob_tui.core.changes.copies import MOST_BYTES, SECRET, Copies, Copy
from bob_tui.core.changes.listing import Scope, signature
from bob_tui.core.changes.originals import CONVERTED, CONVERTING_ATTRIBUTES, read_originals
from bob_tui.core.changes.repository import Repository
from bob_tui.core.frozen import frozen
from bob_tui.core.wording import count
from bob_tui.core.workspace.git import Git
from bob_tui.core.workspace.paths import is_secret

MOST_FILES = 20_000
TOO_MANY_CHANGES = "The command changed more than the limit of 20,000 files. Some are not covered."
TOO_LARGE_CHANGES = "The command changed more than the limit of 200 MB. Some files are not covered."

_MOST_GAPS = 10


@frozen
class Changed:
    path: str
    """Relative to the workspace."""
    before: Content | None
    after: Content | None
    moved_in: bool = False
    """New here but older than the command, so this may be the only copy of it."""


@frozen
class Seen:
    changes: Sequence[Changed]
    gaps: Sequence[str]
    """Sentences for the user on what could not be covered."""


class Full(Exception):
    """The message is the gap."""


class Comparison:
    """Adding raises Full at a limit."""

    def __init__(self, scope: Scope, began: int) -> None:
        self.gaps: list[str] = []
        self._scope = scope
        self._began = began
        self._changes: list[Changed] = []
        self._missed: dict[str, str] = {}
        self._bytes = 0
        self._converted_folders: tuple[str, ...] = ()

    def add_copied(self, kept: Mapping[str, Copy | None], copies: Copies) -> None:
        for path, copy in kept.items():
            try:
                found = self._scope.lstat(path)
                if found and copy and copy.settled and signature(found) == copy.signature:
                    continue
                after = self._read(path, found)
                if not (copy and after and copy.matches(after)):
                    before = copies.read(copy) if copy else None
                    self._note_attributes(path, before)
                    self._add(path, before, after, found)
            except (Unreadable, OSError) as error:
                still_out_of_reach = isinstance(error, OSError) and copy and not copy.signature
                if not still_out_of_reach:
                    self._miss(path, error)

    def add_clean(self, repository: Repository, git: Git, paths: Sequence[str]) -> None:
        """Files that matched the index before the command, and no longer do."""
        names = []
        for path in paths[: MOST_FILES + 1]:
            if is_secret(path):
                self._miss(path, Unreadable(SECRET))
            elif path.startswith(self._converted_folders):
                self._miss(path, Unreadable(CONVERTED))
            else:
                names.append(path.removeprefix(repository.prefix))
        for name, before in read_originals(git, names) if names else ():
            path = repository.prefix + name
            try:
                if isinstance(before, Unreadable):
                    raise before
                found = self._scope.lstat(path)
                after = self._read(path, found)
                mode = before.mode & repository.allowed_mode
                if after and not after.is_link and not before.is_link:
                    mode = _flip(after.mode) if path in repository.mode_changed else after.mode
                self._add(path, replace(before, mode=mode), after, found)
            except (Unreadable, OSError) as error:
                self._miss(path, error)
        if len(paths) > MOST_FILES:
            raise Full(TOO_MANY_CHANGES)

    def add_new(self, paths: Sequence[str]) -> None:
        for path in paths:
            try:
                found = self._scope.lstat(path)
                self._add(path, None, self._read(path, found), found)
            except (Unreadable, OSError) as error:
                self._miss(path, error)

    def seen(self) -> Seen:
        removed = {
            change.before.data for change in self._changes if change.before and not change.after
        }
        changes = [
            replace(change, moved_in=False)
            if change.moved_in and change.after and change.after.data in removed
            else change
            for change in sorted(self._changes, key=lambda change: change.path)
        ]
        gaps = [*dict.fromkeys(self.gaps), *map(" ".join, sorted(self._missed.items()))]
        if len(gaps) > _MOST_GAPS:
            rest = count(len(gaps) - _MOST_GAPS + 1, "more file")
            gaps[_MOST_GAPS - 1 :] = [f"{rest} could not be covered."]
        return Seen(changes, [os.fsencode(gap).decode(errors="replace") for gap in gaps])

    def _read(self, path: str, found: os.stat_result | None) -> Content | None:
        if found is None or stat.S_ISDIR(found.st_mode):
            return None
        return read_content(self._scope.root / path)

    def _add(
        self, path: str, before: Content | None, after: Content | None, found: os.stat_result | None
    ) -> None:
        if before == after:
            return
        if is_secret(path):
            raise Unreadable(SECRET)
        if len(self._changes) >= MOST_FILES:
            raise Full(TOO_MANY_CHANGES)
        self._bytes += max(len(side.data) for side in (before, after) if side)
        if self._bytes > MOST_BYTES:
            raise Full(TOO_LARGE_CHANGES)
        is_other = after is not None and (before is None or before.data != after.data)
        is_old = is_other and found is not None and found.st_mtime_ns < self._began
        self._changes.append(Changed(path, before, after, is_old))

    def _miss(self, path: str, error: Unreadable | OSError) -> None:
        reason = f"cannot be read ({error.strerror})" if isinstance(error, OSError) else error
        self._missed[path] = f"{reason}."

    def _note_attributes(self, path: str, before: Content | None) -> None:
        """Git cannot be asked about attributes that were neither staged nor left in place."""
        folder, slash, name = path.rpartition("/")
        words = map(str.encode, CONVERTING_ATTRIBUTES)
        if name == ".gitattributes" and before and any(word in before.data for word in words):
            self._converted_folders += (folder + slash,)


def _flip(mode: int) -> int:
    """The mode before `chmod +x` or `chmod -x`."""
    return mode & ~0o111 if mode & stat.S_IXUSR else mode | stat.S_IXUSR | (mode & 0o044) >> 2
