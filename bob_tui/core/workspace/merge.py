"""Joins two sets of line changes to one text.

Unlike in git, changes to neighbouring lines do not conflict; only those to the same lines do.
"""

from collections.abc import Iterator
from typing import NamedTuple

from bob_tui.core.lines import split_lines
from bob_tui.core.workspace.diffs import align


class _Edit(NamedTuple):
    start: int
    end: int
    is_theirs: bool
    lines: list[str]


def merge(ancestor: str, ours: str, theirs: str) -> tuple[str, bool]:
    """The text with both sides' changes, and whether they agreed. Theirs wins a conflict."""
    old = split_lines(ancestor)
    edits = sorted([*_edits(old, ours, is_theirs=False), *_edits(old, theirs, is_theirs=True)])
    lines: list[str] = []
    at, is_clean = 0, True
    for start, end, group in _overlapping(edits):
        ours_there, theirs_there = ([e for e in group if e.is_theirs == side] for side in (0, 1))
        chosen = _applied(old, start, end, theirs_there or ours_there)
        if ours_there and theirs_there:
            is_clean &= chosen == _applied(old, start, end, ours_there)
        lines += old[at:start] + chosen
        at = end
    lines += old[at:]
    if not all(line.endswith("\n") for line in lines[:-1]):
        return theirs, False  # one side ends the file where the other goes on
    return "".join(lines), is_clean


def _edits(old: list[str], text: str, *, is_theirs: bool) -> Iterator[_Edit]:
    """Among repeated lines an edit slides to the last place, so that equal ones meet."""
    new = split_lines(text)
    spans = align(old, new)
    for span, following in zip(spans, [*spans[1:], None], strict=False):
        if not span.changed:
            continue
        room, slid = following.old_end - following.old_start if following else 0, 0
        if span.old_start == span.old_end or span.new_start == span.new_end:
            while slid < room and old[span.old_start + slid] == new[span.new_start + slid]:
                slid += 1
        lines = new[span.new_start + slid : span.new_end + slid]
        yield _Edit(span.old_start + slid, span.old_end + slid, is_theirs, lines)


def _overlapping(edits: list[_Edit]) -> Iterator[tuple[int, int, list[_Edit]]]:
    group: list[_Edit] = []
    start = end = 0
    for edit in edits:
        if group and not (edit.start < end or edit.end == start or _repeats(group[-1], edit)):
            yield start, end, group
            group = []
        start, end = start if group else edit.start, max(end, edit.end)
        group.append(edit)
    if group:
        yield start, end, group


def _repeats(earlier: _Edit, edit: _Edit) -> bool:
    """Neighbours that bring the same line may mean one line, which must not land twice."""
    is_neighbour = earlier.end == edit.start and earlier.is_theirs != edit.is_theirs
    return is_neighbour and not set(earlier.lines).isdisjoint(edit.lines)


def _applied(old: list[str], start: int, end: int, edits: list[_Edit]) -> list[str]:
    lines = []
    for edit in edits:
        lines += old[start : edit.start] + edit.lines
        start = edit.end
    return lines + old[start:end]
