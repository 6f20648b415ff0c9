"""What a reviewer at the gate is shown: the task, the diff and the new content, to fit its room."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bob_tui.core.errors import BobError
from bob_tui.core.lines import split_lines
from bob_tui.core.review.rules import fenced, spelled_out
from bob_tui.core.sanitise import well_formed
from bob_tui.core.state import FileChange
from bob_tui.core.workspace.diffs import unified
from bob_tui.core.workspace.edits import BOM
from bob_tui.core.workspace.endings import flatten

MOST_PARTS = 12
# More of an unchanged file would cost much and tell little. A reviewer can read the rest.
_MOST_CONTENT_BYTES = 60_000
_CONTEXT_LINES = (200, 50, 15)
_FENCE_BYTES = 90
_CLOSING = "Give your verdict on {} now, as JSON."


def briefs(task: str, command: str, changes: Sequence[FileChange], room: int) -> list[str]:
    """One, or several that hold the whole diff between them. Blocks."""
    opening = fenced("The task", _ends(task, room // 5))
    if command:
        made_by = fenced("The command that has made these changes", _ends(command, room // 10))
        opening += f"\n\n{made_by}"
    left = room - _size(opening) - 2 * _FENCE_BYTES
    blocks = (block for change in changes for block in _blocks(change, left))
    parts = list(islice(_packed(blocks, left), MOST_PARTS + 1))
    if len(parts) > MOST_PARTS:
        raise BobError(f"The change is too large: it would take more than {MOST_PARTS} requests.")
    subjects = [f"part {at + 1} of {len(parts)} of this change" for at in range(len(parts))]
    return [
        f"{opening}\n\n{part}\n\n{_CLOSING.format(subject if len(parts) > 1 else 'this change')}"
        for part, subject in zip(parts, subjects, strict=True)
    ]


def _blocks(change: FileChange, room: int) -> Iterator[str]:
    path = spelled_out(change.path)
    room -= _size(path) + _FENCE_BYTES
    if change.kind == "create":
        title, diff = f"The content of the new file {path}", _plain(change.after)
    else:
        what = "deletes" if change.kind == "delete" else "changes"
        title, diff = f"The diff that {what} {path}", _plain(unified(change))
    yield from (fenced(title, piece) for piece in _pieces(diff, room))
    if change.kind == "edit":
        left = room - _size(diff) - _size(path) - _FENCE_BYTES
        yield from islice(_contents(change, min(left, _MOST_CONTENT_BYTES)), 1)


def _contents(change: FileChange, room: int) -> Iterator[str]:
    """The fullest first. Where none fits, the diff has to do: it holds every new line."""
    path = spelled_out(change.path)
    if _size(change.after) <= room:
        yield fenced(f"{path} with the change made", _plain(change.after))
    lines = split_lines(change.after)
    for context in _CONTEXT_LINES if room > 0 else ():
        shown, end = [], 0
        for hunk in change.hunks:
            start = max(hunk.spans[0].new_start - context, end)
            shown += [f"[from line {start + 1}]\n"] * (start > end)
            end = hunk.spans[-1].new_end + context
            shown += lines[start:end]
        if _size(text := _plain("".join(shown))) <= room:
            yield fenced(f"Parts of {path} with the change made", text)


def _pieces(text: str, room: int) -> Iterator[str]:
    """Cut at a line's end where there is one."""
    data, at, room = text.encode(), 0, max(room, _FENCE_BYTES)
    while len(data) - at > room:
        size = data.rfind(b"\n", at, at + room) + 1 - at
        piece = data[at : at + (size if size > 0 else room)].decode(errors="ignore")
        at += _size(piece)
        yield piece
    yield data[at:].decode()


def _packed(blocks: Iterator[str], room: int) -> Iterator[str]:
    part: list[str] = []
    used = 0
    for block in blocks:
        if part and used + _size(block) > room:
            yield "\n\n".join(part)
            part, used = [], 0
        part.append(block)
        used += _size(block) + 2
    yield "\n\n".join(part)


def _ends(text: str, room: int) -> str:
    data, half = well_formed(text).encode(), room // 2
    cut = data if len(data) <= room else data[:half] + b"\n[...]\n" + data[-half:]
    return cut.decode(errors="ignore")


def _plain(text: str) -> str:
    return well_formed(flatten(text)).replace(BOM, "")


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
