"""What a reviewer's answer about one file means for the findings that are known."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from bob_tui.core.findings.database import blob
from bob_tui.core.findings.likeness import gist, is_repeat, likeness
from bob_tui.core.findings.places import Place, Version
from bob_tui.core.findings.records import KeptFinding, Reported
from bob_tui.core.frozen import frozen
from bob_tui.core.lines import joined
from bob_tui.core.reviews import SEVERITIES, Finding

SLACK_LINES = 2
"""A reviewer may point at another line of the same statement next time."""
WANDER_LINES = 10


@frozen
class Sighting:
    """A file as it is now, and the lines of it that a reviewer was shown."""

    path: str
    version: Version
    outline_of: Callable[[str], bytes]
    seen: Sequence[range] = ()

    def place_of(self, kept: KeptFinding) -> Place:
        if kept.reported_line is None:
            return Place(range(0), None, is_intact=not kept.is_missing or self._is_as(kept))
        return self.version.place_of(kept.reported_line, kept.digest, self.outline_of)

    def followed(self, kept: KeptFinding) -> KeptFinding:
        if kept.followed_to == self.version.digest and not kept.is_missing:
            return kept
        place = self.place_of(kept)
        if kept.is_missing and kept.finding.status == "open" and not place.is_intact:
            kept = kept.fixed()
        is_stale = kept.finding.status == "open" and not self._is_as(kept)
        return replace(
            kept,
            finding=replace(kept.finding, line=place.line, is_stale=is_stale),
            followed_to=self.version.digest,
            passed_over=(),
            is_missing=False,
        )

    def distinct(self, found: Iterable[Reported]) -> list[Reported]:
        by_line: dict[int | None, list[Reported]] = {}
        for report in sorted(found, key=lambda report: SEVERITIES.index(report.severity)):
            report = replace(report.redacted(), line=self.version.checked(report.line))
            others = by_line.setdefault(report.line, [])
            if not any(is_repeat(report, other) for other in others):
                others.append(report)
        return [report for reports in by_line.values() for report in reports]

    def pair(
        self, reports: Sequence[Reported], known: Sequence[KeptFinding]
    ) -> tuple[list[tuple[Reported, KeptFinding]], list[Reported]]:
        """One to one, the surest first, and then by the order of `known`. Also gives the rest."""
        chosen: dict[int, KeptFinding] = {}
        used = set()
        for _, rank, at in sorted(self._candidates(reports, known) if reports else ()):
            if at not in chosen and known[rank].finding.id not in used:
                chosen[at] = known[rank]
                used.add(known[rank].finding.id)
        rest = [report for at, report in enumerate(reports) if at not in chosen]
        return [(reports[at], kept) for at, kept in chosen.items()], rest

    def new(self, agent: str, report: Reported, is_taken: Callable[[str], bool]) -> KeptFinding:
        """Its id comes from what it says and where, so that a fresh checkout gives the same."""
        mark = self.version.mark_of(report.line) if report.line else 0
        seeds = (f"{agent}\0{self.path}\0{mark}\0{gist(report.title)}\0{n}" for n in count())
        ids = (hashlib.sha256(blob(seed)).hexdigest()[:8] for seed in seeds)
        finding = Finding(next(id for id in ids if not is_taken(id)), agent, "info", "", None, "")
        return self.again(KeptFinding(finding, "", None, 0, ""), report)

    def again(self, kept: KeptFinding, report: Reported) -> KeptFinding:
        """One that was dismissed keeps the words that the user judged."""
        finding = replace(kept.finding, file=self.path, line=report.line, is_stale=False)
        if finding.status != "dismissed":
            finding = replace(finding, status="open", **vars(report))
        digest = self.version.digest
        return KeptFinding(
            *(finding, digest, report.line, self.version.mark_of(report.line), digest),
            marked_ms=kept.marked_ms,
            is_unlisted=kept.is_unlisted and kept.finding.status == "open",
        )

    def unreported(self, kept: KeptFinding) -> KeptFinding:
        kept = self.followed(kept)
        if not kept.is_open or self._is_as(kept):
            return kept
        if kept.reported_line is None:  # its place is the whole file, which may come in parts
            ends = kept.passed_over
            passed = joined([*map(range, ends[::2], ends[1::2]), *self.seen])
            if any(part.start <= 1 and len(self.version.marks) < part.stop for part in passed):
                return kept.fixed()
            return replace(kept, passed_over=tuple(n for p in passed for n in (p.start, p.stop)))
        place = self.place_of(kept)
        return kept.fixed() if not place.is_intact or self._saw(place) else kept

    def _is_as(self, kept: KeptFinding) -> bool:
        return kept.digest == self.version.digest

    def _saw(self, place: Place) -> bool:
        return any(place.line in part for part in self.seen) if place.line else False

    def _candidates(
        self, reports: Sequence[Reported], known: Sequence[KeptFinding]
    ) -> Iterator[tuple[float, int, int]]:
        for rank, kept in enumerate(known):
            place = self.place_of(kept)
            lines, slack = place.lines, SLACK_LINES * self._saw(place)
            near = range(lines.start - slack, lines.stop + slack) if lines else lines
            for at, report in enumerate(reports):
                if report.line is None or kept.reported_line is None:
                    doubt = 0.0 if report.line == kept.reported_line else 0.4
                elif report.line not in near and not _has_wandered(place, report, kept):
                    continue
                else:
                    away = abs(report.line - (place.line or 0))
                    doubt = 0.3 * away / (away + 1) + 0.05 * (not place.is_intact)
                if alike := likeness(report, kept.finding):
                    yield doubt - alike, rank, at


def _has_wandered(place: Place, report: Reported, kept: KeptFinding) -> bool:
    """A line that was both moved and edited leaves no trace but its title, and being close."""
    is_close = abs((report.line or 0) - (place.line or 0)) <= WANDER_LINES
    return is_close and not place.is_intact and gist(report.title) == gist(kept.finding.title)
