"""One pass over the files of a review. It holds a batch for each reviewer, never the repository."""

import hashlib
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bob_tui.core.findings.store import FindingStore
from bob_tui.core.frozen import frozen
from bob_tui.core.review.batches import LEGEND, Background, Batch, Job, Lane, Packer
from bob_tui.core.review.excerpts import Excerpt
from bob_tui.core.review.rules import REVIEW_RULES
from bob_tui.core.reviews import Skipped
from bob_tui.core.sources.documents import Document, digest_of
from bob_tui.core.sources.screen import Withheld
from bob_tui.core.sources.selection import DELETED, Selection


@dataclass
class Listing:
    """The names of a review's files."""

    paths: set[str] = field(default_factory=set)
    skipped: dict[str, str] = field(default_factory=dict)

    def note(self, source: Document | Skipped) -> None:
        if isinstance(source, Skipped):
            self.paths.discard(source.path)
            self.skipped[source.path] = source.reason
        else:
            self.paths.add(source.path)
            self.skipped.pop(source.path, None)


@dataclass
class Measure:
    """What a review would send."""

    listing: Listing = field(default_factory=Listing)
    unchanged: int = 0
    requests: Counter[Lane] = field(default_factory=Counter)
    sizes: Counter[Lane] = field(default_factory=Counter)


@frozen
class Sweep:
    """All of it blocks."""

    selection: Selection
    store: FindingStore
    lanes: Sequence[Lane]
    stop: threading.Event

    def listing(self) -> Listing:
        listing = Listing()
        for _ in self._sources(listing):
            pass
        return listing

    def measure(self) -> Measure:
        measure, free = Measure(), Counter[str]()
        for step in self.steps(measure.listing, Background(self.selection.messages)):
            if isinstance(step, Batch):
                measure.requests[step.lane] += 1
                measure.sizes[step.lane] += step.size
            elif step.is_cached:
                free[step.path] += 1
        measure.unchanged = sum(lanes == len(self.lanes) for lanes in free.values())
        return measure

    def steps(self, listing: Listing, background: Background) -> Iterator[Job | Batch]:
        """Each job, and later the batches with its parts. One without parts has its answer."""
        packers = [Packer(lane, background) for lane in self.lanes]
        for document in self._sources(listing):
            excerpt = Excerpt(document)
            # The text and its changes decide all that is shown but the earlier findings.
            shown = _digest(document.path, digest_of(document.text), repr(document.changes))
            earlier = self.store.findings(self.selection.branch, document.path)
            for packer in packers:
                lane, name = packer.lane, packer.lane.reviewer.name
                still_open = [f for f in earlier if f.agent == name and f.status == "open"]
                job = Job(lane, document.path, document.text, _key(lane, shown))
                answer = (
                    None if any(map(excerpt.misses, still_open)) else self.store.recall(job.key)
                )
                full = packer.add(job, excerpt.rows(still_open)) if answer is None else []
                if not job.parts_out:
                    job.seen, job.found = list(excerpt.shown), list(answer or ())
                    job.is_cached = answer is not None
                yield job
                yield from full
        for packer in packers:
            yield from packer.flush()

    def _sources(self, listing: Listing) -> Iterator[Document]:
        for source in self._selected_then_stale():
            if self.stop.is_set():
                return
            listing.note(source)
            if isinstance(source, Document):
                yield source

    def _selected_then_stale(self) -> Iterator[Document | Skipped]:
        """Git shows no change in a file whose fault was reverted, or whose fix is committed."""
        selection, names = self.selection, {lane.reviewer.name for lane in self.lanes}
        self.store.rename(selection.branch, selection.renames)
        stale = set(
            filter(selection.is_within, self.store.follow(selection.branch, selection.tree))
        )
        for source in selection.documents():
            stale.discard(source.path)
            yield source
        for path in sorted(stale):
            earlier = self.store.findings(selection.branch, path)
            if any(f.is_stale and f.status == "open" and f.agent in names for f in earlier):
                try:
                    text = selection.tree.read(path)
                except Withheld as reason:
                    yield Skipped(path, str(reason))
                else:
                    yield Skipped(path, DELETED) if text is None else Document(path, text)


def _key(lane: Lane, shown: str) -> str:
    profile = lane.profile
    model = f"{profile.endpoint} {profile.model} {profile.reasoning_effort}"
    return _digest(lane.reviewer.prompt, model, REVIEW_RULES, LEGEND, shown)


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()
