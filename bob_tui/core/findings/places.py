"""Where a line of an earlier version of a file is now.

A version is known by its outline: a checksum of each line without its white space. So no code is
stored, and indenting moves nothing.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from bob_tui.core.findings.database import blob
from bob_tui.core.frozen import frozen
from bob_tui.core.lines import split_lines
from bob_tui.core.sources.documents import digest_of
from bob_tui.core.workspace.diffs import align


@frozen
class Place:
    lines: range
    """The line itself, or else those that replaced it, which may be none."""
    line: int | None
    """The best one to show."""
    is_intact: bool = True


class Version:
    def __init__(self, text: str) -> None:
        self.text = text
        self.digest = digest_of(text)
        self._moves: dict[str, Moves] = {}

    @cached_property
    def marks(self) -> list[int]:
        return [zlib.crc32(blob("".join(line.split()))) for line in split_lines(self.text)]

    @cached_property
    def outline(self) -> bytes:
        return struct.pack(f"<{len(self.marks)}I", *self.marks)

    def checked(self, line: int | None) -> int | None:
        return line if line and 1 <= line <= len(self.marks) else None

    def mark_of(self, line: int | None) -> int:
        """The whole file's, for no line."""
        return self.marks[line - 1] if line else zlib.crc32(self.outline)

    def place_of(self, line: int, digest: str, outline_of: Callable[[str], bytes]) -> Place:
        """`line` counts in the version with that digest."""
        if digest == self.digest:
            return Place(range(line, line + 1), line)
        if digest not in self._moves:
            outline = outline_of(digest)
            earlier = struct.unpack_from(f"<{len(outline) // 4}I", outline)
            self._moves[digest] = Moves(earlier, self.marks)
        return self._moves[digest].place_of(line)


class Moves:
    """Pairs the lines that each side has once, and then their equal neighbours, as Heckel does.

    Unlike a diff, that follows a block that has changed places with another.
    """

    def __init__(self, old: Sequence[int], new: Sequence[int]) -> None:
        # With an end on either side, places count from 1 and each line has paired ones round it.
        self._old, self._new = [-1, *old, -2], [-1, *new, -2]
        in_old, in_new = Counter(self._old), Counter(self._new)
        once = {mark: at for at, mark in enumerate(self._new) if in_new[mark] == 1 == in_old[mark]}
        once.pop(zlib.crc32(b""), None)  # a lone blank line says nothing about its neighbours
        self._to = {at: once[mark] for at, mark in enumerate(self._old) if mark in once}
        self._taken = set(self._to.values())
        ends = (0, len(self._old) - 1)
        for starts in ([at for at in self._to if at not in ends], ends):
            for step in (1, -1):
                for at in starts:
                    self._spread(at, step)
        self._pair_the_rest()

    def place_of(self, line: int) -> Place:
        if line in self._to:
            return Place(range(self._to[line], self._to[line] + 1), self._to[line])
        above = next(at for at in range(line, -1, -1) if at in self._to)
        below = next((at for at in range(line, len(self._old)) if at in self._to), above)
        lines = self._free_lines(self._to[above], 1) or self._free_lines(self._to[below], -1)
        nearest = lines[min(line - above, len(lines)) - 1] if lines else self._to[above] + 1
        return Place(lines, min(nearest, len(self._new) - 2) or None, is_intact=False)

    def _spread(self, at: int, step: int) -> None:
        old, new = at + step, self._to[at] + step
        while 0 < old < len(self._old) and old not in self._to and new not in self._taken:
            if self._old[old] != self._new[new]:
                return
            self._to[old] = new
            self._taken.add(new)
            old, new = old + step, new + step

    def _pair_the_rest(self) -> None:
        old = [at for at in range(len(self._old)) if at not in self._to]
        new = [at for at in range(len(self._new)) if at not in self._taken]
        for span in align([str(self._old[at]) for at in old], [str(self._new[at]) for at in new]):
            if not span.changed:
                pairs = old[span.old_start : span.old_end], new[span.new_start : span.new_end]
                self._to.update(zip(*pairs, strict=True))
        self._taken.update(self._to.values())

    def _free_lines(self, beside: int, step: int) -> range:
        end = beside + step
        while 0 < end < len(self._new) and end not in self._taken:
            end += step
        return range(min(beside, end) + 1, max(beside, end))
