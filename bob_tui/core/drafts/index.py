"""Finds paths by a few of their letters.

Every pass runs in C and stops once it has enough. None holds the interpreter's lock for long.
"""

from collections.abc import Iterator
from itertools import chain, islice

from rapidfuzz import process
from rapidfuzz.distance import LCSseq

from bob_tui.core.workspace.paths import folded

MOST_MATCHES = 50
_CHUNK_LINES = 2000


class _Column:
    """One line for each path."""

    def __init__(self, text: str) -> None:
        self._text = f"\n{text}"
        lines = text.split("\n")[:-1]
        self._chunks = [lines[at : at + _CHUNK_LINES] for at in range(0, len(lines), _CHUNK_LINES)]

    def holding(self, letters: str) -> Iterator[int]:
        """A line break in the letters stands for a line's start or end."""
        row, counted, skip = -1, 0, letters.startswith("\n")
        at = self._text.find(letters)
        while 0 <= at < len(self._text) - 1:
            row += self._text.count("\n", counted, at + skip)
            counted = at + skip
            yield row
            at = self._text.find(letters, self._text.index("\n", counted))

    def holding_first(self, *preferred: str, otherwise: str) -> Iterator[int]:
        """Each of the preferred holds `otherwise`, so one pass can rule them all out."""
        found = (*preferred, otherwise) if otherwise in self._text else ()
        return chain.from_iterable(map(self.holding, found))

    def spelling(self, letters: str) -> Iterator[int]:
        """The lines that have the letters in this order, with others between them."""
        for number, chunk in enumerate(self._chunks):
            found = process.extract(
                letters, chunk, scorer=LCSseq.similarity, score_cutoff=len(letters), limit=None
            )
            yield from sorted(number * _CHUNK_LINES + row for _, _, row in found)


class FileIndex:
    def __init__(self, table: str) -> None:
        paths, folded_paths, names, partial = table.split("\0")
        self.is_partial = bool(partial)
        self._paths = paths.split("\n")[:-1]
        self._folded, self._names = _Column(folded_paths), _Column(names)

    def find(self, letters: str) -> list[str]:
        """The best first. Among equals, the path that is nearest to the root."""
        letters = folded(letters).removeprefix("./")
        found = [self._paths[row] for row in islice(_once(self._rows(letters)), MOST_MATCHES)]
        return found if letters else sorted(found, key=_as_in_a_listing)

    def _rows(self, letters: str) -> Iterator[int]:
        paths, names = self._folded, self._names
        if not letters:
            yield from range(len(self._paths))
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
