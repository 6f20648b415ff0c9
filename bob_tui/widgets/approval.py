"""Asks for one approval. It takes the composer's place, so the chat stays in view above it."""

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.timer import Timer
from textual.widgets import Static

from bob_tui.core.commands import ResolveApproval
from bob_tui.core.sanitise import one_line
from bob_tui.core.state import Approval, Choice, Group
from bob_tui.widgets import theme
from bob_tui.widgets.bars import SEPARATOR, Bar, key_hints
from bob_tui.widgets.diff_view import DiffView
from bob_tui.widgets.editor import Editor, Input, is_text, key_of
from bob_tui.widgets.render.layout import spread

GRACE_SECONDS = 0.5
_CHOICE_KEYS: dict[str, Choice] = {
    "y": "once",
    "a": "command",
    "g": "group",
    "n": "reject",
    "escape": "reject",
}
_GROUP_NOUNS: dict[Group, str] = {"read": "reads", "edit": "edits", "execute": "commands"}
_LINES_OUTSIDE = 3  # the title bar, the newest line of the chat and the status line


class ApprovalPanel(VerticalGroup):
    """Answers count only once the change has been on screen for a moment.

    Stray letters start that moment again, so that a sentence being typed never answers.
    """

    def __init__(self, approval: Approval, send: Callable[[ResolveApproval], None]) -> None:
        super().__init__()
        self.approval = approval
        self.armed = False
        self.body = DiffView(approval, self._room_for_body, self._body_shown)
        self._send = send
        self._position = Bar()
        self._note = Editor("A note for the model")
        self._note.display = self._note.compact = False
        self._note.border_title = "Note"
        self._writing_note = False
        self._keys = Static()
        self._grace: Timer | None = None

    def compose(self) -> ComposeResult:
        yield Static(_heading(self.approval))
        yield self.body
        yield self._position
        yield self._note
        yield self._keys

    def on_mount(self) -> None:
        self._show_keys()

    def on_resize(self) -> None:
        self.body.change()

    def start_grace(self) -> None:
        if self._grace:
            self._grace.stop()
        self.armed = False
        self._grace = self.set_timer(GRACE_SECONDS, self._arm)
        self._show_keys()

    async def take_input(self, event: Input) -> None:
        key = key_of(event)
        choice = _CHOICE_KEYS.get(key)
        if self._writing_note:
            if not await self._note.take_input(event) and key in ("enter", "tab", "escape"):
                if key == "escape":
                    self._note.clear()
                self._set_writing_note(False)
        elif choice and choice in self.approval.choices:
            if self.armed or key == "escape":
                self._send(ResolveApproval(self.approval.id, choice, self._note.text))
        elif key == "m" and self.armed:
            self._set_writing_note(True)
        elif key == "v" and self.armed:
            self.body.switch_layout()
        elif key in ("j", "k") and self.armed:
            self.body.move_to_hunk(1 if key == "j" else -1)
        elif not self.body.scroll_by_key(key) and is_text(event) and self._grace:
            self.start_grace()

    def _set_writing_note(self, writing: bool) -> None:
        self._writing_note = writing
        self._note.display = writing or bool(self._note.text.strip())
        self.screen.set_focus(self._note if writing else None, scroll_visible=False)
        self._show_keys()

    def _arm(self) -> None:
        self.armed = True
        self._show_keys()

    def _room_for_body(self) -> int:
        around = sum(c.outer_size.height for c in self.displayed_children if c is not self.body)
        return max(self.app.size.height - _LINES_OUTSIDE - self.gutter.height - around, 1)

    def _body_shown(self) -> None:
        if self._grace is None:
            self.start_grace()
        frame, change = self.body.frame, self.approval.change
        parts = [Text("↓ more below", theme.warning)] if frame.more_below else []
        if frame.more_above or frame.more_below:
            if change and len(change.hunks) > 1:
                place = f"hunk {self.body.hunk_at_top + 1} of {len(change.hunks)}"
                parts += [Text(place, theme.muted), Text("j k hunks", theme.faint)]
            parts.append(Text("↑ ↓ PgUp PgDn scroll", theme.faint))
        self._position.show(partial(spread, SEPARATOR.join(parts), Text()))
        self._show_keys()

    def _show_keys(self) -> None:
        approval = self.approval
        hints = [("y", "run" if approval.command else "approve")]
        if "command" in approval.choices:
            hints.append(("a", "this command this task"))
        if "group" in approval.choices:
            hints.append(("g", f"all {_GROUP_NOUNS[approval.group]} this task"))
        hints += [("n", "reject"), ("m", "note")]
        if approval.change:
            hints.append(("v", "unified" if self.body.side_by_side else "side by side"))
        if self._writing_note:
            hints = [("Enter", "keep the note, then answer"), ("Esc", "drop it")]
        gap = "   " if self.app.size.width > 84 else "  "
        keys = key_hints(*hints, enabled=self.armed, gap=gap)
        if keys != self._keys.content:
            self._keys.update(keys)


def _heading(approval: Approval) -> Text:
    heading = Text.assemble(("? ", theme.warning))
    if approval.command:
        heading += Text.assemble(
            ("Run this command", theme.strong), (f"  in {one_line(approval.folder)}", theme.muted)
        )
    else:
        change = approval.change
        label = change.kind.title() if change else approval.label
        heading.append(f"{label} {one_line(approval.subject)}", theme.strong)
        if change:
            heading.append(f"   +{change.added}", theme.good)
            heading.append(f" −{change.removed}", theme.bad)
    if approval.reason:
        heading.append(f"\n! {one_line(approval.reason)}", theme.warning)
    return heading
