"""Takes steps back, or restores them, around whatever else has happened to their files."""

import os
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from bob_tui.core.atomic import remove_new_folders
from bob_tui.core.changes.content import Content, Unreadable
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.versions import compare, merge_contents, read_in_place, write_content
from bob_tui.core.disk_faults import require_workspace, way_out
from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.overviews import ChangedFile
from bob_tui.core.storage.records import Step, TrackedFile
from bob_tui.core.wording import cause_of


@frozen
class Write:
    summary: ChangedFile
    now: Content | None
    wanted: Content | None
    """In a conflict, what the file would be if the later edits were overwritten."""
    new_folders: int
    first_step: Step


@dataclass
class Done:
    steps: list[Step] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    way_out: str = "Fix that"


Note = Callable[[Step, Content | None, Content | None], None]


def plan_undo(tracker: Tracker, steps: Iterable[Step]) -> dict[str, Write]:
    """What takes the steps back, for each file that would change."""
    taken_back = {step.path for step in tracker.journal.steps.values() if step.is_undone}
    return _plan(tracker, steps, lambda path: path not in taken_back)


def plan_redo(tracker: Tracker, writes: Iterable[Step]) -> dict[str, Write]:
    return _plan(tracker, writes, lambda _: False)


def prepare(tracker: Tracker, writes: Collection[Write]) -> list[Step]:
    """Store both versions of each file. Raises unless all are still as they were planned."""
    removed = {write.summary.path for write in writes if write.wanted is None}
    for write in writes:
        path, is_same = write.summary.path, False
        if write.summary.conflict:
            raise BobError(f"Nothing was changed: {path} has a conflict. Untick it to go on.")
        with suppress(Unreadable):
            is_same = _read(tracker.workspace.root, path, removed) == write.now
        if not is_same:
            raise BobError(f"Nothing was done: {path} changed since this preview. Open it again.")
    return [_step(tracker, write, write.now, write.wanted) for write in writes]


def carry_out(tracker: Tracker, writes: Collection[Write], note: Note) -> Done:
    root, done = tracker.workspace.root, Done()
    tracker.journal.commit()
    # Removals come first, as a file may stand where a folder must be.
    for write in sorted(writes, key=lambda write: write.wanted is not None):
        try:
            require_workspace(root)
            now, wanted = _write(root / write.summary.path, write)
        except (OSError, BobError, Unreadable) as error:
            done.failures[write.summary.path] = cause_of(error)
            if isinstance(error, OSError):
                done.way_out = way_out(error)
            continue
        done.steps.append(_step(tracker, write, now, wanted))
        note(done.steps[-1], now, wanted)
    for write in writes:
        remove_new_folders(root / write.summary.path, write.new_folders)
    return done


def take_back(tracker: Tracker, steps: Sequence[Step], subject: str) -> dict[str, str]:
    """Revert the steps in mid-turn, so that a redo can restore them. Return what stays, and why."""
    journal = tracker.journal
    with tracker.working():
        planned = plan_undo(tracker, steps)
        left = {path: w.summary.conflict for path, w in planned.items() if w.summary.conflict}
        writes = [write for path, write in planned.items() if path not in left]
        undone = journal.add_reversal(subject, (_step(tracker, w, w.now, w.wanted) for w in writes))
        done = carry_out(tracker, writes, partial(note_undo, tracker))
        left |= done.failures
        keys = tuple(step.key for step in steps if step.path not in left)
        for key in keys:
            journal.put(replace(journal.steps[key], is_undone=True))
        journal.put(replace(undone, writes=tuple(done.steps), undone_steps=keys))
        if not done.steps:
            journal.forget(undone)
    return left


def note_undo(tracker: Tracker, step: Step, before: Content | None, after: Content | None) -> None:
    with suppress(Unreadable):
        tracker.follow(step.path, before)
        tracker.follow_undo(step.path, after, step.key)


def _write(path: Path, write: Write) -> tuple[Content | None, Content | None]:
    """The file may have changed this very moment, or through a hard link in the same plan."""
    if write.wanted and path.is_dir() and not path.is_symlink():
        for folder, _, _ in os.walk(path, topdown=False):
            Path(folder).rmdir()
    now = read_in_place(path)
    wanted, is_clean = merge_contents(write.now, now, write.wanted)
    if not is_clean:
        raise BobError("it changed meanwhile")
    write_content(path, now, wanted)
    return now, wanted


def _step(tracker: Tracker, write: Write, now: Content | None, wanted: Content | None) -> Step:
    versions = tracker.journal.keep(now), tracker.journal.keep(wanted)
    first, by_command = write.first_step, write.summary.by_command
    return Step(first.key, 0, first.path, *versions, by_command, is_mixed=first.is_mixed)


def _read(root: Path, path: str, removed: Container[str]) -> Content | None:
    """What is there once the removals are done: they may clear a link or a folder away."""
    place = root / path
    if any(str(folder) in removed for folder in Path(path).parents):
        return None
    if place.is_dir() and not place.is_symlink():
        inside = (found for found in place.rglob("*") if found.is_symlink() or not found.is_dir())
        if all(str(Path(path) / found.relative_to(place)) in removed for found in inside):
            return None
    return read_in_place(place)


def _plan(
    tracker: Tracker, steps: Iterable[Step], may_use_base: Callable[[str], bool]
) -> dict[str, Write]:
    by_path: dict[str, list[Step]] = {}
    for step in steps:
        by_path.setdefault(step.path, []).append(step)
    if by_path:
        require_workspace(tracker.workspace.root)

    def plan_file(path: str, removed: Container[str]) -> Write:
        return _plan_file(tracker, by_path[path], removed, may_use_base=may_use_base(path))

    first = [plan_file(path, ()) for path in sorted(by_path)]
    removed = {w.summary.path for w in first if w.now and not (w.wanted or w.summary.conflict)}
    writes = (plan_file(w.summary.path, removed) if w.summary.conflict else w for w in first)
    return {w.summary.path: w for w in writes if w.now != w.wanted or w.summary.conflict}


def _plan_file(
    tracker: Tracker, steps: Sequence[Step], removed: Container[str], *, may_use_base: bool
) -> Write:
    now = wanted = None
    path, conflict, load = steps[0].path, "", tracker.journal.load
    try:
        now = wanted = _read(tracker.workspace.root, path, removed)
        tracker.follow(path, now)
        tracked = tracker.journal.tracked.get(path) if may_use_base else None
        if tracked and _lacks_exactly(tracked, steps):
            wanted = load(tracked.base)  # it knows which hunks have been reverted already
        else:
            for step in reversed(_joined(steps)):
                wanted, is_clean = merge_contents(load(step.after), wanted, load(step.before))
                conflict = conflict if is_clean else _describe_conflict(now, wanted)
    except Unreadable as problem:
        conflict, wanted = f"It {problem}.", now
    change = compare(path, now, wanted)
    summary = ChangedFile(
        path,
        change.kind,
        change.added,
        change.removed,
        by_command=any(step.by_command for step in steps),
        conflict=conflict,
        moved_in=any(step.moved_in for step in steps),
    )
    return Write(summary, now, wanted, max(step.new_folders for step in steps), steps[0])


def _lacks_exactly(tracked: TrackedFile, steps: Sequence[Step]) -> bool:
    """Whether its base is the file without these steps and with all the others."""
    is_doubtful = tracked.is_partly_accepted or tracked.summary.conflict
    return tracked.first_step == steps[0].key and not is_doubtful


def _joined(steps: Sequence[Step]) -> list[Step]:
    """Steps with nothing between them count as one."""
    joined = [steps[0]]
    for step in steps[1:]:
        if step.before == joined[-1].after:
            joined[-1] = replace(joined[-1], after=step.after)
        else:
            joined.append(step)
    return joined


def _describe_conflict(now: Content | None, wanted: Content | None) -> str:
    if now is None:
        return "It was deleted since."
    if wanted is None:
        return "It was edited since, so it cannot be deleted."
    return "The same lines were edited since."
