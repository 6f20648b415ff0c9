"""Records each change, and keeps for each file what it would be without those not accepted.

What the user does to a file is carried into that base, so it is never listed or reverted as BOB's.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from bob_tui.core.changes.content import Content, Unreadable, read_content
from bob_tui.core.changes.journal import Journal
from bob_tui.core.changes.versions import (
    compare,
    has_hunks,
    merge_contents,
    read_in_place,
    write_content,
)
from bob_tui.core.changes.watch import Seen
from bob_tui.core.errors import BobError
from bob_tui.core.hunks import without_hunks
from bob_tui.core.overviews import ChangedFile, FileDiff
from bob_tui.core.storage.records import Gap, Reversal, Step, TrackedFile
from bob_tui.core.workspace.files import to_bytes
from bob_tui.core.workspace.paths import Workspace

UNLISTED_FOLDER = ".bob/"
_MIXED = "It includes later edits that are not BOB's."


class Tracker:
    def __init__(self, workspace: Workspace, journal: Journal, prompt: Callable[[], int]) -> None:
        self.workspace = workspace
        self.journal = journal
        self.on_change: Callable[[], None] = lambda: None
        self.files = self._summaries()
        self._prompt = prompt
        self._lock = threading.RLock()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Whatever uses the journal does so in here."""
        with self._lock:
            try:
                yield
            finally:
                self.journal.commit()
                if (files := self._summaries()) != self.files:
                    self.files = files
                    self.on_change()

    @contextmanager
    def editing(self, path: Path, before: Content | None, data: bytes | None) -> Iterator[None]:
        """Goes round a tool's write. The original is stored first."""
        with self.working():
            self.journal.keep(before)
            self.journal.commit()
            new_folders = len(list(takewhile(lambda folder: not folder.exists(), path.parents)))
            yield
            after = None if data is None else Content(data, path.stat().st_mode & 0o7777)
            self._record(self.workspace.show(path), before, after, new_folders=new_folders)

    def record_command(self, seen: Seen, more_gaps: Iterable[str]) -> None:
        with self.working():
            for c in seen.changes:
                self._record(c.path, c.before, c.after, by_command=True, moved_in=c.moved_in)
            for text in (*seen.gaps, *more_gaps):
                if (key := f"{self._prompt()} {text}") not in self.journal.gaps:
                    self.journal.put(Gap(key, self._prompt(), text))

    def refresh(self) -> tuple[ChangedFile, ...]:
        with self.working():
            for path in list(self.journal.tracked):
                with suppress(Unreadable):  # told when the file is looked at
                    self.follow(path, read_content(self.workspace.root / path))
        return self.files

    def diff(self, path: str) -> FileDiff:
        with self._about(path):
            tracked, base, head = self._current(path)
            return FileDiff(compare(path, base, head), _stamp(tracked), has_hunks(base, head))

    def accept_all(self) -> None:
        with self.working():
            for path in list(self.journal.tracked):
                self.journal.untrack(path)

    def accept(self, path: str, hunk: int | None, stamp: str) -> None:
        with self._about(path):
            if hunk is None:
                self.journal.untrack(path)
                return
            tracked, base, head = self._current(path, stamp)
            change = compare(path, base, head)
            if base and has_hunks(base, head):
                others = set(range(len(change.hunks))) - {hunk}
                head_so_far = replace(base, data=to_bytes(without_hunks(change, others)))
                self._track(tracked.summary, head_so_far, head, len(self.journal.steps))

    def revert(self, path: str, hunk: int | None, stamp: str) -> None:
        with self._about(path):
            tracked, base, head = self._current(path, stamp)
            wanted = base
            if hunk is not None and head and has_hunks(base, head):
                text = without_hunks(compare(path, base, head), {hunk})
                wanted = replace(head, data=to_bytes(text))
            journal, by_command = self.journal, tracked.summary.by_command
            versions = tracked.head, journal.keep(wanted)
            write = Step(tracked.first_step, self._prompt(), path, *versions, by_command)
            write_content(self.workspace.root / path, head, wanted)
            key = max(journal.reversals, default=0) + 1
            journal.put(Reversal(key, f"the change to {path}", (write,)))
            self._track(tracked.summary, base, wanted, tracked.first_step)

    def add(self, step: Step, before: Content | None, after: Content | None) -> None:
        """Count a write among BOB's changes."""
        base, summary, first = before, ChangedFile(step.path, "edit", 0, 0), step.key
        with suppress(Unreadable):
            self.follow(step.path, before)
            if tracked := self.journal.tracked.get(step.path):
                base, summary = self.journal.load(tracked.base), tracked.summary
                first = tracked.first_step
        summary = replace(summary, by_command=step.by_command or summary.by_command)
        self._track(summary, base, after, first)

    def follow(self, path: str, now: Content | None, *, undone_from: int | None = None) -> None:
        """Take in a write that is not one of BOB's changes: the user's, or an undo's."""
        tracked = self.journal.tracked.get(path)
        if not tracked or tracked.head == self.journal.keep(now):
            return
        base, summary = self.journal.load(tracked.base), tracked.summary
        if undone_from is None or undone_from < tracked.first_step:
            base, is_clean = merge_contents(self.journal.load(tracked.head), now, base)
            if undone_from is None and not is_clean:
                summary = replace(summary, conflict=_MIXED)
        self._track(summary, base, now, tracked.first_step)

    def _record(
        self,
        path: str,
        before: Content | None,
        after: Content | None,
        *,
        by_command: bool = False,
        moved_in: bool = False,
        new_folders: int = 0,
    ) -> None:
        journal = self.journal
        key, versions = len(journal.steps), (journal.keep(before), journal.keep(after))
        journal.put(Step(key, self._prompt(), path, *versions, by_command, moved_in, new_folders))
        self.add(journal.steps[key], before, after)

    def _track(
        self, summary: ChangedFile, base: Content | None, head: Content | None, first_step: int
    ) -> None:
        path, journal = summary.path, self.journal
        if base == head or path.startswith(UNLISTED_FOLDER):
            journal.untrack(path)
            return
        change = compare(path, base, head)
        summary = replace(summary, kind=change.kind, added=change.added, removed=change.removed)
        journal.put(TrackedFile(path, journal.keep(base), journal.keep(head), summary, first_step))

    def _current(
        self, path: str, stamp: str = ""
    ) -> tuple[TrackedFile, Content | None, Content | None]:
        head = read_in_place(self.workspace.root / path)
        self.follow(path, head)
        tracked = self.journal.tracked.get(path)
        if tracked is None:
            raise BobError(f"{path} has no changes left.")
        if stamp and stamp != _stamp(tracked):
            raise BobError(f"{path} changed meanwhile, so nothing was done. Look at it again.")
        return tracked, self.journal.load(tracked.base), head

    @contextmanager
    def _about(self, path: str) -> Iterator[None]:
        with self.working():
            try:
                yield
            except Unreadable as problem:
                raise BobError(f"{path} {problem}, so it can only be accepted.") from None
            except OSError as error:
                raise BobError(f"Cannot write {path} ({error.strerror}).") from None

    def _summaries(self) -> tuple[ChangedFile, ...]:
        return tuple(tracked.summary for _, tracked in sorted(self.journal.tracked.items()))


def _stamp(tracked: TrackedFile) -> str:
    return f"{tracked.base} {tracked.head}"
