"""What an approval says above and below its diff or command."""

from rich.text import Text

from bob_tui.core.sanitise import one_line
from bob_tui.core.state import Approval
from bob_tui.core.wording import GROUP_NOUNS
from bob_tui.widgets import theme
from bob_tui.widgets.bars import CRAMPED_ROWS
from bob_tui.widgets.render.files import line_counts
from bob_tui.widgets.render.layout import shorten, spread
from bob_tui.widgets.render.verdicts import marks, remarks

Hints = list[tuple[str, str]]

_SCREEN_ROWS_A_REMARK_ROW = 4


def asker_line(asker: str, waiting: int, width: int) -> Text:
    who = Text(f"◆ Asked by {one_line(asker) or 'the main agent'}", theme.asker)
    return spread(who, Text(f"{waiting} more waiting" * bool(waiting), theme.warning), width)


def head(approval: Approval, width: int, screen_height: int) -> Text:
    """Objections get a share of the screen, so that the diff stays in view."""
    title, verdicts = _title(approval), approval.verdicts
    lines, rows = [title], marks(verdicts, width)
    if len(rows) == 1 and title.cell_len + rows[0].cell_len + 3 <= width:
        lines, rows = [spread(title, rows[0], width)], []
    if approval.written:
        command = Text(f"  $ {one_line(approval.command[: 2 * width])}", theme.muted)
        lines.append(shorten(command, width))
    if approval.reason:
        lines.append(Text(f"! {one_line(approval.reason)}", theme.warning))
    if screen_height >= CRAMPED_ROWS:  # below that `w` shows them
        rows += remarks(verdicts, width, screen_height // _SCREEN_ROWS_A_REMARK_ROW)
    elif len(rows) > 1:
        rows = [shorten(Text("  ").join(rows), width)]
    return Text("\n").join(lines + rows)


def _title(approval: Approval) -> Text:
    text, change = Text.assemble(("? ", theme.warning)), approval.change
    if approval.written:
        text.append(f"A command changed {one_line(approval.subject)}", theme.strong)
    elif approval.command:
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
    return text


def answer_keys(approval: Approval, left_out: int, *, side_by_side: bool) -> Hints:
    if approval.written:
        return [("y", "keep"), ("u", "revert"), ("m", "note")]
    change = approval.change
    hints = (
        _disputed_keys(approval, left_out) if approval.is_disputed else _keys(approval, left_out)
    )
    if change and change.kind != "delete":
        hints.append(("e", "edit"))
    if change:
        hints.append(("v", "unified" if side_by_side else "side by side"))
    return hints


def _disputed_keys(approval: Approval, left_out: int) -> Hints:
    apply = f"apply {_taken(approval, left_out)} anyway" if left_out else "apply anyway"
    return [("y", apply), ("m", "send back with a note"), ("n", "drop")]


def _taken(approval: Approval, left_out: int) -> str:
    hunks = len(approval.change.hunks) if approval.change else 0
    return f"{hunks - left_out}/{hunks}"


def _keys(approval: Approval, left_out: int) -> Hints:
    hints = [("y", "run" if approval.command else "approve")]
    if approval.needs_input and "terminal" in approval.choices:
        hints = [("t", "run in your terminal"), ("y", "run without input")]
    if approval.host:
        hints = [("y", "this host this task")]
    if left_out:
        hints = [("y", f"take {_taken(approval, left_out)}")]
    if "command" in approval.choices:
        hints.append(("a", f"this {'tool' if approval.mcp_tool else 'command'} this task"))
    if "group" in approval.choices:
        hints.append(("g", f"all {GROUP_NOUNS[approval.group]} this task"))
    return [*hints, ("n", "reject"), ("m", "note")]


def more_keys(approval: Approval, *, is_taken: bool) -> Hints:
    hints = []
    if approval.change and len(approval.change.hunks) > 1:
        hints += [("j k", "move"), ("Space", "leave out" if is_taken else "take")]
    if approval.verdicts:
        hints.append(("w", "reasons"))
    if approval.suggested_rules:
        hints.append(("r", "always allow…"))
    if "terminal" in approval.choices and not approval.needs_input:
        hints.append(("t", "run in your terminal"))
    return hints
