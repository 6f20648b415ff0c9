"""The output formats of `bob review`. In none can a review that broke off pass for a clean one."""

from pathlib import Path

from bob_tui.cli.reports.markdown import as_markdown
from bob_tui.cli.reports.plain import as_json, as_text
from bob_tui.cli.reports.sarif import as_sarif
from bob_tui.core.redaction import redact
from bob_tui.core.reviews import ReviewReport


def write_report(format_name: str, report: ReviewReport, root: Path) -> str:
    if format_name == "sarif":
        return redact(as_sarif(report, root))
    writers = {"pretty": as_text, "json": as_json, "markdown": as_markdown}
    return redact(writers[format_name](report))
