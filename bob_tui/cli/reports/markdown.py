"""A report as a comment on a pull request.

Hosts link addresses, @names and #numbers even where they are escaped, and some obey a line such as
/merge. So outside text goes into code, except for its plain words.
"""

import re
from collections.abc import Iterator, Sequence

from bob_tui.cli.reports.outline import (
    SYMBOLS,
    by_reviewer,
    conclusion,
    place_of,
    problems,
    title_of,
)
from bob_tui.core.markdown_code import code_block, code_span
from bob_tui.core.reviews import Finding, ReviewReport
from bob_tui.core.sanitise import clean, one_line

MOST_LISTED = 100
_WORD = re.compile(r"(?P<code>`[^`]+`[.,;:]?(?!\S))|\S+")
_PLAIN = re.compile(r"[(\"']?[^\W_]+(?:['’-][^\W_]+)*[\"').,;:!?]*")


def as_markdown(report: ReviewReport) -> str:
    blocks = [f"## Review of {inline(report.subject)}", conclusion(report)]
    blocks += _listing("What went wrong", [inline(problem) for problem in problems(report)])
    for reviewer, findings in by_reviewer(report).items():
        blocks.append(f"### {inline(reviewer)}")
        for finding in findings:
            mark = f"{SYMBOLS[finding.severity]} {finding.severity.title()}"
            blocks.append(f"#### {mark}: {inline(title_of(finding))}")
            blocks += (f"In {code_span(place_of(finding))}", *explanation(finding))
    skipped = [
        f"{code_span(one_line(each.path))}: {inline(each.reason)}" for each in report.skipped
    ]
    blocks += _listing("Skipped", skipped)
    blocks += _listing("Reviewed", [code_span(one_line(path)) for path in report.reviewed])
    return "\n\n".join(blocks)


def explanation(finding: Finding) -> Iterator[str]:
    for label, said in (("Why", finding.detail), ("Fix", finding.suggestion)):
        if "\n" in (text := clean(said).strip()):
            yield f"**{label}:**\n\n{code_block(text, 'text')}"
        elif text:
            yield f"**{label}:** {inline(text)}"


def inline(text: str) -> str:
    """For the middle of a line: at its start, "1." would open a list."""
    return _WORD.sub(_as_text, one_line(text))


def _as_text(match: re.Match[str]) -> str:
    word = match[0]
    if match["code"] or _PLAIN.fullmatch(word):
        return word
    stem = word.rstrip(".,;:") or word
    return code_span(stem) + word[len(stem) :]


def _listing(heading: str, items: Sequence[str]) -> list[str]:
    """Hosts limit a comment's length."""
    rows = [f"- {item}" for item in items[:MOST_LISTED]]
    if (more := len(items) - MOST_LISTED) > 0:
        rows.append(f"- and {more:,} more, which `--format json` lists")
    return [f"### {heading}", "\n".join(rows)] * bool(rows)
