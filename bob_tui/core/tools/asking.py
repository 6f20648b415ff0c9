"""What the user is shown and offered when a call asks, and what comes of their answer."""

import asyncio
from dataclasses import replace

from bob_tui.core.hunks import without_hunks
from bob_tui.core.permissions.approvals import Approvals, Decision
from bob_tui.core.permissions.policy import Project, Reach, Ruling, rules_apply
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Approval, Choice
from bob_tui.core.tools.base import Outcome, Progress, Proposal
from bob_tui.core.tools.gating import for_earlier_version, sent_back
from bob_tui.core.tools.validation import ValidCall
from bob_tui.core.wording import home_relative

REJECTED = Outcome(
    "The call was rejected and did not run. Do not try it another way.", "rejected", "rejected"
)


def approval_for(
    number: int,
    call: ValidCall,
    reach: Reach,
    ruling: Ruling,
    proposal: Proposal,
    settings: Settings,
    project: Project,
) -> Approval:
    always_asks = ruling.verdict == "always asks"
    choices: list[Choice] = ["once"]
    # Opening a terminal must not be a way to be granted every command, nor a read every write.
    if call.tool.group == "mcp":
        choices.append("command")
    elif not (always_asks or reach.only_reads) and (reach.command or call.tool.group != "execute"):
        choices += ("group", "command") if reach.command else ("group",)
    if proposal.attended:
        choices.append("terminal")
    subject, path = proposal.subject or call.arguments.subject(), reach.place.shown
    if proposal.change or call.tool.group == "memory":
        subject = path
    elif not reach.command and path != "." and path not in subject:
        subject += f" → {path}"  # the user judges where a link leads, not its name
    rules: tuple[str, ...] = ()
    may_save_rule = reach.command and ruling.verdict != "runs" and not ruling.reason
    if may_save_rule and rules_apply(settings.terminal):
        from bob_tui.core.permissions.rule_suggestions import suggest_rules

        rules = suggest_rules(reach.command, [*settings.terminal.allow_commands, *project.rules])
    return Approval(
        number,
        call.tool.label,
        subject,
        call.tool.group,
        choices=(*choices, "reject"),
        reason=ruling.reason,
        always_asks=always_asks,
        change=proposal.change,
        command=reach.command,
        folder=home_relative(reach.place.path) if reach.command else "",
        background=reach.background,
        needs_input=reach.needs_input,
        suggested_rules=rules,
        sent=proposal.sent,
        mcp_tool=call.tool.name if call.tool.group == "mcp" else "",
    )


async def ask(
    approvals: Approvals, approval: Approval, proposal: Proposal, progress: Progress
) -> tuple[Decision, Proposal]:
    """Return the answer, and the proposal as the user has left it."""
    progress("asking")
    while True:
        decision, change = await approvals.ask(approval), proposal.change
        is_altered = decision.left_out or decision.edited is not None
        if not (change and is_altered) or decision.choice == "reject":
            return decision, proposal
        text = decision.edited
        if text is None:
            text = await asyncio.to_thread(without_hunks, change, set(decision.left_out))
        is_nothing = text == change.before and (change.kind == "edit" or decision.edited is None)
        if is_nothing or not proposal.amend:
            return replace(decision, choice="reject"), proposal
        proposal = await asyncio.to_thread(proposal.amend, text)
        if text != change.after:
            approval = for_earlier_version(approval)
            progress("asking", verdicts=approval.verdicts)
        if decision.edited is None:
            return decision, proposal
        approval = replace(approval, change=proposal.change, is_edited=True)


def rejection(approval: Approval, decision: Decision) -> Outcome:
    return sent_back(approval.verdicts) if approval.is_disputed and decision.note else REJECTED
