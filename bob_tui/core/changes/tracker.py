"""Records each change, and keeps for each file what it would be without those not accepted.

What the user does to a file is carried into that base, so it is never listed or reverted as BOB's.
"""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from bob_tui.core.atomic import missing_folders
from bob_tui.core.changes.comparison import Changed, Seen
from bob_tui.core.changes.content import Content, Unreadable, read_content
from bob_tui.core.changes.journal import Journal, version_of
from bob_tui.core.changes.versions import (
    compare,
    has_hunks,
    merge_contents,
    read_in_place,
    write_content,
)
from bob_tui.core.disk_faults import not_written, require_workspace
from bob_tui.core.errors import BobError
from bob_tui.core.hunks import without_hunks
from bob_tui.core.overviews import ONLY_COPY, ChangedFile, FileDiff
from bob_tui.core.storage.records import Gap, Intent, Step, TrackedFile, Version
from bob_tui.core.workspace.files import to_bytes
from bob_tui.core.workspace.paths import Workspace

_BOOKKEEPING = re.compile(r"(?i:TASKS\.md)|memory/\d{4}-\d\d-\d\d\.md")
_MIXED = "It includes later edits that are not BOB's."


class Tracker:
    def __init__(self, workspace: Workspace, journal: Journal, prompt: Callable[[], int]) -> None:
        self.workspace = workspace
        self.journal = journal
        self.on_change: Callable[[], None] = lambda: None
        self.memory_folder: Callable[[], str] = lambda: ".bob"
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
        require_workspace(self.workspace.root)
        with self.working():
            journal, shown = self.journal, self.workspace.show(path)
            new_folders = missing_folders(path)
            versions = journal.keep(before), version_of(None if data is None else Content(data))
            step = Step(len(journal.steps), 0, shown, *versions, new_folders=new_folders)
            journal.put(Intent(step))
            journal.commit()
            try:
                yield
            except OSError as error:
                raise not_written(shown, error, "delete" if data is None else "write") from None
            after = None if data is None else Content(data, path.stat().st_mode & 0o7777)
            self.record(shown, before, after, new_folders=new_folders)

    def recover(self) -> None:
        """Record a write that BOB made just before it died."""
        step = self.journal.intended
        if step and step.key == len(self.journal.steps):
            with self.working(), suppress(Unreadable):
                now = read_content(self.workspace.root / step.path)
                if version_of(now and Content(now.data)) == step.after:
                    before = self.journal.load(step.before)
                    self.record(step.path, before, now, new_folders=step.new_folders)

    def begin_command(self, command: str) -> Gap:
        """The gap stays if BOB dies before it can record the command."""
        with self.working():
            return self._add_gap(f"BOB stopped during the command {command}")

    def record_command(self, begun: Gap, seen: Seen, more_gaps: Iterable[str]) -> None:
        with self.working():
            for c in filterfalse(self._is_bookkeeping, seen.changes):
                self.record(c.path, c.before, c.after, by_command=True, moved_in=c.moved_in)
            self.journal.forget(begun)
            for text in (*seen.gaps, *more_gaps):
                self._add_gap(text)

    def backdate(self, path: str, amend: Callable[[bytes], bytes]) -> None:
        """Put what BOB has added for itself into each stored version, so no undo meets it."""
        journal = self.journal

        def amended(version: Version | None) -> Version | None:
            content = journal.load(version) or Content(b"", mode)
            is_file = not content.is_link
            return journal.keep(replace(content, data=amend(content.data)) if is_file else content)

        def moved(step: Step) -> Step:
            if step.path != path:
                return step
            return replace(step, before=amended(step.before), after=amended(step.after))

        with self.working(), suppress(Unreadable):
            mode = (self.workspace.root / path).stat().st_mode & 0o7777
            for step in [step for step in journal.steps.values() if step.path == path]:
                journal.put(moved(step))
            for undone in list(journal.reversals.values()):
                if (writes := tuple(map(moved, undone.writes))) != undone.writes:
                    journal.put(replace(undone, writes=writes))
            if tracked := journal.tracked.get(path):
                base, head = (journal.load(amended(v)) for v in (tracked.base, tracked.head))
                self._track(tracked, base, head)

    def refresh(self) -> tuple[ChangedFile, ...]:
        if not self.workspace.root.is_dir():  # it may come back with its files as they were
            return self.files
        with self.working():
            for path in list(self.journal.tracked):
                with suppress(Unreadable):  # told when the file is looked at
                    self.follow(path, read_content(self.workspace.root / path))
        return self.files

    def diff(self, path: str) -> FileDiff:
        with self._about(path):
            tracked, base, head = self._current(path)
            risk = tracked.summary.conflict or ONLY_COPY * tracked.summary.moved_in
            return FileDiff(compare(path, base, head), _stamp(tracked), has_hunks(base, head), risk)

    def accept_all(self) -> None:
        with self.working():
            for path in list(self.journal.tracked):
                self.journal.untrack(path)

    def accept(self, path: str, hunk: int | None, stamp: str) -> None:
        with self._about(path):
            if hunk is None:
                if stamp:
                    self._current(path, stamp)
                self.journal.untrack(path)
                return
            tracked, base, head = self._current(path, stamp)
            change = compare(path, base, head)
            if base and has_hunks(base, head):
                others = set(range(len(change.hunks))) - {hunk}
                head_so_far = replace(base, data=to_bytes(without_hunks(change, others)))
                first = len(self.journal.steps)
                accepted = replace(tracked, first_step=first, is_partly_accepted=True)
                self._track(accepted, head_so_far, head)

    def revert(self, path: str, hunk: int | None, stamp: str) -> None:
        with self._about(path):
            tracked, base, head = self._current(path, stamp)
            wanted = base
            if hunk is not None and head and has_hunks(base, head):
                text = without_hunks(compare(path, base, head), {hunk})
                wanted = replace(head, data=to_bytes(text))
            versions = tracked.head, self.journal.keep(wanted)
            write = Step(tracked.first_step, 0, path, *versions, tracked.summary.by_command)
            write = replace(write, is_mixed=bool(tracked.summary.conflict))
            self.journal.commit()
            write_content(self.workspace.root / path, head, wanted)
            self.journal.add_reversal(f"the change to {path}", [write])
            self._track(tracked, base, wanted)

    # The rest is for use inside `working`.

    def add(self, step: Step, before: Content | None, after: Content | None) -> None:
        """Count a write among BOB's changes."""
        path, base = step.path, before
        tracked = TrackedFile(path, None, None, ChangedFile(path, "edit", 0, 0), step.key)
        with suppress(Unreadable):
            self.follow(path, before)
            if known := self.journal.tracked.get(path):
                base, tracked = self.journal.load(known.base), known
        summary = replace(
            tracked.summary,
            by_command=step.by_command or tracked.summary.by_command,
            conflict=_MIXED if step.is_mixed else tracked.summary.conflict,
            moved_in=step.moved_in or tracked.summary.moved_in,
        )
        self._track(replace(tracked, summary=summary), base, after)

    def follow(self, path: str, now: Content | None) -> None:
        """Take in what someone else has written."""
        tracked = self.journal.tracked.get(path)
        if tracked and tracked.head != version_of(now):
            base, is_clean = self._carried_over(tracked, now)
            if not is_clean:
                tracked = replace(tracked, summary=replace(tracked.summary, conflict=_MIXED))
            self._track(tracked, base, now)

    def follow_undo(self, path: str, now: Content | None, first_step: int) -> None:
        if not (tracked := self.journal.tracked.get(path)):
            return
        base = self.journal.load(tracked.base)
        if first_step < tracked.first_step:  # it took back something accepted too
            base, is_clean = self._carried_over(tracked, now)
            base = base if is_clean and tracked.is_partly_accepted else now
        self._track(tracked, base, now)

    def record(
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

    def _is_bookkeeping(self, change: Changed) -> bool:
        """Any BOB writes its log and its tasks while commands run, but none deletes them."""
        folder, _, name = change.path.partition("/")
        return bool(
            folder == self.memory_folder() and change.after and _BOOKKEEPING.fullmatch(name)
        )

    def _add_gap(self, text: str) -> Gap:
        self.journal.put(gap := Gap(f"{self._prompt()} {text}", self._prompt(), text))
        return gap

    def _carried_over(
        self, tracked: TrackedFile, now: Content | None
    ) -> tuple[Content | None, bool]:
        return merge_contents(self.journal.load(tracked.head), now, self.journal.load(tracked.base))

    def _track(self, tracked: TrackedFile, base: Content | None, head: Content | None) -> None:
        path, keep = tracked.key, self.journal.keep
        if base == head or path.startswith((".bob/", f"{self.memory_folder()}/")):
            self.journal.untrack(path)
            return
        change = compare(path, base, head)
        summary = replace(
            tracked.summary, kind=change.kind, added=change.added, removed=change.removed
        )
        self.journal.put(replace(tracked, base=keep(base), head=keep(head), summary=summary))

    def _current(
        self, path: str, stamp: str = ""
    ) -> tuple[TrackedFile, Content | None, Content | None]:
        require_workspace(self.workspace.root)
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
                raise not_written(path, error) from None

    def _summaries(self) -> tuple[ChangedFile, ...]:
        return tuple(tracked.summary for _, tracked in sorted(self.journal.tracked.items()))


def _stamp(tracked: TrackedFile) -> str:
    return f"{tracked.base} {tracked.head}"
