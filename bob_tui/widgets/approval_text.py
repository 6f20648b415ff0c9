"""What an approval says above and below its diff or command."""

from rich.text import Text

from bob_tui.core.sanitise import one_line
from bob_tui.core.state import Approval
from bob_tui.core.wording import GROUP_NOUNS
from bob_tui.widgets import theme
from bob_tui.widgets.render.files import line_counts
from bob_tui.widgets.render.layout import spread

Hints = list[tuple[str, str]]


def asker_line(asker: str, waiting: int, width: int) -> Text:
    who = Text(f"◆ Asked by {one_line(asker) or 'the main agent'}", theme.asker)
    return spread(who, Text(f"{waiting} more waiting" * bool(waiting), theme.warning), width)


def heading(approval: Approval) -> Text:
    text, change = Text.assemble(("? ", theme.warning)), approval.change
    if approval.command:
        title = "Run this in the background" if approval.background else "Run this command"
        text += Text.assemble(
            (title, theme.strong), (f"  in {one_line(approval.folder)}", theme.muted)
        )
    else:
        label = change.kind.title() if change else approval.label
        text.append(f"{label} {one_line(approval.subject)}", theme.strong)
    if change:
        text += Text.assemble("   ", line_counts(change.added, change.removed))
    if approval.is_edited:
        text.append("   as you edited it", theme.accent)
    if approval.reason:
        text.append(f"\n! {one_line(approval.reason)}", theme.warning)
    return text


def answer_keys(approval: Approval, left_out: int, *, side_by_side: bool) -> Hints:
    change = approval.change
    hints = [("y", "run" if approval.command else "approve")]
    if approval.needs_input and "terminal" in approval.choices:
        hints = [("t", "run in your terminal"), ("y", "run without input")]
    if change and left_out:
        hints = [("y", f"take {len(change.hunks) - left_out}/{len(change.hunks)}")]
    if "command" in approval.choices:
        hints.append(("a", "this command this task"))
    if "group" in approval.choices:
        hints.append(("g", f"all {GROUP_NOUNS[approval.group]} this task"))
    hints += [("n", "reject"), ("m", "note")]
    if change and change.kind != "delete":
        hints.append(("e", "edit"))
    if change:
        hints.append(("v", "unified" if side_by_side else "side by side"))
    return hints


def more_keys(approval: Approval, *, is_taken: bool) -> Hints:
    hints = []
    if approval.change and len(approval.change.hunks) > 1:
        hints += [("j k", "move"), ("Space", "leave out" if is_taken else "take")]
    if approval.suggested_rules:
        hints.append(("r", "always allow…"))
    if "terminal" in approval.choices and not approval.needs_input:
        hints.append(("t", "run in your terminal"))
    return hints
