"""Calls, verdicts and diffs in words."""

import re
from collections.abc import Iterator, Sequence

from bob_tui.cli.lines.printer import Printer, in_words
from bob_tui.core.lines import split_lines, without_ending
from bob_tui.core.overviews import ChangedFile
from bob_tui.core.state import OWN_COMMAND, FileChange, ToolEntry, ToolState, Verdict
from bob_tui.core.wording import abridged, count

_SUBJECT_CHARS = 200
_STATES: dict[ToolState, str] = {
    "waiting": "Waiting",
    "reviewing": "In review",
    "asking": "Needs approval",
    "running": "Running",
    "success": "Done",
    "error": "Failed",
    "rejected": "Rejected",
    "interrupted": "Interrupted",
}
_VERDICTS = {
    "waiting": "is at work",
    "approved": "approves",
    "rejected": "objects",
    "none": "gave no verdict",
}
_SIGNS = {"+": "added", "-": "removed", " ": "same"}


def call_line(entry: ToolEntry) -> str:
    label = "Your command" if entry.name == OWN_COMMAND else entry.label
    call = f"{label} {abridged(entry.subject, _SUBJECT_CHARS)}".rstrip()
    summary = in_words(abridged(entry.summary, _SUBJECT_CHARS))
    is_news = summary not in ("", entry.state)
    return f"{_STATES[entry.state]}: {call}" + f" ({summary})" * is_news


def line_counts(change: FileChange | ChangedFile) -> str:
    return f"{count(change.added, 'line')} added, {change.removed:,} removed"


def tell_verdicts(out: Printer, verdicts: Sequence[Verdict], *, in_full: bool = False) -> None:
    """Short of `in_full`, an approval goes without its reasons."""
    for verdict in verdicts:
        earlier = " (for the earlier version)" * verdict.is_for_earlier
        heading = f"Reviewer {out.exact(verdict.reviewer)} {_VERDICTS[verdict.state]}{earlier}"
        if verdict.state == "approved" and not in_full:
            out.say(f"{heading}.")
            continue
        out.quote(f"{heading}:", verdict.reasoning or "No reason was given.")
        for suggestion in verdict.suggestions:
            out.quote("  Suggestion:", suggestion)


def tell_diff(out: Printer, change: FileChange, left_out: Sequence[int] = ()) -> None:
    old, new = split_lines(change.before), split_lines(change.after)
    # Otherwise a change of line ends alone would read as no change.
    names_ends = bool(old and new) and _ends(old) != _ends(new)

    def rows(word: str, lines: list[str], start: int, end: int) -> Iterator[str]:
        for index in range(start, end):
            ending = _end_name(lines[index]) * (names_ends and word != "same")
            yield f"  {word} {index + 1}: {out.exact(without_ending(lines[index]))}{ending}"

    for index, hunk in enumerate(change.hunks):
        if len(change.hunks) > 1:
            out.say(f"Hunk {index + 1} of {len(change.hunks)}{', left out' * (index in left_out)}:")
        for span in hunk.spans:
            if span.changed:
                out.say(*rows("removed", old, span.old_start, span.old_end))
            out.say(*rows("added" if span.changed else "same", new, span.new_start, span.new_end))


def tell_unified(out: Printer, diff: str) -> None:
    """For a diff that the core has written out already."""

    def row(line: str) -> str:
        if word := _SIGNS.get(line[:1]):
            return f"  {word}: {out.exact(line[1:])}"
        return "  " + out.exact(re.sub("^## ", "File ", re.sub("^@@ line", "At line", line)))

    out.say(*map(row, filter(None, diff.split("\n"))))


def _ends(lines: list[str]) -> set[str]:
    return set(map(_end_name, lines))


def _end_name(line: str) -> str:
    if line.endswith("\r\n"):
        return " (ends in CR LF)"
    return "" if line.endswith("\n") else " (no line end)"
