"""What every format says of a report."""

from collections import Counter

from bob_tui.core.reviews import SEVERITIES, Finding, ReviewReport
from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.wording import count

SYMBOLS = {"error": "✗", "warning": "!", "info": "i"}
_NOUNS = {"error": "error", "warning": "warning", "info": "info finding"}


def open_findings(report: ReviewReport) -> list[Finding]:
    return [finding for finding in report.findings if finding.status == "open"]


def by_reviewer(report: ReviewReport) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in open_findings(report):
        groups.setdefault(finding.agent, []).append(finding)
    return groups


def problems(report: ReviewReport) -> list[str]:
    """Empty only for a whole review."""
    return [*report.failures, *["The review was interrupted."] * report.was_interrupted]


def place_of(finding: Finding) -> str:
    return one_line(finding.file) + f":{finding.line}" * (finding.line is not None)


def title_of(finding: Finding) -> str:
    return one_line(clean(finding.title))


def conclusion(report: ReviewReport) -> str:
    """Only BOB's own words, so it is safe in every format."""
    severities = Counter(finding.severity for finding in open_findings(report))
    sentences = ["The review is incomplete."] * bool(problems(report))
    if severities:
        kinds = ", ".join(count(severities[s], _NOUNS[s]) for s in SEVERITIES if severities[s])
        sentences.append(f"Open: {kinds} ({report.new:,} new).")
    elif not sentences:
        sentences.append("No open findings." if report.reviewed else "There is nothing to review.")
    sentences.append(
        f"{count(len(report.reviewed), 'file')} reviewed, {len(report.skipped):,} skipped."
    )
    if report.fixed:
        sentences.append(
            f"{count(report.fixed, 'earlier finding is', 'earlier findings are')} fixed."
        )
    if dismissed := sum(finding.status == "dismissed" for finding in report.findings):
        are = count(dismissed, "dismissed finding is", "dismissed findings are")
        sentences.append(f"{are} left out.")
    if report.cost:
        sentences.append(f"It cost ${max(report.cost, 0.01):,.2f}.")
    return " ".join(sentences)
