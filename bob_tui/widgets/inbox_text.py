"""The lines round the cards of the findings screen."""

from collections import Counter

from rich.text import Text

from bob_tui.core.reviews import (
    Finding,
    FindingStatus,
    Handover,
    Inbox,
    ReviewProgress,
    ReviewReport,
    Severity,
)
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import abridged, count
from bob_tui.widgets import theme
from bob_tui.widgets.render.files import path_end
from bob_tui.widgets.render.findings import place, tally
from bob_tui.widgets.render.layout import shorten

_BRANCH_COLUMNS = 30
_TITLE_CHARS = 40

BACKLOG_KEY, BACKLOG_HINT = "plus", ("+", "backlog")


def heading(inbox: Inbox) -> Text:
    counts = Counter[Severity](each.severity for each in inbox.findings if each.status == "open")
    branch = shorten(Text(one_line(inbox.branch), theme.muted), _BRANCH_COLUMNS)
    elsewhere = Text("not checked out" * (not inbox.is_checked_out), theme.faint)
    parts = (Text("Findings", theme.strong), tally(counts), branch, elsewhere)
    return Text("  ").join(filter(None, parts))


def actions(inbox: Inbox, finding: Finding) -> list[tuple[str, str]]:
    """The keys that apply to it, with their hints."""
    is_open = finding.status == "open"
    return [
        ("Enter", "code"),
        *[("f", "have BOB fix it")] * (is_open and inbox.is_checked_out),
        *[("d", "dismiss" if is_open else "change reason")] * (finding.status != "fixed"),
        ("m", "mark fixed" if is_open else "reopen"),
        *[("a", "review again")] * inbox.is_checked_out,
    ]


def handed_over(handover: Handover) -> Text:
    if handover.has_failed:
        return problem(handover.words)
    return Text(f"✓ {one_line(handover.words)}", theme.good)


def code_title(finding: Finding, width: int) -> Text:
    return Text(path_end(place(finding), width), theme.muted)


def dismissal(finding: Finding) -> Text:
    return Text(f"Dismiss {_named(finding)}")


def marked(finding: Finding, status: FindingStatus) -> Text:
    deed = {"open": "Reopened", "fixed": "Marked as fixed", "dismissed": "Dismissed"}[status]
    return Text(f"{deed}: {_named(finding)}", theme.muted)


def problem(words: str) -> Text:
    return Text(f"✗ {one_line(words)}", theme.bad)


def progress(review: ReviewProgress | None, *, is_sending: bool = False) -> Text:
    if review is None:
        return Text("● Sending" * is_sending, theme.accent)
    share = f" {review.done / review.total:.0%}" if review.total else ""
    failed = f"  ✗ {review.failed_batches:,} failed" * bool(review.failed_batches)
    return Text.assemble((f"● Reviewing{share}", theme.accent), (failed, theme.bad))


def outcome(report: ReviewReport) -> Text:
    """A review that ends while the chat is covered must not pass for a clean one."""
    if report.failures:
        return problem(f"The last review is incomplete. {report.failures[0]}")
    if report.was_interrupted:
        return Text("! The last review was interrupted.", theme.warning)
    if report.skipped and not report.reviewed:
        first = report.skipped[0]
        words = f"! Nothing was reviewed. {first.path}: {first.reason}"
        return Text(one_line(words), theme.warning)
    files = count(len(report.reviewed), "file")
    unchanged = f" ({report.unchanged:,} unchanged)" * bool(report.unchanged)
    skipped = f", {len(report.skipped):,} skipped" * bool(report.skipped)
    news = f"{report.new:,} new, {report.fixed:,} fixed"
    return Text(f"Reviewed {files}{unchanged}{skipped}: {news}.", theme.muted)


def _named(finding: Finding) -> str:
    return f"“{one_line(abridged(finding.title, _TITLE_CHARS))}”"
