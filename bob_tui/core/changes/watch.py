"""Finds out which files a command changed, with their bytes before and after.

The workspace is divided into areas: one for each repository, and walked ones for the rest. The
division made before the command also holds after it. A file counts as new only if the survey
looked where it lies and did not find it, because undo deletes new files.
"""

import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from bob_tui.core.changes.comparison import MOST_FILES, TOO_MANY_CHANGES, Comparison, Full, Seen
from bob_tui.core.changes.copies import Copies, Copy
from bob_tui.core.changes.listing import Listing, Scope, lineage, signature, walk
from bob_tui.core.changes.repository import PassedOver, Repository
from bob_tui.core.errors import ToolError
from bob_tui.core.workspace.paths import Workspace

# Each costs a few runs of git for every command. Further ones are walked.
_MOST_REPOSITORIES = 50
_TOO_MANY_FILES = "The files that git does not hold pass the limit of 20,000. Some are not covered."


@dataclass
class Survey:
    scope: Scope | None = None
    """None unless the survey was finished."""
    began: int = 0
    areas: dict[str, Repository | None] = field(default_factory=dict)
    kept: dict[str, Copy | None] = field(default_factory=dict)
    closed: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    gaps: list[str] = field(default_factory=list)

    def skipped(self, area: str, path: str) -> bool:
        """Whether the area's listing before the command says nothing about this path."""
        return any(
            place in self.closed or (place != area and place in self.areas)
            for place in lineage(path, area)
        )


class CommandWatch:
    """Blocking, and for one command at a time. Trouble with files or git becomes a gap."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._copies: Copies | None = None
        self._repositories: dict[str, Repository] = {}
        self._latest: Survey | None = None

    def before(self, stop: threading.Event) -> Survey:
        survey = self._latest = Survey()
        try:
            self._survey(survey, stop)
        except OSError as error:
            survey.gaps = [_not_watched(error)]
        for folder in [folder for folder in self._repositories if folder not in survey.areas]:
            self._repositories.pop(folder).close()
        return survey

    def after(self, survey: Survey) -> Seen:
        if survey is not self._latest or self._copies is None or survey.scope is None:
            unfinished = survey.gaps if survey.scope is None else []
            return Seen([], unfinished or ["The files were not surveyed before the command."])
        try:
            scope = Scope(self._workspace)
        except OSError as error:
            return Seen([], [_not_watched(error)])
        comparison = Comparison(scope, survey.began)
        comparison.gaps += survey.gaps
        try:
            # New files come last, so that at a limit it is not the lost ones that are left out.
            comparison.add_copied(survey.kept, self._copies)
            new = _compare_areas(survey, survey.scope, scope, comparison)
            comparison.add_new(_without_respelled(new, survey, scope))
        except Full as limit:
            comparison.gaps.insert(0, str(limit))
        return comparison.seen()

    def close(self) -> None:
        for repository in self._repositories.values():
            repository.close()
        if self._copies:
            self._copies.close()
        self._copies, self._repositories, self._latest = None, {}, None

    def _survey(self, survey: Survey, stop: threading.Event) -> None:
        scope = Scope(self._workspace)
        copies = self._copies = self._copies or Copies()
        copies.begin()
        pending, complete = deque([""]), True
        while pending and not stop.is_set():
            if (folder := pending.popleft()) in survey.areas:
                continue
            listing = self._list(folder, survey, scope, stop)
            survey.closed |= listing.closed | listing.unreadable
            survey.unreadable |= listing.unreadable
            pending += listing.nested
            paths, room = listing.modified + listing.loose, MOST_FILES - len(survey.kept)
            survey.closed.update(paths[room:])
            complete &= listing.complete and len(paths) <= room
            for path in paths[:room]:
                if stop.is_set():
                    return
                survey.kept[path] = copies.keep(scope, path)
        if not stop.is_set():
            survey.gaps = [] if complete else [_TOO_MANY_FILES]
            survey.began, survey.scope = copies.clock(), scope

    def _list(self, folder: str, survey: Survey, scope: Scope, stop: threading.Event) -> Listing:
        with suppress(ToolError, OSError):
            if len(survey.areas) < _MOST_REPOSITORIES and _is_in_git(scope, folder):
                repository = self._repositories.setdefault(folder, Repository(scope.root, folder))
                listing = repository.survey(repository.freeze(stop), scope)
                survey.areas[folder] = repository
                return listing
        survey.areas[folder] = None
        # One more than there is room for, to tell a full folder from one past the limit.
        return walk(scope, folder, MOST_FILES - len(survey.kept) + 1, stop, lambda _: False)


def _compare_areas(survey: Survey, was: Scope, scope: Scope, comparison: Comparison) -> list[str]:
    """Add the tracked files that changed, and return the new files."""
    new: list[str] = []
    unreadable: set[str] = set()
    pending, never = deque(survey.areas), threading.Event()

    def unknown(area: str, paths: list[str]) -> list[str]:
        unkept = (path for path in paths if path not in survey.kept)
        return [path for path in unkept if not survey.skipped(area, path) and not was.hides(path)]

    def avoid(area: str, path: str) -> bool:
        return path not in survey.unreadable and survey.skipped(area, path)

    while pending and len(new) <= MOST_FILES:
        folder = pending.popleft()
        listing = None
        try:
            if repository := survey.areas.get(folder):
                if not scope.is_folder(folder):
                    raise ToolError
                git = repository.git(never)
                with suppress(PassedOver):
                    listing = repository.survey(git, scope)
                    comparison.add_clean(repository, git, unknown(folder, listing.modified))
        except (ToolError, OSError):
            comparison.gaps.append(
                f"Git could not read {folder or 'the workspace'} after the command, "
                "so its tracked and new files are not covered."
            )
            continue
        listing = listing or walk(scope, folder, 2 * MOST_FILES + 1, never, partial(avoid, folder))
        if not listing.complete and not survey.gaps:
            comparison.gaps.append(TOO_MANY_CHANGES)
        new += unknown(folder, listing.loose)
        unreadable |= listing.unreadable
        pending += (path for path in set(listing.nested) if not survey.skipped(folder, path))
    for path in sorted(unreadable ^ survey.unreadable):
        comparison.gaps.append(f"{path or 'The workspace'} could not be read.")
    if pending:
        comparison.gaps.append(TOO_MANY_CHANGES)
    return new


def _without_respelled(new: list[str], survey: Survey, scope: Scope) -> list[str]:
    """Where letter case is ignored, `mv a A` makes no new file, and deleting A would lose a."""
    spellings = {path.casefold(): path for path in survey.kept} if new else {}

    def is_respelled(path: str) -> bool:
        with suppress(OSError):
            if old := spellings.get(path.casefold()):
                first, second = scope.lstat(old), scope.lstat(path)
                return bool(first and second and signature(first) == signature(second))
        return False

    return [path for path in new if not is_respelled(path)]


def _is_in_git(scope: Scope, folder: str) -> bool:
    if folder:
        return scope.is_folder(folder) and scope.has_repository(folder)
    return any((place / ".git").exists() for place in (scope.root, *scope.root.parents))


def _not_watched(error: OSError) -> str:
    return f"The command's changes could not be watched ({error.strerror})."
