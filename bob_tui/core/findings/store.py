"""A workspace's findings, by branch, and the reviewers' answers that need not be paid for again.

It blocks, may be used from any thread and by several BOBs at once, and raises `BobError`.
"""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from bob_tui.core.errors import BobError
from bob_tui.core.findings.database import Database, blob
from bob_tui.core.findings.matching import Sighting
from bob_tui.core.findings.places import Version
from bob_tui.core.findings.records import KeptFinding, ReviewedBranch
from bob_tui.core.findings.records import Reported as Reported
from bob_tui.core.findings.records import Settled as Settled
from bob_tui.core.redaction import redact
from bob_tui.core.reviews import SEVERITIES, BacklogLink, Finding, FindingStatus
from bob_tui.core.sources.screen import Withheld
from bob_tui.core.sources.trees import Tree
from bob_tui.core.wire import encode
from bob_tui.core.wording import now_ms

ANSWER_DAYS = 60
MOST_ANSWERS = 500_000


class FindingStore:
    def __init__(self, path: Path) -> None:
        self._database = Database(path)
        self._version = lru_cache(2)(Version)
        """A file comes once for each of its parts and each reviewer."""
        self._just_fixed: set[tuple[str, str, str]] = set()
        self._loaded: tuple[object, list[KeptFinding]] = None, []

    def together(self) -> AbstractContextManager[None]:
        """One transaction for this thread's calls. Other writers wait, so keep it short."""
        return self._database.writing()

    def close(self) -> None:
        self._database.close()

    def recall(self, key: str) -> tuple[Reported, ...] | None:
        where = "FROM answers WHERE key = ?"
        answers = self._database.records(list, f"SELECT body {where}", blob(key))
        # Noting each use would make a review that costs nothing write for every file.
        if answers and self._database.run(f"SELECT 1 {where} AND day < ?", blob(key), _today() - 7):
            self._database.run("UPDATE answers SET day = ? WHERE key = ?", _today(), blob(key))
        return tuple(answers[0]) if answers else None

    def remember(self, key: str, found: Sequence[Reported]) -> None:
        body = encode([report.redacted() for report in found])
        self._database.run("REPLACE INTO answers VALUES (?, ?, ?)", blob(key), _today(), body)

    def note_branch(self, branch: str, *, is_own: bool, base: str, head: str) -> None:
        """Call at the start of each review. It also drops what is no longer of use."""
        run = self._database.run
        with self.together():
            # A review of whole files has no base, and leaves the work tree's diff as it was.
            noted = ReviewedBranch(is_own, base or self.branch(branch).base * is_own, head)
            self._just_fixed.clear()
            run("REPLACE INTO branches VALUES (?, ?)", blob(branch), encode(noted))
            run("DELETE FROM outlines WHERE digest NOT IN (SELECT digest FROM findings)")
            run("DELETE FROM answers WHERE day < ?", _today() - ANSWER_DAYS)
            oldest = "SELECT rowid FROM answers ORDER BY day DESC, rowid DESC LIMIT -1 OFFSET ?"
            run(f"DELETE FROM answers WHERE rowid IN ({oldest})", MOST_ANSWERS)

    def branch(self, name: str) -> ReviewedBranch:
        statement = "SELECT body FROM branches WHERE name = ?"
        return (*self._database.records(ReviewedBranch, statement, blob(name)), ReviewedBranch())[0]

    def branches(self) -> list[str]:
        """Those that have findings."""
        rows = self._database.run("SELECT DISTINCT branch FROM findings")
        return [name.decode(errors="surrogatepass") for (name,) in rows]

    def settle(
        self,
        branch: str,
        agent: str,
        path: str,
        text: str,
        seen: Sequence[range],
        found: Sequence[Reported],
    ) -> Settled:
        """Take in an answer about those lines, which count from 1, of the file's whole `text`."""
        where = "path = ? AND agent = ? AND branch = ?", blob(path), blob(agent), blob(branch)
        if not found and not self._select(*where):
            return Settled()
        sighting = Sighting(path, self._version(text), self._outline, seen)
        with self.together():
            known = self._select(*where)
            reported = self._take_in(branch, agent, sighting, sighting.distinct(found), known)
            before = {kept.finding.id: kept for kept in known}
            new = fixed = 0
            for id in reported.keys() | before.keys():
                was_open = id in before and before[id].is_open
                kept = reported.get(id) or sighting.unreported(before[id])
                if kept != before.get(id):
                    self._put(branch, kept)
                key = branch, id, sighting.version.digest
                if was_open and not kept.is_open:
                    fixed += 1
                    self._just_fixed.add(key)
                elif kept.is_open and not was_open and key in self._just_fixed:
                    fixed -= 1
                    self._just_fixed.remove(key)
                elif kept.is_open and not was_open:
                    new += 1
            if reported:
                outline = sighting.version.digest, sighting.version.outline
                self._database.run("INSERT OR IGNORE INTO outlines VALUES (?, ?)", *outline)
        return Settled(new, fixed)

    def rename(self, branch: str, origins: Mapping[str, str]) -> None:
        """`origins` gives the old name for each new one."""
        for new, old in origins.items():
            for kept in self._select("path = ? AND +branch = ?", blob(old), blob(branch)):
                moved = replace(kept.finding, file=new)
                self._put(branch, replace(kept, finding=moved, is_missing=False))

    def follow(self, branch: str, tree: Tree, *, only_missing: bool = False) -> list[str]:
        """Check each line against its file. Give the files whose open findings are stale."""
        by_path: dict[str, list[KeptFinding]] = {}
        for kept in self.kept(branch):
            if kept.is_missing or not only_missing:
                by_path.setdefault(kept.finding.file, []).append(kept)
        changes: list[tuple[KeptFinding, KeptFinding]] = []
        for (path, known), text in zip(by_path.items(), tree.read_each(by_path), strict=True):
            if isinstance(text, Withheld):
                continue
            if text is None:
                now = [replace(kept, is_missing=True) for kept in known]
            else:
                now = list(map(Sighting(path, Version(text), self._outline).followed, known))
            changes += [(old, new) for old, new in zip(known, now, strict=True) if old != new]
        if changes:
            with self.together():
                for old, new in changes:
                    if self._one(branch, old.finding.id) == old:  # or a review has got there first
                        self._put(branch, new)
        return sorted({finding.file for finding in self.findings(branch) if finding.is_stale})

    def findings(self, branch: str, path: str | None = None) -> list[Finding]:
        """Of every status, by reviewer, then severity, file and line."""
        if path is None:
            known = self.kept(branch)
        else:
            known = self._select("path = ? AND +branch = ?", blob(path), blob(branch))
        return sorted((kept.shown for kept in known), key=lambda f: (f.agent, worst_first(f)))

    def still_open(self, branch: str) -> list[Finding]:
        """The worst first."""
        return sorted((kept.finding for kept in self.kept(branch) if kept.is_open), key=worst_first)

    def kept(self, branch: str) -> Sequence[KeptFinding]:
        state, (loaded_at, loaded) = (branch, self._database.state()), self._loaded
        if state != loaded_at:
            loaded = self._select("branch = ?", blob(branch))
            self._loaded = state, loaded
        return loaded

    def finding(self, branch: str, id: str) -> Finding:
        return self._required(branch, id).shown

    def line_in(self, text: str, branch: str, id: str) -> int | None:
        kept = self._required(branch, id)
        return Sighting(kept.finding.file, Version(text), self._outline).place_of(kept).line

    def mark(self, branch: str, id: str, status: FindingStatus, reason: str = "") -> None:
        with self.together():
            kept = self._required(branch, id)
            if status == "open" and kept.is_missing:
                raise BobError(f"{kept.finding.file} is gone, so its findings cannot be reopened.")
            finding = replace(
                kept.finding,
                status=status,
                reason=redact(reason.strip()) if status == "dismissed" else "",
                is_stale=status == "open" and kept.digest != kept.followed_to,
            )
            self._put(branch, replace(kept, finding=finding, marked_ms=now_ms(), is_unlisted=False))

    def link(self, branch: str, id: str, link: BacklogLink) -> None:
        with self.together():
            kept = self._required(branch, id)
            self._put(branch, replace(kept, finding=replace(kept.finding, link=link)))

    def listed(self, branch: str) -> list[Finding]:
        """The open ones that nobody has taken off the todo list, the worst first."""
        wanted = (kept for kept in self.kept(branch) if kept.is_open and not kept.is_unlisted)
        return sorted((kept.finding for kept in wanted), key=worst_first)

    def stamp(self, branch: str) -> str:
        """Names the branch in TASKS.md, in a way that nobody else can guess."""
        run = self._database.run
        while not (rows := run("SELECT stamp FROM stamps WHERE branch = ?", blob(branch))):
            run("INSERT OR IGNORE INTO stamps VALUES (?, ?)", blob(branch), str(uuid.uuid4()))
        return str(rows[0][0])

    def heed(self, stamp: str, ticked: Iterable[str], removed: Iterable[str]) -> None:
        """Take in what a person did to the lines of the branch with that stamp."""
        with self.together():
            for (name,) in self._database.run("SELECT branch FROM stamps WHERE stamp = ?", stamp):
                branch = name.decode(errors="surrogatepass")
                for id in ticked:
                    if (kept := self._one(branch, id)) and kept.finding.status == "open":
                        self.mark(branch, id, "fixed")
                for id in removed:
                    if kept := self._one(branch, id):
                        self._put(branch, replace(kept, is_unlisted=True))

    def _take_in(
        self,
        branch: str,
        agent: str,
        sighting: Sighting,
        reports: Sequence[Reported],
        known: Sequence[KeptFinding],
    ) -> dict[str, KeptFinding]:
        pairs, rest = sighting.pair(reports, sorted(known, key=lambda kept: not kept.is_open))
        if rest:
            more, rest = sighting.pair(rest, self._relatives(branch, agent, sighting, rest))
            pairs += [(report, replace(kept, is_unlisted=False)) for report, kept in more]
        reported = {kept.finding.id: sighting.again(kept, report) for report, kept in pairs}
        for report in sorted(rest, key=lambda report: report.line or 0):
            kept = sighting.new(agent, report, partial(self._is_taken, branch, reported))
            reported[kept.finding.id] = kept
        return reported

    def _relatives(
        self, branch: str, agent: str, sighting: Sighting, reports: Iterable[Reported]
    ) -> list[KeptFinding]:
        """Those of this file on other branches or under an earlier name, the last judged first."""
        found = self._select(
            "path = ? AND agent = ? AND NOT EXISTS "
            "(SELECT 1 FROM findings AS here WHERE here.branch = ? AND here.id = findings.id)",
            *(blob(sighting.path), blob(agent), blob(branch)),
        )
        for mark in {sighting.version.mark_of(report.line) for report in reports}:
            found += self._select(
                "missing_mark = ? AND +branch = ? AND agent = ? AND path != ?",
                *(mark, blob(branch), blob(agent), blob(sighting.path)),
            )
        newest = {kept.finding.id: kept for kept in sorted(found, key=lambda kept: kept.marked_ms)}
        return sorted(newest.values(), key=lambda kept: -kept.marked_ms)

    def _is_taken(self, branch: str, reported: dict[str, KeptFinding], id: str) -> bool:
        return id in reported or self._one(branch, id) is not None

    def _required(self, branch: str, id: str) -> KeptFinding:
        if kept := self._one(branch, id):
            return kept
        raise BobError(f"There is no finding {id} here. Open the findings again.")

    def _one(self, branch: str, id: str) -> KeptFinding | None:
        found = self._select("branch = ? AND id = ?", blob(branch), id) if id.isascii() else ()
        return found[0] if found else None

    def _select(self, where: str, *values: object) -> list[KeptFinding]:
        statement = f"SELECT body FROM findings WHERE {where}"
        return self._database.records(KeptFinding, statement, *values)

    def _put(self, branch: str, kept: KeptFinding) -> None:
        finding = kept.finding
        self._database.run(
            "REPLACE INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(blob(branch), finding.id, blob(finding.file), blob(finding.agent), kept.digest),
            *(kept.mark if kept.is_missing else None, encode(kept)),
        )

    def _outline(self, digest: str) -> bytes:
        rows = self._database.run("SELECT marks FROM outlines WHERE digest = ?", digest)
        return rows[0][0] if rows else b""


def worst_first(finding: Finding) -> tuple[int, str, int, str]:
    return SEVERITIES.index(finding.severity), finding.file, finding.line or 0, finding.id


def _today() -> int:
    return now_ms() // 86_400_000
