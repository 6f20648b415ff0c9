"""Where the road meets the review gate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from bob_tui.core.state import Approval, Verdict
from bob_tui.core.storage.records import Step
from bob_tui.core.tools.base import Outcome, Progress


class Gate(Protocol):
    """One turn's. `errand` is the task of the sub-agent that makes the call, if one does."""

    async def check(
        self, approval: Approval, errand: str, progress: Progress, *, will_ask: bool
    ) -> Approval | Outcome:
        """What to ask the user, if anything must be asked, or else why the change goes back."""

    async def look_back(
        self, command: str, steps: Sequence[Step], errand: str, progress: Progress
    ) -> str:
        """Review what a command has changed. Return what the model should know of that."""


def objections(verdicts: Sequence[Verdict]) -> str:
    lines = []
    for verdict in verdicts:
        if verdict.state == "rejected":
            lines.append(f"{verdict.reviewer}: {verdict.reasoning or 'No reason was given.'}")
            lines += (f"- {suggestion}" for suggestion in verdict.suggestions)
        elif verdict.state != "approved":
            lines.append(f"{verdict.reviewer} gave no verdict. {verdict.reasoning}")
    return "\n".join(lines)


def sent_back(verdicts: Sequence[Verdict], summary: str = "sent back") -> Outcome:
    return Outcome(
        f"Nothing was written, as the reviewers did not approve.\n{objections(verdicts)}\n"
        "Propose the whole change again, corrected, with the edit tools and never through the "
        "shell. If they are wrong, stop and tell the user why.",
        summary,
        "rejected",
    )


def for_earlier_version(approval: Approval) -> Approval:
    verdicts = tuple(replace(verdict, is_for_earlier=True) for verdict in approval.verdicts)
    return replace(approval, verdicts=verdicts)
