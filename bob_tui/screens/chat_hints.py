"""The keys that the chat names in its activity line."""

from collections.abc import Sequence

from rich.text import Text

from bob_tui import actions
from bob_tui.screens.mirror import Mirror
from bob_tui.widgets.bars import key_hints
from bob_tui.widgets.panes import Pane
from bob_tui.widgets.transcript import Transcript


def next_keys(mirror: Mirror, remedy: str) -> Text:
    """Those that the state of the session calls for."""
    status = mirror.status
    if mirror.approvals:
        return key_hints(("?", "An approval opens when you pause typing"))
    if status.busy:
        return key_hints(
            (actions.INTERRUPT.key_label or "Ctrl+C", "stop" if mirror.review else "interrupt")
        )
    if remedy:
        return key_hints(("Enter", remedy), *[("/continue", "try again")] * status.can_continue)
    if status.can_continue or mirror.queue:
        return key_hints(("Enter", "go on" if status.can_continue else "send the queue"))
    return Text()


def viewing_keys(mirror: Mirror, transcript: Transcript, panes: Sequence[Pane]) -> list[Text]:
    """Those that show more, the most useful first."""
    if transcript.frame.more_below:
        return [key_hints((f"↓ {actions.NEWEST.hint}", "newest"))]
    names = [pane.action for pane in panes if not mirror.approvals]
    names += ["details"] * transcript.has_folds
    offered = filter(None, map(actions.find, names))
    return [key_hints((each.key_label, each.name), enabled=False) for each in offered if each.keys]
