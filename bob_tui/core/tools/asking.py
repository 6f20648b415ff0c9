"""What the user is shown and offered when a call asks."""

from bob_tui.core.permissions.policy import Project, Reach, Ruling, rules_apply
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Approval, Choice
from bob_tui.core.tools.base import Proposal
from bob_tui.core.tools.validation import ValidCall
from bob_tui.core.wording import home_relative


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
    if not (always_asks or reach.only_reads) and (reach.command or call.tool.group != "execute"):
        choices += ("group", "command") if reach.command else ("group",)
    if proposal.attended:
        choices.append("terminal")
    subject, path = call.arguments.subject(), reach.place.shown
    if proposal.change or call.tool.group == "memory":
        subject = path
    elif not reach.command and path != "." and path not in subject:
        subject += f" → {path}"  # the user judges where a link leads, not its name
    rules: tuple[str, ...] = ()
    if reach.command and not ruling.reason and rules_apply(settings.terminal):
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
    )
