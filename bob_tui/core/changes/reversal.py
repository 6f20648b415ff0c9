"""Takes steps back, or restores them, around whatever else has happened to their files."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bob_tui.core.changes.content import Content, Unreadable
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.versions import compare, merge_contents, read_in_place, write_content
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import ChangedFile
from bob_tui.core.storage.records import Step


@dataclass(frozen=True)
class Write:
    summary: ChangedFile
    now: Content | None
    wanted: Content | None
    """In a conflict, what the file would be if the later edits were overwritten."""
    new_folders: int
    first_step: int


@dataclass
class Done:
    steps: list[Step] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)


def plan(tracker: Tracker, steps: Iterable[Step]) -> dict[str, Write]:
    """What takes the steps back, for each file that would change."""
    by_path: dict[str, list[Step]] = {}
    for step in steps:
        by_path.setdefault(step.path, []).append(step)
    writes = (_plan_file(tracker, path, by_path[path]) for path in sorted(by_path))
    return {w.summary.path: w for w in writes if w.now != w.wanted or w.summary.conflict}


def carry_out(tracker: Tracker, writes: Collection[Write], prompt: int, *, is_redo: bool) -> Done:
    """Nothing is written unless every file is still as it was planned."""
    root, journal, done = tracker.workspace.root, tracker.journal, Done()
    for write in writes:
        _require_as_planned(tracker, write)
        journal.keep(write.now)
    journal.commit()
    # Removals come first, as a file may stand where a folder must be.
    for write in sorted(writes, key=lambda write: write.wanted is not None):
        path, by_command = write.summary.path, write.summary.by_command
        try:
            write_content(root / path, write.now, write.wanted)
        except (OSError, BobError) as error:
            done.failures[path] = getattr(error, "strerror", None) or str(error)
            continue
        versions = journal.keep(write.now), journal.keep(write.wanted)
        done.steps.append(Step(write.first_step, prompt, path, *versions, by_command))
        if is_redo:
            tracker.add(done.steps[-1], write.now, write.wanted)
        else:
            with suppress(Unreadable):
                tracker.follow(path, write.now)
                tracker.follow(path, write.wanted, undone_from=write.first_step)
    for write in writes:
        for folder in (root / write.summary.path).parents[: write.new_folders]:
            with suppress(OSError):  # it holds something else by now
                folder.rmdir()
    return done


def _require_as_planned(tracker: Tracker, write: Write) -> None:
    path = write.summary.path
    if write.summary.conflict:
        raise BobError(f"Nothing was changed: {path} has a conflict. Untick it to leave it alone.")
    with suppress(Unreadable):
        if read_in_place(tracker.workspace.root / path) == write.now:
            return
    raise BobError(f"Nothing was changed: {path} has changed since this preview. Open it again.")


def _plan_file(tracker: Tracker, path: str, steps: Sequence[Step]) -> Write:
    now = wanted = None
    conflict, load = "", tracker.journal.load
    try:
        now = wanted = read_in_place(tracker.workspace.root / path)
        for step in reversed(_joined(steps)):
            wanted, is_clean = merge_contents(load(step.after), wanted, load(step.before))
            if not is_clean:
                conflict = _describe_conflict(now, wanted)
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
        moved_in=wanted is None and any(step.moved_in for step in steps),
    )
    return Write(summary, now, wanted, max(step.new_folders for step in steps), steps[0].key)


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
        return "It has been deleted since."
    if wanted is None:
        return "It has been edited since, and those edits would go with it."
    return "The same lines have been edited since, and those edits would be lost."
