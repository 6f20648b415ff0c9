"""Asks for one approval. It takes the composer's place, so the chat stays in view above it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.timer import Timer
from textual.widgets import Static

from bob_tui import actions
from bob_tui.core.bus import Client
from bob_tui.core.commands import ChooseHunks, EditProposal, ResolveApproval
from bob_tui.core.errors import BobError
from bob_tui.core.hunks import without_hunks
from bob_tui.core.queries import SaveRules
from bob_tui.core.sanitise import one_line
from bob_tui.core.state import Approval, Choice, Verdict
from bob_tui.widgets import theme
from bob_tui.widgets.approval_text import answer_keys, asker_line, head, more_keys
from bob_tui.widgets.bars import SEPARATOR, Bar, hint_gap, key_hints
from bob_tui.widgets.diff_view import DiffView
from bob_tui.widgets.editor import Editor, Input, is_text, key_of
from bob_tui.widgets.grace import GRACE_SECONDS, KEY_REPEAT_SECONDS, Grace
from bob_tui.widgets.pager import LazySection
from bob_tui.widgets.render.layout import spread
from bob_tui.widgets.render.source import command_blocks, sent_blocks
from bob_tui.widgets.render.written import written_blocks

_CHOICE_KEYS: dict[str, Choice] = {
    "y": "once",
    "a": "command",
    "g": "group",
    "t": "terminal",
    "n": "reject",
    "escape": "reject",
}
_WRITTEN_KEYS: dict[str, Choice] = {"y": "once", "escape": "once", "u": "revert"}
# A rejection without a note would drop the change.
SEND_BACK_NOTE = "Deal with what the reviewers said, then try again."
_TYPING = "Typing does not reach the draft now. Answer first, or press m to add a note."
_NEXT_LETTER_SECONDS = 0.4
_LINES_OUTSIDE = 3  # the title bar, the newest line of the chat and the status line

EditText = Callable[[str, str, int], Awaitable[str]]
"""Has the user edit a text, given its file's name and a line to start at."""
ShowReasons = Callable[[tuple[Verdict, ...]], Awaitable[object]]


class _Body(DiffView):
    """As tall as it needs, and as the screen allows."""

    def __init__(self, room: Callable[[], int], shown: Callable[[], None]) -> None:
        super().__init__(shown)
        self._room = room

    def window_height(self) -> int:
        return self._room()

    def frame_shown(self) -> None:
        self.styles.height = max(len(self.frame.rows), 1)
        super().frame_shown()


class ApprovalPanel(VerticalGroup):
    """Answers count only once the change has been on screen for a moment.

    One that `is_next`, straight after another, waits until no answer key is held or tapped.
    """

    def __init__(
        self,
        approval: Approval,
        client: Client,
        edit_text: EditText,
        show_reasons: ShowReasons,
        *,
        is_next: bool,
    ) -> None:
        super().__init__()
        self.approval = approval
        self.grace = Grace(self, self._show_keys, KEY_REPEAT_SECONDS if is_next else GRACE_SECONDS)
        self._is_next = is_next
        self._asker = Bar()
        self.body = _Body(self._room_for_body, self._body_shown)
        self._client = client
        self._edit_text = edit_text
        self._show_reasons = show_reasons
        self._can_send_back = approval.is_disputed and not approval.written
        self._head = Static()
        self._position, self._problem, self._keys = Bar(), Static(), Static()
        about = "Optional: the reviewers' reasons go back too" * self._can_send_back
        self._note = _field("Note", about or "A note for the model")
        self._rules = _field("Always allow in this project what starts with", "One rule a line")
        self._writing: Editor | None = None
        self._due_key = ""
        self._due: Timer | None = None

    @property
    def _has_ticks(self) -> bool:
        change = self.approval.change
        return change is not None and len(change.hunks) > 1

    def compose(self) -> ComposeResult:
        yield from (self._asker, self._head)
        yield from (self.body, self._position, self._note, self._rules, self._problem, self._keys)

    def on_mount(self) -> None:
        approval, body = self.approval, self.body
        body.show_change(
            approval.change, "ticks" if self._has_ticks else "none", 0, approval.left_out
        )
        if approval.written:
            diff = LazySection(lambda: list(written_blocks(approval.written)))
            body.change(partial(body.viewport.put, 0, diff))
        elif approval.command:
            command = LazySection(partial(command_blocks, approval.command))
            body.change(partial(body.viewport.put, 0, command))
        elif approval.sent:
            sent = LazySection(partial(sent_blocks, approval.sent))
            body.change(partial(body.viewport.put, 0, sent))
        self.fit()
        self.complain("")
        self._show_keys()

    def on_resize(self) -> None:
        self.fit()

    def fit(self) -> None:
        columns, rows = self.app.size
        text = head(self.approval, columns - self.gutter.width, rows)
        if text != self._head.content:
            self._head.update(text)
        self.body.change()

    def asks(self, approval: Approval | None) -> bool:
        return approval is not None and self.approval == replace(
            approval, left_out=self.approval.left_out
        )

    def show_others(self, waiting: int) -> None:
        self._asker.display = bool(waiting or self.approval.asker)
        self._asker.show(partial(asker_line, self.approval.asker, waiting))

    async def take_input(self, event: Input) -> None:
        key = key_of(event)
        choice = (_WRITTEN_KEYS if self.approval.written else _CHOICE_KEYS).get(key)
        try:
            if self._writing:
                await self._take_field_input(self._writing, event)
            elif self._due and key == self._due_key:
                pass
            elif self._due and is_text(event):
                self._call_off()
                self._take_stray_text()
            elif choice and choice in self.approval.choices:
                if self.grace.is_over:
                    self._choose(key, choice)
                elif self._is_next and self.grace.has_begun:
                    self.grace.start()
            elif not is_text(event):
                self.body.scroll_by_key(key)
            elif not (self.grace.is_over and await self._act(key)) and self.grace.has_begun:
                self._take_stray_text()
        except BobError as error:
            self.complain(str(error))

    def _choose(self, key: str, choice: Choice) -> None:
        """Only yes and no count at once. The others could begin "go back" or "also"."""
        self._call_off()
        answer = partial(self._answer, choice, self._note.text)
        if choice in ("once", "reject"):
            answer()
        else:
            self._due_key, self._due = key, self.set_timer(_NEXT_LETTER_SECONDS, answer)

    def _call_off(self) -> None:
        if self._due:
            self._due.stop()
        self._due = None

    def _take_stray_text(self) -> None:
        if self.grace.is_over:
            self.complain(_TYPING)
        self.grace.start()

    async def _act(self, key: str) -> bool:
        approval, change = self.approval, self.approval.change
        if key == "m":
            self._write_in(self._note)
        elif key == "w" and approval.verdicts:
            await self._show_reasons(approval.verdicts)
        elif key == "r" and approval.command and not approval.written:
            if not approval.suggested_rules:
                raise BobError("No rule can allow a command like this one.")
            self._rules.load_text("\n".join(approval.suggested_rules))
            self._rules.move_cursor(self._rules.document.end)
            self._write_in(self._rules)
        elif key == "space" and self._has_ticks:
            self.body.toggle_hunk()
            self._client.send(ChooseHunks(approval.id, tuple(self.body.left_out)))
        elif key == "e" and change and change.kind != "delete":
            text = without_hunks(change, self.body.left_out)
            spans = change.hunks[self.body.hunk].spans if change.hunks else ()
            line = next((span.new_start for span in spans if span.changed), 0) + 1
            try:
                edited = await self._edit_text(change.path, text, line)
            finally:
                self.grace.start()
            if edited != text:
                self._client.send(EditProposal(approval.id, edited))
        else:
            return self.body.take_key(key)
        return True

    async def _take_field_input(self, field: Editor, event: Input) -> None:
        key = key_of(event)
        if await field.take_input(event) or key not in ("enter", "tab", "escape"):
            return
        if key == "escape":
            field.clear()
        elif field is self._rules:
            await self._client.query(
                SaveRules(tuple(field.text.split("\n")), self.approval.command)
            )
            self._answer("once", self._note.text)
        elif self._can_send_back:
            if key == "enter":
                self._answer("reject", field.text.strip() or SEND_BACK_NOTE)
            return
        self._write_in(None)

    def _answer(self, choice: Choice, note: str) -> None:
        if self._has_ticks:  # a second terminal may have ticked others than those shown here
            self._client.send(ChooseHunks(self.approval.id, tuple(self.body.left_out)))
        self._client.send(ResolveApproval(self.approval.id, choice, note))

    def _write_in(self, field: Editor | None) -> None:
        self._writing = field
        self._note.display = field is self._note or bool(self._note.text.strip())
        self._rules.display = field is self._rules
        self.screen.set_focus(field, scroll_visible=False)
        self.complain("")
        self._show_keys()

    def complain(self, problem: str) -> None:
        self._problem.update(Text(f"✗ {one_line(problem)}", theme.bad))
        self._problem.display = bool(problem)

    def _room_for_body(self) -> int:
        around = sum(c.outer_size.height for c in self.displayed_children if c is not self.body)
        return max(self.app.size.height - _LINES_OUTSIDE - self.gutter.height - around, 1)

    def _body_shown(self) -> None:
        if not self.grace.has_begun:
            self.grace.start()
        self._show_keys()

    def _show_keys(self) -> None:
        approval, body, is_armed = self.approval, self.body, self.grace.is_over
        gap = hint_gap(self.app.size.width)
        parts = [Text(f"hunk {body.hunk + 1} of {body.hunks}", theme.muted)] * self._has_ticks
        if not self._writing and (
            hints := more_keys(approval, is_taken=body.hunk not in body.left_out)
        ):
            parts.append(key_hints(*hints, enabled=is_armed, gap=gap))
        more = "↓ more below" if body.frame.more_below else "↑ more above" * body.frame.more_above
        self._position.show(partial(spread, SEPARATOR.join(parts), Text(more, theme.warning)))

        hints = answer_keys(approval, len(body.left_out), side_by_side=body.side_by_side)
        if self._writing is self._note and self._can_send_back:
            hints = [("Enter", "send back"), ("Esc", "back to the choices")]
        elif self._writing is self._note:
            hints = [("Enter", "keep the note, then answer"), ("Esc", "drop it")]
        elif self._writing:
            new_line = actions.new_line_hint()
            hints = [("Enter", "save and run"), (new_line, "another rule"), ("Esc", "back")]
        keys = key_hints(*hints, enabled=is_armed, gap=gap)
        if keys != self._keys.content:
            self._keys.update(keys)


def _field(title: str, placeholder: str) -> Editor:
    field = Editor(placeholder)
    field.display = field.compact = False
    field.border_title = title
    return field
