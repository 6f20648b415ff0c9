"""The files of one review, read a few at a time, and why the others are left out."""

import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat

from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.lines import split_lines
from bob_tui.core.reviews import ReviewRequest, Skipped
from bob_tui.core.sources.changed import Changed, changed_files
from bob_tui.core.sources.documents import Change, Document
from bob_tui.core.sources.hunks import changes_in
from bob_tui.core.sources.objects import batches
from bob_tui.core.sources.screen import Screen, Withheld, is_generated, steps_to
from bob_tui.core.sources.trees import Reading, Tree, branch_key, tree_of

DELETED = "deleted"

_NOT_SOURCE = frozenset(
    (
        *("node_modules", "bower_components", ".venv", "venv", "site-packages", "__pycache__"),
        *(".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".terraform"),
    )
)


@frozen
class _Edit:
    path: str
    old: str
    new: str


@frozen
class Selection:
    """All of it blocks."""

    screen: Screen
    stop: threading.Event
    request: ReviewRequest
    """With its mode settled and its paths from the workspace."""
    subject: str
    branch: str
    base: str = ""
    head: str = ""
    """Empty for the work tree."""
    messages: str = ""

    @cached_property
    def tree(self) -> Tree:
        return tree_of(self.screen, self.head)

    @property
    def renames(self) -> dict[str, str]:
        """The old name for each new one, as far as git mode shows them."""
        return self._changed.origins if self.request.mode == "git" else {}

    @cached_property
    def _changed(self) -> Changed:
        return changed_files(self.screen.root, self.base, self.head, self.stop)

    def is_within(self, path: str) -> bool:
        named = self.request.paths
        return not named or any(_holds(each, path) for each in named)

    def require_same_branch(self) -> None:
        """The files of another branch would settle this one's findings."""
        if self.branch and not self.head and branch_key(self.screen.root) != self.branch:
            raise BobError(f"{self.branch} is no longer checked out, so the review has stopped.")

    def documents(self) -> Iterator[Document | Skipped]:
        """A folder that is left out may come more than once."""
        return self._changed_files() if self.request.mode == "git" else self._all_files()

    def _changed_files(self) -> Iterator[Document | Skipped]:
        changed = self._changed
        for batch in batches(sorted(filter(self.is_within, changed.paths))):
            wanted, skipped = self._sorted_out(batch)
            yield from skipped
            yield from self._changes(wanted, changed)

    def _all_files(self) -> Iterator[Document | Skipped]:
        unmet = set(self.request.paths)
        for batch in batches(filter(self.is_within, self.tree.paths(self._enters))):
            unmet = {named for named in unmet if not any(_holds(named, path) for path in batch)}
            wanted, skipped = self._sorted_out(batch)
            yield from skipped
            for path, text in zip(wanted, self.tree.read_each(wanted), strict=True):
                if isinstance(text, Withheld):
                    yield Skipped(path, str(text))
                elif text is not None:
                    yield Document(path, text)
                elif path.endswith("/"):
                    yield Skipped(path, "unreadable")
        for path in sorted(unmet):
            yield self._left_out(path) or Skipped(path, "ignored by git, empty or behind a link")

    def _enters(self, folder: str) -> bool:
        leads_in = any(named.startswith(folder) for named in self.request.paths)
        return (leads_in or self.is_within(folder)) and not self._left_out(folder)

    def _sorted_out(self, paths: list[str]) -> tuple[list[str], Iterable[Skipped]]:
        verdicts = {path: self._left_out(path) for path in paths}
        wanted = [path for path in paths if not verdicts[path]]
        return wanted, dict.fromkeys(filter(None, verdicts.values()))

    def _left_out(self, path: str) -> Skipped | None:
        """What the user has named is source, whatever it looks like."""
        if withheld := self.screen.first_withheld(path):
            return withheld
        for folder in (step for step in steps_to(path) if step.endswith("/")):
            is_named = any(f"{each}/".startswith(folder) for each in self.request.paths)
            if folder[:-1].rpartition("/")[2] in _NOT_SOURCE and not is_named:
                return Skipped(folder, "dependencies or a cache")
        is_named = path in self.request.paths
        return Skipped(path, "generated") if is_generated(path) and not is_named else None

    def _changes(self, paths: list[str], changed: Changed) -> Iterator[Document | Skipped]:
        origins = [changed.origins.get(path, path) for path in paths]
        olds = tree_of(self.screen, self.base).read_each(origins) if self.base else repeat(None)
        readings = zip(paths, olds, self.tree.read_each(paths), strict=False)
        steps = (_compared(path, old, new, changed) for path, old, new in readings)
        for batch in batches(steps, _size_of):
            found = changes_in([(each.old, each.new) for each in batch if isinstance(each, _Edit)])
            for each in batch:
                yield (
                    Document(each.path, each.new, next(found)) if isinstance(each, _Edit) else each
                )


def _holds(named: str, path: str) -> bool:
    return f"{path}/".startswith(f"{named}/")


def _compared(
    path: str, old: Reading, new: Reading, changed: Changed
) -> _Edit | Document | Skipped:
    origin = changed.origins.get(path)
    if path in changed.gone or new is None:
        return Skipped(path, DELETED)
    if isinstance(new, Withheld):
        return Skipped(path, str(new))
    if origin and isinstance(old, Withheld):
        return Skipped(path, f"renamed from {origin}: {old}")
    if not isinstance(old, str):
        return Document(path, new, (Change(1, len(split_lines(new))),))
    if old != new:
        return _Edit(path, old, new)
    if path in changed.changed_twice:
        return Skipped(path, "its staged change is undone in the work tree")
    return Skipped(path, f"only renamed, from {origin}" if origin else "its text is unchanged")


def _size_of(step: _Edit | Document | Skipped) -> int:
    if isinstance(step, _Edit):
        return len(step.old) + len(step.new)
    return len(step.text) if isinstance(step, Document) else 0
