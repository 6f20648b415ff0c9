"""What a reviewer is shown of one file: numbered rows, in as many runs as its window needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bob_tui.core.lines import joined, split_lines, without_ending
from bob_tui.core.reviews import Finding
from bob_tui.core.sources.documents import Document
from bob_tui.core.wording import abridged

WHOLE_FILE_LINES = 400
CONTEXT_LINES = 40
OVERLAP_ROWS = 20
_OVERLAP_SHARE = 0.15
_NOTE_CHARS = 160
_MOST_UTF8_BYTES = 4
_HEAD_BYTES = 16


class Row(NamedTuple):
    head: str
    text: str
    line: int = 0
    """0 unless it shows a line of the file as it is now."""

    def __str__(self) -> str:
        return f"{self.head}| {self.text}\n"

    @property
    def size(self) -> int:
        return len(self.head) + len(self.text.encode(errors="replace")) + 3


_GAP = Row("...", "")


class Excerpt:
    def __init__(self, document: Document) -> None:
        self._lines = split_lines(document.text)
        self._changes = document.changes or ()
        self._whole = range(1, len(self._lines) + 1)
        is_whole = document.changes is None or len(self._lines) <= WHOLE_FILE_LINES
        around = (self._around(change.first, change.last) for change in self._changes)
        self.shown = [self._whole] if is_whole else joined(around)

    def misses(self, finding: Finding) -> bool:
        is_shown = self.shown == [self._whole] or any(finding.line in lines for lines in self.shown)
        return finding.is_stale and not is_shown

    def rows(self, still_open: Sequence[Finding]) -> list[Row]:
        """Stale findings bring their lines along, as nothing else could ever settle them."""
        notes, removed = defaultdict[int, list[Row]](list), defaultdict[int, list[Row]](list)
        added = set[int]()
        for finding in still_open:
            note = Row("!", f"{finding.severity}: {abridged(finding.title, _NOTE_CHARS)}")
            notes[finding.line or 0].append(note)
        for change in self._changes:
            removed[change.first] += [Row("-", without_ending(text)) for text in change.removed]
            added.update(range(change.first, change.last + 1))
        missed = (finding.line for finding in still_open if self.misses(finding))
        more = (self._around(line, line) if line else self._whole for line in missed)
        rows, end = list(notes[0]), 1
        for lines in joined([*self.shown, *more]):
            rows += [_GAP] * (lines.start > end)
            for line in lines:
                rows += removed.get(line, ())
                head = f"+{line}" if line in added else str(line)
                rows.append(Row(head, without_ending(self._lines[line - 1]), line))
                rows += notes.get(line, ())
            end = lines.stop
        return rows + (removed[end] if end == self._whole.stop else [_GAP] * bool(rows))

    def _around(self, first: int, last: int) -> range:
        return range(max(first - CONTEXT_LINES, 1), min(last + CONTEXT_LINES + 1, self._whole.stop))


def runs_of(rows: Iterable[Row], room: int) -> Iterator[tuple[list[Row], int]]:
    """Each run with its size. It starts with the end of the one before."""
    run: list[Row] = []
    size = 0
    for row in rows:
        needs = row.size
        for piece in [row] if needs <= room else _wrapped(row, room):
            needs = needs if piece is row else piece.size
            if run and size + needs > room:
                yield run, size
                run, size = _tail(run, min(room * _OVERLAP_SHARE, room - needs))
            run.append(piece)
            size += needs
    if run:
        yield run, size


def _tail(run: Sequence[Row], room: float) -> tuple[list[Row], int]:
    tail: list[Row] = []
    size = 0
    for row in reversed(run[-OVERLAP_ROWS:]):
        if size + row.size > room:
            break
        tail.insert(0, row)
        size += row.size
    return tail, size


def _wrapped(row: Row, room: int) -> Iterator[Row]:
    """A line that no request can hold goes in pieces, each under the line's number."""
    chars = max((room - _HEAD_BYTES) // _MOST_UTF8_BYTES, 1)
    for at in range(0, len(row.text), chars):
        yield row._replace(text=row.text[at : at + chars])
