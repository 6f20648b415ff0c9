"""Carrying out part of a change."""

from collections.abc import Container

from bob_tui.core.lines import split_lines
from bob_tui.core.state import FileChange


def without_hunks(change: FileChange, left_out: Container[int]) -> str:
    """The new text, with the old lines where a hunk is left out."""
    old, new = split_lines(change.before), split_lines(change.after)
    lines, at = [], 0
    for index, hunk in enumerate(change.hunks):
        if index in left_out:
            first, last = hunk.spans[0], hunk.spans[-1]
            lines += new[at : first.new_start] + old[first.old_start : last.old_end]
            at = last.new_end
    return "".join(lines + new[at:])
