"""What the findings' database holds. Record and field names are part of its format."""

from dataclasses import replace

from bob_tui.core.frozen import frozen
from bob_tui.core.redaction import redact
from bob_tui.core.reviews import Finding, Severity
from bob_tui.core.wire import record


@record
class Reported:
    severity: Severity
    line: int | None
    title: str
    detail: str = ""
    suggestion: str = ""

    def redacted(self) -> "Reported":
        texts = map(redact, (self.title, self.detail, self.suggestion))
        return Reported(self.severity, self.line, *texts)


@record
class KeptFinding:
    finding: Finding
    digest: str
    """Of its file when it was last reported."""
    reported_line: int | None
    mark: int
    """Stands for the text of that line."""
    followed_to: str
    """The digest of the file that its present line counts in."""
    passed_over: tuple[int, ...] = ()
    """Where it has no line: the ends of the stretches of that file reviewed without a report."""
    is_missing: bool = False
    """Its file is. That may be a stash or a checkout under way, so the status is left as it is."""
    marked_ms: int = 0
    """When a person last set its status."""
    is_unlisted: bool = False
    """A person has taken it out of TASKS.md."""

    @property
    def shown(self) -> Finding:
        is_gone = self.is_missing and self.finding.status == "open"
        return replace(self.finding, status="fixed", is_stale=False) if is_gone else self.finding

    @property
    def is_open(self) -> bool:
        return self.finding.status == "open" and not self.is_missing

    def fixed(self) -> "KeptFinding":
        return replace(self, finding=replace(self.finding, status="fixed", is_stale=False))


@record
class ReviewedBranch:
    is_own: bool = True
    base: str = ""
    head: str = ""


@frozen
class Settled:
    new: int = 0
    """Those that were reopened too."""
    fixed: int = 0
    """Less those that an earlier part of the file had fixed and this one reports. Sums are true."""
