"""Packs files into requests that fit a reviewer, and words those requests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bob_tui.core.findings.store import Reported
from bob_tui.core.frozen import frozen
from bob_tui.core.review.excerpts import Row, runs_of
from bob_tui.core.review.rules import fenced, spelled_out
from bob_tui.core.settings.model import Profile
from bob_tui.core.settings.reviewers import Reviewer
from bob_tui.core.wording import listed

# Past these a model skims, or its findings overrun the limit on its answer.
MOST_BYTES, MOST_FILES = 48_000, 25
LEGEND = (
    "Each row starts with its line number. + marks a changed line, - a removed one, ... a gap. "
    "A ! row is an earlier finding for the line above: report it again only if it still holds."
)
_FENCE_BYTES = 36
_LEAST_RUN_BYTES = 120
_BACKGROUND_SHARE = 8


@dataclass(eq=False)
class Lane:
    """One reviewer's side of a review."""

    reviewer: Reviewer
    profile: Profile
    room: int
    failures_in_a_row: int = 0
    given_up: str = ""
    """Why it is sent no more."""


@dataclass(eq=False)
class Job:
    """One file for one reviewer. It is settled when none of its parts is still out."""

    lane: Lane
    path: str
    text: str
    key: str
    parts_out: int = 0
    seen: list[range] = field(default_factory=list)
    found: list[Reported] = field(default_factory=list)
    is_cached: bool = False
    failure: str = ""
    is_in_doubt: bool = False
    """An answer had a finding that could not be placed. It may have meant this file."""


@frozen
class Part:
    job: Job
    rows: Sequence[Row]
    size: int


@frozen
class Background:
    """What goes with every batch, as far as there is room."""

    messages: str = ""
    deleted: Sequence[str] = ()

    def text(self, room: int) -> str:
        sections = {"commit messages": self.messages, "deleted files": listed(self.deleted, 50)}
        most = min(room, MOST_BYTES) // _BACKGROUND_SHARE
        cut = ((title, _start_of(text, most)) for title, text in sections.items() if text)
        return "\n\n".join((LEGEND, *(fenced(title, text) for title, text in cut)))


@frozen
class Batch:
    lane: Lane
    room: int
    """What it was packed for. Only a very long path makes it larger than that."""
    opening: str
    parts: Sequence[Part]

    @property
    def size(self) -> int:
        return len(self.opening.encode()) + sum(part.size for part in self.parts)

    def text(self) -> str:
        files = (fenced(part.job.path, "".join(map(str, part.rows))) for part in self.parts)
        return "\n\n".join((self.opening, *files))


class Packer:
    def __init__(self, lane: Lane, background: Background) -> None:
        self.lane = lane
        self._background = background
        self._parts: list[Part] = []
        self._fit()

    def add(self, job: Job, rows: Iterable[Row]) -> list[Batch]:
        """The batches that this has filled."""
        full: list[Batch] = []
        if self._room != min(self.lane.room, MOST_BYTES):
            full += self.flush()
            self._fit()
        fence = _FENCE_BYTES + len(spelled_out(job.path).encode())
        for run, size in runs_of(rows, max(self._space - fence, _LEAST_RUN_BYTES)):
            if len(self._parts) == MOST_FILES or size + fence > self._left:
                full += self.flush()
            self._parts.append(Part(job, run, size + fence))
            self._left -= size + fence
            job.parts_out += 1
        return full

    def flush(self) -> list[Batch]:
        parts, self._parts, self._left = self._parts, [], self._space
        return [Batch(self.lane, self._room, self._opening, parts)] if parts else []

    def _fit(self) -> None:
        self._room = min(self.lane.room, MOST_BYTES)
        self._opening = self._background.text(self._room)
        self._left = self._space = self._room - len(self._opening.encode())


def repacked(batch: Batch, background: Background) -> Iterator[Batch]:
    """For the room that its lane has now."""
    packer = Packer(batch.lane, background)
    for part in batch.parts:
        part.job.parts_out -= 1
        yield from packer.add(part.job, part.rows)
    yield from packer.flush()


def _start_of(text: str, size: int) -> str:
    data = text.encode(errors="replace")
    return text if len(data) <= size else f"{data[:size].decode(errors='ignore')}…"
