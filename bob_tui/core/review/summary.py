"""Words a review's report for the transcript."""

from collections import Counter
from collections.abc import Iterator

from bob_tui.core.reviews import SEVERITIES, ReviewReport
from bob_tui.core.state import ToolStatus
from bob_tui.core.tools.base import Outcome
from bob_tui.core.wording import count, listed

_NOUNS = {"error": "error", "warning": "warning", "info": "info finding"}
_MOST_CAUSES = 3


def outcome_of(report: ReviewReport) -> Outcome:
    """The step's one line, and all that is behind it."""
    found = sum(finding.status == "open" for finding in report.findings)
    status: ToolStatus = "error" if report.failures else "success"
    parts = [count(len(report.reviewed), "file")]
    if report.skipped:
        parts.append(f"{len(report.skipped):,} skipped")
    if report.was_interrupted or report.failures:
        status = "interrupted" if report.was_interrupted else status
        parts += [count(found, "finding")] * bool(found)
        parts.append("interrupted" if report.was_interrupted else "incomplete")
    elif report.reviewed or found:
        parts.append(count(found, "finding") if found else "no findings")
    return Outcome("\n\n".join(_sections(report)), ", ".join(parts), status)


def closing_words(report: ReviewReport) -> str:
    """Empty where the review broke off with nothing to show."""
    severities = Counter(f.severity for f in report.findings if f.status == "open")
    is_whole = not (report.failures or report.was_interrupted)
    sentences = []
    if severities:
        kinds = ", ".join(count(severities[s], _NOUNS[s]) for s in SEVERITIES if severities[s])
        sentences.append(f"Open: {kinds} ({report.new:,} new).")
    elif is_whole and report.reviewed:
        sentences.append(f"No open findings in {count(len(report.reviewed), 'file')}.")
    elif is_whole:
        sentences.append(f"There is nothing to review in {report.subject}.")
    if report.fixed:
        sentences.append(
            f"{count(report.fixed, 'earlier finding is', 'earlier findings are')} fixed."
        )
    if report.dropped:
        sentences.append(_dropped(report.dropped))
    if severities:
        sentences.append("/findings opens them.")
    return " ".join(sentences)


def problem_of(report: ReviewReport) -> str:
    """Reviewers that share a model mostly fail for the same cause."""
    names: dict[str, list[str]] = {}
    for failure in report.failures:
        name, _, cause = failure.partition(": ")
        names.setdefault(cause, []).append(name)
    causes = [f"{listed(who, 6)}: {cause}".removesuffix(": ") for cause, who in names.items()]
    again = "A new review sends only what is missing."
    return " ".join(("The review is incomplete.", *causes[:_MOST_CAUSES], again))


def _sections(report: ReviewReport) -> Iterator[str]:
    if report.failures:
        yield "\n  ".join(("Failed", *report.failures))
    if report.dropped:
        yield _dropped(report.dropped)
    by_reason: dict[str, list[str]] = {}
    for each in report.skipped:
        by_reason.setdefault(each.reason, []).append(each.path)
    for reason, paths in by_reason.items():
        yield "\n  ".join((f"Skipped {count(len(paths), 'file')}: {reason}", *paths))
    free = f", {report.unchanged:,} unchanged since an earlier review" * bool(report.unchanged)
    yield "\n  ".join((f"Reviewed {count(len(report.reviewed), 'file')}{free}", *report.reviewed))


def _dropped(number: int) -> str:
    return f"Dropped {count(number, 'finding')} that named no file of this review or no fault."
