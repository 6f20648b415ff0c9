"""Finds paths by a few of their letters.

Every pass runs in C and stops once it has enough. None holds the interpreter's lock for long.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter

from bob_tui.core.workspace.paths import folded

MOST_MATCHES = 50
_CHUNK_CHARS = 16_000


class _Column:
    """One line for each path. As a string of its own, each would take three times the memory."""

    def __init__(self, text: str) -> None:
        self._chunks: list[tuple[int, str]] = []
        """The first row of each, and its lines with a line break before and after."""
        self.rows = start = 0
        while start < len(text):
            end = text.find("\n", start + _CHUNK_CHARS) + 1 or len(text)
            self._chunks.append((self.rows, f"\n{text[start:end]}"))
            self.rows, start = self.rows + text.count("\n", start, end), end

    def line(self, row: int) -> str:
        first, text = self._chunks[bisect_right(self._chunks, row, key=itemgetter(0)) - 1]
        return text.split("\n")[row - first + 1]

    def holding(self, letters: str) -> Iterator[int]:
        """A line break in the letters stands for a line's start or end."""
        skip = letters.startswith("\n")
        for first, text in self._chunks:
            row, counted, at = first - 1, 0, text.find(letters)
            while 0 <= at < len(text) - 1:
                row += text.count("\n", counted, at + skip)
                counted = at + skip
                yield row
                at = text.find(letters, text.index("\n", counted))

    def holding_first(self, *preferred: str, otherwise: str) -> Iterator[int]:
        """Each of the preferred holds `otherwise`, so one pass can rule them all out."""
        is_there = any(otherwise in text for _, text in self._chunks)
        return chain.from_iterable(map(self.holding, (*preferred, otherwise) * is_there))

    def spelling(self, letters: str) -> Iterator[int]:
        """The lines that have the letters in this order, with others between them."""
        from rapidfuzz import process
        from rapidfuzz.distance import LCSseq

        for first, text in self._chunks:
            if all(letter in text for letter in letters):
                lines = text[1:-1].split("\n")
                found = process.extract(
                    letters, lines, scorer=LCSseq.similarity, score_cutoff=len(letters), limit=None
                )
                yield from sorted(first + row for _, _, row in found)


class FileIndex:
    def __init__(self, table: str) -> None:
        paths, folded_paths, names, partial = table.split("\0")
        self.is_partial = bool(partial)
        self._paths, self._folded, self._names = map(_Column, (paths, folded_paths, names))

    def find(self, letters: str) -> list[str]:
        """The best first. Among equals, the path that is nearest to the root."""
        letters = folded(letters).removeprefix("./")
        found = [self._paths.line(row) for row in islice(_once(self._rows(letters)), MOST_MATCHES)]
        return found if letters else sorted(found, key=_as_in_a_listing)

    def _rows(self, letters: str) -> Iterator[int]:
        paths, names = self._folded, self._names
        if not letters:
            yield from range(paths.rows)
        elif "/" in letters:
            yield from paths.holding_first(f"\n{letters}", f"/{letters}\n", otherwise=letters)
            yield from paths.spelling(letters)
        else:
            starts = (f"\n{letters}\n", f"\n{letters}.", f"\n{letters}")
            yield from names.holding_first(*starts, otherwise=letters)
            loose = paths.spelling(letters)
            if first := list(islice(loose, 1)):  # without one, the passes between find nothing
                yield from chain(paths.holding(letters), names.spelling(letters), first, loose)


def _once(rows: Iterator[int]) -> Iterator[int]:
    seen = set()
    for row in rows:
        if row not in seen:
            seen.add(row)
            yield row


def _as_in_a_listing(path: str) -> tuple[bool, int, str]:
    return path.startswith("."), path.count("/", 0, -1), folded(path)
