"""The books of a running review: stores each answer, and knows what is covered. It blocks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from bob_tui.core.findings.store import Reported
from bob_tui.core.lines import joined
from bob_tui.core.review.batches import Batch, Job, Lane
from bob_tui.core.review.claims import Claims, exists, file_meant
from bob_tui.core.review.sweep import Listing, Sweep
from bob_tui.core.reviews import ReviewProgress, ReviewReport, Skipped
from bob_tui.core.sources.screen import Withheld

NOT_REACHED = "not reviewed: the review stopped first"


class Tally:
    def __init__(self, sweep: Sweep, root: Path) -> None:
        self.listing = Listing()
        self.failures: dict[str, None] = {}
        self.dropped = 0
        self.is_through = False
        """Then a listed file that was never met has gone since it was listed."""
        self._selection, self._store, self._lanes = sweep.selection, sweep.store, sweep.lanes
        self._root = root
        self._out: set[Job] = set()
        self._covered = Counter[str]()
        self._paid: set[str] = set()
        self._failed: dict[str, str] = {}
        self._done = self._found = self._new = self._fixed = self._failed_batches = 0

    @property
    def progress(self) -> ReviewProgress:
        """Safe from any thread."""
        total = max(len(self.listing.paths) * len(self._lanes), self._done)
        subject = self._selection.subject
        return ReviewProgress(subject, self._done, total, self._found, self._failed_batches)

    def open(self, jobs: Iterable[Job]) -> None:
        with self._store.together():
            for job in jobs:
                self._out.add(job)
                if not job.parts_out:
                    self._close(job)

    def answered(self, batch: Batch, claims: Claims) -> None:
        jobs = {part.job.path: part.job for part in batch.parts}
        by_file, meant = dict[str, list[Reported]](), dict[str, str]()
        for claim in claims.items:
            if claim.file not in meant:
                meant[claim.file] = file_meant(claim.file, self._root, jobs, self.listing.paths)
            by_file.setdefault(meant[claim.file], []).append(claim.finding)
        self.dropped += claims.dropped + len(by_file.pop("", ()))
        unplaced = (named for named, path in meant.items() if not path)
        if claims.dropped or not all(exists(named, self._root) for named in unplaced):
            for each in jobs.values():
                each.is_in_doubt = True
        with self._store.together():
            for path, found in by_file.items():
                if job := jobs.get(path):
                    job.found += _without_repeats(found, job.found)
                else:
                    self._keep_stray(batch.lane, path, found)
            for part in batch.parts:
                lines = (range(row.line, row.line + 1) for row in part.rows if row.line)
                part.job.seen += joined(lines)
                self._take_back(part.job)

    def failed(self, batch: Batch, problem: str) -> None:
        name = batch.lane.reviewer.name
        self.failures[f"{name}: {problem}"] = None
        self._failed_batches += 1
        for part in batch.parts:
            part.job.failure = f"{name} failed: {problem}"
            self._take_back(part.job)

    def report(self, *, was_interrupted: bool) -> ReviewReport:
        """It ends the review: what was found in files that are half done is stored too."""
        with self._store.together():
            while self._out:
                job = self._out.pop()
                if job.found:
                    self._settle(job.lane, job.path, job.text, (), job.found)
        selection, listing = self._selection, self.listing
        reviewed = {path for path, lanes in self._covered.items() if lanes == len(self._lanes)}
        left = () if self.is_through else listing.paths - reviewed
        skipped = listing.skipped | dict.fromkeys(left, NOT_REACHED) | self._failed
        findings = self._store.findings(selection.branch)
        return ReviewReport(
            selection.subject,
            selection.branch,
            tuple(
                f for f in findings if f.file in reviewed or f.file in skipped or self._all(f.file)
            ),
            tuple(sorted(reviewed)),
            tuple(Skipped(*item) for item in sorted(skipped.items())),
            tuple(self.failures),
            was_interrupted,
            unchanged=len(reviewed - self._paid),
            new=self._new,
            fixed=self._fixed,
            dropped=self.dropped,
        )

    def _all(self, path: str) -> bool:
        return self._selection.request.mode == "all" and self._selection.is_within(path)

    def _take_back(self, job: Job) -> None:
        job.parts_out -= 1
        if not job.parts_out:
            self._close(job)

    def _close(self, job: Job) -> None:
        # A part that failed may be the very one that would have repeated an earlier finding.
        is_sure = not (job.failure or job.is_in_doubt)
        if job.found or is_sure:
            seen = joined(job.seen) if is_sure else []
            self._settle(job.lane, job.path, job.text, seen, job.found)
        if job.failure:
            self._failed.setdefault(job.path, job.failure)
        else:
            self._covered[job.path] += 1
            if not job.is_cached:
                self._paid.add(job.path)
            if is_sure and not job.is_cached:
                self._store.remember(job.key, job.found)
        self._out.remove(job)
        self._done += 1

    def _keep_stray(self, lane: Lane, path: str, found: Sequence[Reported]) -> None:
        """The reviewer has read another file of the review with its tools."""
        try:
            text = self._selection.tree.read(path)
        except Withheld:
            text = None
        if text is None:
            self.dropped += len(found)
        else:
            self._settle(lane, path, text, (), found)

    def _settle(
        self, lane: Lane, path: str, text: str, seen: Sequence[range], found: Sequence[Reported]
    ) -> None:
        branch, name = self._selection.branch, lane.reviewer.name
        settled = self._store.settle(branch, name, path, text, seen, found)
        self._new += settled.new
        self._fixed += settled.fixed
        self._found += len(found)


def _without_repeats(found: Iterable[Reported], before: Iterable[Reported]) -> list[Reported]:
    """Parts overlap, and a model never words a fault the same way twice."""
    known = {(each.line or each.title, each.severity) for each in before}
    return [each for each in found if (each.line or each.title, each.severity) not in known]
