"""The values that describe workspace reviews and their findings to a front end."""

from typing import Literal

from bob_tui.core.plans import PlanItem
from bob_tui.core.state import FileChange, Usage
from bob_tui.core.wire import record

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
"""The worst first."""
FindingStatus = Literal["open", "fixed", "dismissed"]


@record
class BacklogLink:
    id: str
    url: str

    @property
    def label(self) -> str:
        return f"#{self.id}"


@record
class Finding:
    id: str
    agent: str
    severity: Severity
    file: str
    line: int | None
    title: str
    detail: str = ""
    suggestion: str = ""
    status: FindingStatus = "open"
    reason: str = ""
    """Why it was dismissed."""
    is_stale: bool = False
    """Its file has changed since a reviewer saw it."""
    link: BacklogLink | None = None
    """The item that it became, in the backlog that it was last sent to."""


@record
class Parcel:
    """A finding as a backlog would get it. Just this is sent, whatever changes meanwhile."""

    branch: str
    finding: Finding
    item: PlanItem
    text: str
    connection: str
    place: str
    connections: tuple[str, ...]
    is_locked: bool = False
    """The token waits for the passphrase."""


@record
class Handover:
    words: str
    has_failed: bool = False


@record
class FindingsSummary:
    """The open findings of the branch in view: the checked-out one, or one just reviewed."""

    branch: str = ""
    is_checked_out: bool = True
    errors: int = 0
    warnings: int = 0
    infos: int = 0
    first: tuple[Finding, ...] = ()
    """As many of the worst as a side pane can show."""
    revision: int = 0
    """Changes with any finding, so that a full list knows when to ask again."""


@record
class Inbox:
    branch: str
    findings: tuple[Finding, ...]
    """Of every status, by reviewer, then severity, file and line."""
    is_checked_out: bool = True
    branches: tuple[str, ...] = ()
    """All that have findings, and the checked-out one."""
    has_diff: bool = False
    """It was reviewed from a merge base, so its diff can be read."""


@record
class FindingCode:
    """A finding's file: as it is now, or in the commit that was reviewed."""

    text: str
    line: int | None
    problem: str = ""
    """Why there is no text."""


@record
class BranchDiff:
    change: FileChange
    findings: tuple[Finding, ...]


@record
class ReviewRequest:
    mode: Literal["", "git", "all"] = ""
    """Left empty, git in a repository and all outside one."""
    paths: tuple[str, ...] = ()
    base: str = ""
    head: str = ""


@record
class ReviewSize:
    request: ReviewRequest
    subject: str
    """Such as "uncommitted changes in src"."""
    reviewers: tuple[str, ...] = ()
    files: int = 0
    unchanged: int = 0
    """Those of the files that cost nothing, as every reviewer has seen them."""
    skipped: int = 0
    requests: int = 0
    tokens: int = 0
    cost: float | None = None
    is_large: bool = False


@record
class ReviewProgress:
    subject: str
    done: int = 0
    total: int = 0
    """Both count each file once for each reviewer. The total is 0 until it is known."""
    found: int = 0
    failed_batches: int = 0


@record
class Skipped:
    path: str
    reason: str


@record
class ReviewReport:
    subject: str
    branch: str = ""
    findings: tuple[Finding, ...] = ()
    """Of every status in the scope, earlier ones too."""
    reviewed: tuple[str, ...] = ()
    """What every reviewer has seen as it is, in this run or before."""
    skipped: tuple[Skipped, ...] = ()
    """Also what a failure or an interrupt left out."""
    failures: tuple[str, ...] = ()
    """Why batches failed, each cause once."""
    was_interrupted: bool = False
    unchanged: int = 0
    new: int = 0
    fixed: int = 0
    dropped: int = 0
    """Findings that named no file of the review, or no fault."""
    usage: Usage = Usage()
    cost: float | None = None
