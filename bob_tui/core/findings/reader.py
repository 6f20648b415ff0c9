"""Puts stored findings together with the code of their branch. All of it blocks."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bob_tui.core.errors import BobError, ToolError
from bob_tui.core.findings.quoting import CAUTION, place_of, quoted
from bob_tui.core.findings.store import FindingStore
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.overviews import ChangedFile
from bob_tui.core.reviews import (
    SEVERITIES,
    BranchDiff,
    Finding,
    FindingCode,
    FindingsSummary,
    Inbox,
)
from bob_tui.core.sanitise import one_line
from bob_tui.core.sources.screen import Screen, Withheld
from bob_tui.core.sources.trees import WorkTree, branch_files, branch_key, change_between, tree_of

PANE_FINDINGS = 40
FIX_CHARS = 4000


class Reader:
    def __init__(self, path: Path, folder: MemoryFolder) -> None:
        self.store = FindingStore(path)
        self._folder = folder

    def screen(self) -> Screen:
        return Screen(self._folder.workspace, self._folder.name)

    def checked_out(self) -> str:
        return branch_key(self._folder.workspace.root)

    def check_lines(self, checked_out: str) -> None:
        self.store.follow(checked_out, WorkTree(self.screen()))

    def summary(self, branch: str, checked_out: str) -> tuple[FindingsSummary, list[Finding]]:
        """Also gives all that it was made from."""
        still_open = self.store.still_open(branch)
        counts = Counter(finding.severity for finding in still_open)
        errors, warnings, infos = (counts[severity] for severity in SEVERITIES)
        first = tuple(still_open[:PANE_FINDINGS])
        summary = FindingsSummary(branch, branch == checked_out, errors, warnings, infos, first)
        return summary, self.store.findings(branch)

    def inbox(self, branch: str, checked_out: str) -> Inbox:
        if branch != checked_out:
            with suppress(ToolError):  # its files may have been looked for during a checkout
                tree = tree_of(self.screen(), self._head(branch))
                self.store.follow(branch, tree, only_missing=True)
        return Inbox(
            branch,
            tuple(self.store.findings(branch)),
            branch == checked_out,
            tuple(sorted({checked_out, *self.store.branches()})),
            has_diff=bool(self.store.branch(branch).base),
        )

    def code(self, branch: str, id: str) -> FindingCode:
        path, head = self.store.finding(branch, id).file, self._head(branch)
        try:
            text = tree_of(self.screen(), head).read(path)
        except Withheld as reason:
            return FindingCode("", None, f"{path} is not shown: {reason}.")
        except ToolError:
            return FindingCode("", None, _out_of_reach(branch))
        if text is None:
            where = f"is in no commit of {branch}" if head else "is no longer there"
            return FindingCode("", None, f"{path} {where}.")
        return FindingCode(text, self.store.line_in(text, branch, id))

    def changed_files(self, branch: str) -> tuple[ChangedFile, ...]:
        try:
            return branch_files(self.screen(), self._base(branch), self._head(branch))
        except ToolError:
            raise BobError(_out_of_reach(branch)) from None

    def diff(self, branch: str, path: str) -> BranchDiff:
        screen, ends = self.screen(), (self._base(branch), self._head(branch))
        try:
            old, new = (tree_of(screen, commit).read(path) for commit in ends)
        except Withheld as reason:
            raise BobError(f"{path} is not shown: {reason}.") from None
        except ToolError:
            raise BobError(_out_of_reach(branch)) from None
        findings = tuple(
            replace(finding, line=self.store.line_in(new or "", branch, finding.id))
            for finding in self.store.findings(branch, path)
        )
        return BranchDiff(change_between(path, old, new), findings)

    def fix_prompt(self, branch: str, id: str) -> str:
        if branch != self.checked_out():
            raise BobError(
                f"That finding is about {branch}, which is not checked out. Check it out first."
            )
        finding = self.store.finding(branch, id)
        if finding.status != "open":
            raise BobError(f"That finding is {finding.status}. Reopen it to have it fixed.")
        place = one_line(place_of(finding))
        return f"Fix the finding at {place}.\n\n{quoted(finding, FIX_CHARS)}\n\n{CAUTION}"

    def _head(self, branch: str) -> str:
        """Empty for the work tree. Where that was reviewed and has been left, the branch's tip."""
        return "" if branch == self.checked_out() else self.store.branch(branch).head or branch

    def _base(self, branch: str) -> str:
        if base := self.store.branch(branch).base:
            return base
        raise BobError("These findings are not from a review of a branch, so they have no diff.")


def _out_of_reach(branch: str) -> str:
    return f"git cannot read the code of {branch or 'that review'}. Fetch it and review it again."
