"""Which findings are listed, and what to say when none is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text

from bob_tui.core.frozen import frozen
from bob_tui.core.reviews import SEVERITIES, Finding, Inbox
from bob_tui.core.sanitise import one_line
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import shorten

KEYS = ("r", "s", "t")

_STATUSES = ("open", "fixed", "dismissed")
_HOW_TO_REVIEW = "In the chat, /review looks at your changes, and /review all at every file."


@frozen
class Filters:
    """An empty one lets all through."""

    reviewer: str = ""
    severity: str = ""
    status: str = "open"

    def after_key(self, key: str, findings: Sequence[Finding]) -> "Filters":
        if key == "r":
            reviewers = dict.fromkeys(finding.agent for finding in findings)
            return replace(self, reviewer=next_of(["", *reviewers], self.reviewer))
        if key == "s":
            return replace(self, severity=next_of(["", *SEVERITIES], self.severity))
        return replace(self, status=next_of([*_STATUSES, ""], self.status))

    def apply(self, findings: Sequence[Finding]) -> list[Finding]:
        return [
            finding
            for finding in findings
            if self.reviewer in ("", finding.agent)
            and self.severity in ("", finding.severity)
            and self.status in ("", finding.status)
        ]

    def line(self, width: int) -> Text:
        rest = Text.assemble(
            *("   ", _filter("s", "severity", self.severity)),
            *("   ", _filter("t", "status", self.status)),
        )
        reviewer = _filter("r", "reviewer", one_line(self.reviewer))
        return shorten(Text.assemble(shorten(reviewer, width - rest.cell_len), rest), width)

    def why_none(self, inbox: Inbox, *, is_reviewing: bool) -> Text:
        statuses = Counter[str](finding.status for finding in inbox.findings)
        if inbox.findings and (self.reviewer or self.severity or self.status != "open"):
            lines = ["No finding matches these filters.", "r, s and t change them."]
        elif inbox.findings:
            closed = " and ".join(f"{statuses[s]:,} {s}" for s in _STATUSES if statuses[s])
            lines = ["No open findings.", f"t shows the {closed}."]
        elif is_reviewing:
            lines = ["No findings yet.", "They appear here as the review goes on."]
        else:
            lines = ["No findings.", *[_HOW_TO_REVIEW] * inbox.is_checked_out]
        lines += ["v opens the branch's diff."] * inbox.has_diff
        return Text.assemble("\n", lines[0], ("".join(f"\n{s}" for s in lines[1:]), theme.muted))


def next_of(choices: Sequence[str], current: str) -> str:
    return choices[(choices.index(current) + 1) % len(choices) if current in choices else 0]


def _filter(key: str, name: str, value: str) -> Text:
    shown = (value, theme.strong) if value else ("all", theme.muted)
    return Text.assemble((key, theme.key), (f" {name}: ", theme.muted), shown)
