"""A report as text for people, and as JSON for scripts."""

import json
from collections.abc import Iterator

from bob_tui.cli.reports.outline import (
    SYMBOLS,
    by_reviewer,
    conclusion,
    place_of,
    problems,
    title_of,
)
from bob_tui.core.reviews import Finding, ReviewReport
from bob_tui.core.sanitise import clean, one_line

_FIELDS = ("id", "agent", "severity", "file", "line", "title", "detail", "suggestion", "status")


def as_json(report: ReviewReport) -> str:
    findings = sorted(report.findings, key=lambda finding: finding.status != "open")
    # ASCII escapes carry the text unchanged, and keep control codes from a terminal.
    return json.dumps(
        {
            "findings": [{name: getattr(each, name) for name in _FIELDS} for each in findings],
            "reviewed": report.reviewed,
            "skipped": [{"path": each.path, "reason": each.reason} for each in report.skipped],
            "problems": problems(report),
        }
    )


def as_text(report: ReviewReport) -> str:
    """The findings come last, so that they are what a terminal still shows."""
    files = [f"Review of {one_line(report.subject)}"]
    files += (f"  reviewed  {one_line(path)}" for path in report.reviewed)
    files += (f"  skipped   {one_line(s.path)}: {one_line(s.reason)}" for s in report.skipped)
    blocks = ["\n".join(files)]
    for reviewer, findings in by_reviewer(report).items():
        blocks.append("\n".join((one_line(reviewer), *(r for f in findings for r in _rows(f)))))
    return "\n\n".join((*blocks, conclusion(report)))


def _rows(finding: Finding) -> Iterator[str]:
    """A model's words never start a line, where they could pass for BOB's or steer a CI log."""
    mark = f"{SYMBOLS[finding.severity]} {finding.severity}"
    yield f"  {mark}  {place_of(finding)}  {title_of(finding)}"
    for sign, text in (("│", finding.detail), ("→", finding.suggestion)):
        for index, line in enumerate(clean(text).strip().splitlines()):
            yield f"    {'│' if index else sign} {line}".rstrip()
