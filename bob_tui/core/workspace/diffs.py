"""Line diffs of proposals."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from bob_tui.core.lines import lines_between, split_lines, without_ending
from bob_tui.core.state import ChangeKind, FileChange, Hunk, Span

CONTEXT_LINES = 3
# The exact algorithm needs one bit for each pair of lines. This keeps it to 50 MB.
_MOST_PAIRS = 400_000_000
# Aligning takes some hundred bytes a line, so a longer text is aligned only where it differs.
_WHOLLY_ALIGNED_CHARS = 1_000_000

_ABSENT, _REPEATED = -1, -2

_Range = tuple[bool, int, int]


def align(old: Sequence[str], new: Sequence[str]) -> list[Span]:
    """Cover both sides with spans that are alternately equal and changed.

    Lines that each side has once are paired first. The shortest diff would rather pair the equal
    bodies of two different sections, and a merge would then carry an edit into the wrong one.
    """
    return _spans(_ranges(old, new))


def describe_change(path: str, kind: ChangeKind, before: str, after: str) -> FileChange:
    spans = _spans(_ranges_of_texts(before, after))
    changed = [span for span in spans if span.changed]
    return FileChange(
        path,
        kind,
        before,
        after,
        hunks=tuple(_hunks(spans)),
        added=sum(span.new_end - span.new_start for span in changed),
        removed=sum(span.old_end - span.old_start for span in changed),
    )


def unified(change: FileChange, *, context: bool = True) -> str:
    if not change.hunks:
        return ""
    first, last = change.hunks[0].spans[0], change.hunks[-1].spans[-1]
    old_at, new_at = first.old_start, first.new_start
    old = lines_between(change.before, old_at, last.old_end)
    new = lines_between(change.after, new_at, last.new_end)
    groups = [hunk.spans for hunk in change.hunks]
    if not context:
        groups = [(span,) for spans in groups for span in spans if span.changed]
    lines = []
    for spans in groups:
        lines.append(f"@@ line {spans[0].new_start + 1}")
        for span in spans:
            if span.changed:
                lines += (
                    f"-{line}" for line in old[span.old_start - old_at : span.old_end - old_at]
                )
            sign = "+" if span.changed else " "
            lines += (sign + line for line in new[span.new_start - new_at : span.new_end - new_at])
    return "\n".join(map(without_ending, lines))


def _spans(ranges: Iterable[_Range]) -> list[Span]:
    spans, old_at, new_at = [], 0, 0
    for changed, run in groupby((r for r in ranges if r[1] or r[2]), key=lambda r: r[0]):
        old_start, new_start = old_at, new_at
        for _, old_size, new_size in run:
            old_at, new_at = old_at + old_size, new_at + new_size
        spans.append(Span(changed, old_start, old_at, new_start, new_at))
    return spans


def _ranges_of_texts(before: str, after: str) -> Iterator[_Range]:
    is_long = len(before) > _WHOLLY_ALIGNED_CHARS
    head, tail = _shared_lines(before, after) if is_long else ("", "")
    above, below = head.count("\n"), tail.count("\n") + (tail[-1:] not in ("", "\n"))
    yield False, above, above
    middles = (text[len(head) : len(text) - len(tail)] for text in (before, after))
    yield from _ranges(*map(split_lines, middles))
    yield False, below, below


def _shared_lines(before: str, after: str) -> tuple[str, str]:
    """Those that both texts start with, and those that they end with."""
    from rapidfuzz.distance import Postfix, Prefix

    start = before.rfind("\n", 0, Prefix.similarity(before, after)) + 1
    shared = Postfix.similarity(before[start:], after[start:])
    return before[:start], before[len(before) - shared :].partition("\n")[2]


def _ranges(old: Sequence[str], new: Sequence[str]) -> Iterator[_Range]:
    numbers: dict[str, int] = {}
    left, right = ([numbers.setdefault(x, len(numbers)) for x in side] for side in (old, new))
    return _between_anchors(left, right)


def _between_anchors(old: list[int], new: list[int]) -> Iterator[_Range]:
    old_at = new_at = 0
    for old_index, new_index in _anchors(old, new):
        if (old_at, new_at) != (old_index, new_index):
            yield from _align(old[old_at:old_index], new[new_at:new_index])
        yield False, 1, 1
        old_at, new_at = old_index + 1, new_index + 1
    yield from _align(old[old_at:], new[new_at:])


def _anchors(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    """The places of the most lines that each side has once and in the same order."""
    size = max(chain(old, new), default=0) + 1
    in_old, in_new = _sole_places(old, size), _sole_places(new, size)
    shared = [line for line in old if in_old[line] >= 0 and in_new[line] >= 0]
    ends, lengths = array("l"), array("l")
    for line in shared:
        lengths.append(length := bisect_left(ends, in_new[line]))
        if length == len(ends):
            ends.append(0)
        ends[length] = in_new[line]
    kept: list[int] = []
    for line, length in zip(reversed(shared), reversed(lengths), strict=True):
        if length == len(ends) - len(kept) - 1:
            kept.append(line)
    return ((in_old[line], in_new[line]) for line in reversed(kept))


def _sole_places(lines: list[int], size: int) -> Sequence[int]:
    """Where each line is, by its number. An array takes a tenth of a dictionary's memory."""
    places = array("l", [_ABSENT]) * size
    for at, line in enumerate(lines):
        places[line] = at if places[line] == _ABSENT else _REPEATED
    return places


def _align(old: list[int], new: list[int]) -> Iterator[_Range]:
    """Yield whether each stretch changed, and its size on either side."""
    from rapidfuzz.distance import Indel

    if len(old) * len(new) <= _MOST_PAIRS:
        for op in Indel.opcodes(old, new):
            yield op.tag != "equal", op.src_end - op.src_start, op.dest_end - op.dest_start
        return
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    yield False, head, head
    if set(old).isdisjoint(new):
        yield True, len(old), len(new)
    else:
        old_cut, new_cut = len(old) // 2, len(new) // 2
        yield from _align(old[:old_cut], new[:new_cut])
        yield from _align(old[old_cut:], new[new_cut:])
    yield False, tail, tail


def _common_start(old: list[int], new: list[int]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))


def _hunks(spans: list[Span]) -> Iterator[Hunk]:
    current: list[Span] = []
    for span in spans:
        size, is_last = span.old_end - span.old_start, span is spans[-1]
        if span.changed or (current and not is_last and size <= 2 * CONTEXT_LINES):
            current.append(span)
            continue
        shown = min(size, CONTEXT_LINES)
        if current:
            yield Hunk((*current, _context(span.old_start, span.new_start, shown)))
        current = [] if is_last else [_context(span.old_end - shown, span.new_end - shown, shown)]
    if current:
        yield Hunk(tuple(current))


def _context(old_start: int, new_start: int, size: int) -> Span:
    return Span(False, old_start, old_start + size, new_start, new_start + size)
