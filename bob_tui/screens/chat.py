"""The main screen. It mirrors the session's state from events, and sends it commands."""

import time
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.timer import Timer

from bob_tui import actions
from bob_tui.core import commands, events
from bob_tui.core.bus import Client
from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.state import Approval, QueuedPrompt, Status, TextEntry
from bob_tui.screens import outside
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.chat_actions import ChatActions
from bob_tui.screens.dialogs import Dialogs
from bob_tui.screens.reader import FileViewer
from bob_tui.widgets.activity import Activity
from bob_tui.widgets.approval import ApprovalPanel
from bob_tui.widgets.bars import Bar, key_hints, queue_line, status_line, title_line
from bob_tui.widgets.changes_pane import PANE_COLUMNS, ChangesPane
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.editor import Editor, Input, is_text, key_of
from bob_tui.widgets.transcript import Transcript

TYPING_PAUSE_SECONDS = 1.0


class ChatScreen(KeyboardScreen):
    AUTO_FOCUS = "Editor"

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.status = Status()
        self.transcript = Transcript(client.query)
        self.composer = Composer()
        self.panel: ApprovalPanel | None = None
        self._client, self._send = client, client.send
        self._pane = ChangesPane()
        self.dialogs = Dialogs(client, lambda: self.status, self.composer.take_input)
        self._title_bar, self._queue_bar, self._status_bar = Bar(), Bar("queue"), Bar("status")
        self._activity = Activity()
        self._queue: tuple[QueuedPrompt, ...] = ()
        self._approvals: dict[int, Approval] = {}
        self._file_to_show: events.FileOpened | None = None
        self._doing = "Working"
        self._pause_timer: Timer | None = None
        self._actions = ChatActions(
            self,
            client,
            self.composer,
            self.transcript,
            self.dialogs,
            self._flash,
            self._toggle_details,
        )

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, Horizontal(self.transcript, self._pane, id="middle"))
        yield from (self._activity, self._queue_bar, self.composer, self._status_bar)

    def on_mount(self) -> None:
        self._show_state()

    def apply(self, event: events.Event) -> None:
        self.transcript.apply(event)
        match event:
            case events.TextDelta():
                return
            case events.Snapshot(status, _, approvals, queue):
                self.status, self._queue = status, queue
                self._approvals = {approval.id: approval for approval in approvals}
                self._pane.show(event.changes)
            case events.FilesChanged(changes):
                self._pane.show(changes)
            case events.HandOverRequested():
                self.app.call_later(outside.hand_over, self.app, self._client, event)
            case events.StatusChanged(status):
                self.status = status
            case events.QueueChanged(queue):
                self._queue = queue
            case events.ApprovalRequested(approval):
                self._approvals[approval.id] = approval
            case events.ApprovalResolved(approval_id):
                self._approvals.pop(approval_id, None)
            case events.FileOpened():
                self._file_to_show = event
            case events.EntryAdded(TextEntry(_, kind)):
                self._doing = "Thinking" if kind == "reasoning" else "Writing"
            case events.ToolProgressed():
                self._doing = "Running"
            case events.TextFinished() | events.ToolFinished():
                self._doing = "Working"
        self.dialogs.apply(event)
        self._show_state()

    def _show_state(self) -> None:
        self._title_bar.show(partial(title_line, self.status))
        changes = len(self._pane.files)
        has_pane = changes > 0 and self.app.size.width >= PANE_COLUMNS
        self._pane.display = has_pane
        self._status_bar.show(partial(status_line, self.status, 0 if has_pane else changes))
        if self._queue:
            self._queue_bar.show(partial(queue_line, self._queue))
        self._present()
        self._tell_screens_above()
        self._queue_bar.display = bool(self._queue) and not self.panel
        self._activity.display = self.transcript.browsing or not self.panel
        self.composer.display = not self.panel
        self._show_activity()

    def _tell_screens_above(self) -> None:
        for screen in self.app.screen_stack:
            if isinstance(screen, KeyboardScreen):
                screen.show_waiting(bool(self._approvals))

    def _show_activity(self) -> None:
        busy, can_continue = self.status.busy, self.status.can_continue
        if busy and not self._approvals:
            self._activity.set_doing(self.status.waiting or self._doing, self.status.wait_ends_ms)
        else:
            self._activity.set_doing("")
        left, right = Text(), Text()
        if self.transcript.browsing:
            left = key_hints(("↑ ↓", "choose"), ("Enter", "open or close"), ("Esc", "back"))
        elif self._approvals:
            left = key_hints(("?", "An approval opens when you pause typing"))
        elif busy:
            left = key_hints(("Esc", "interrupt"))
        elif remedy := self.dialogs.remedy:
            left = key_hints(("Enter", remedy), *[("/continue", "try again")] * can_continue)
        elif can_continue or self._queue:
            left = key_hints(("Enter", "go on" if can_continue else "send the queue"))
        if not self.transcript.browsing:
            if self.transcript.frame.more_below:
                right = key_hints(("↓ Ctrl+End", "newest"))
            else:
                hints = [("F2", "changes")] * bool(self._pane.files and not self._approvals)
                hints += [("Ctrl+O", "details")] * self.transcript.has_folds
                right = key_hints(*hints, enabled=False)
        self._activity.set_hints(left, right)

    def _present(self) -> None:
        """Open what needs the user's keys, but never in the middle of their typing."""
        if self.panel and self.panel.approval.id not in self._approvals:
            self.panel.display, self.composer.display = False, True
            self.panel.remove()
            self.panel = None
            self._set_browsing(False)
        is_due = self._approvals or self._file_to_show or self.dialogs.is_due
        if self.panel or not self.is_active or not is_due:
            return
        editor = self.composer.editor
        wait = editor.last_typed_at + TYPING_PAUSE_SECONDS - time.monotonic()
        if self._pause_timer:
            self._pause_timer.stop()
        if wait > 0:
            # Textual skips a timer whose delay has passed by the time it starts.
            self._pause_timer = self.set_timer(max(wait, 0.1), self._show_state)
        elif opened := self._file_to_show:
            self._file_to_show = None
            self.app.push_screen(FileViewer(opened, self.status.workspace))
        elif not self._approvals:
            self.call_later(self.dialogs.open_due)
        else:
            self._set_browsing(False)
            self.set_focus(None)
            approval = self._approvals[min(self._approvals)]
            self.panel = ApprovalPanel(approval, self._client, partial(outside.edit_text, self.app))
            self.mount(self.panel, before=self._status_bar)

    def _set_browsing(self, browsing: bool) -> None:
        self.transcript.set_browsing(browsing)
        typing = not (browsing or self.panel)
        self.set_focus(self.composer.editor if typing else None, scroll_visible=False)
        if self.panel:
            self.panel.display = not browsing  # a tall diff leaves no room to browse in
            self.panel.grace.start()

    async def take_input(self, event: Input) -> None:
        key = key_of(event)
        # Escape is an action's key too, but whatever is open gets it first.
        if key != "escape" and (action := actions.for_key(key)):
            await self._actions.carry_out(action)
        elif key == "ctrl+c":
            self._actions.copy_or_quit()
        elif self.transcript.browsing:
            if not self.transcript.browse_by_key(key) and (key == "escape" or is_text(event)):
                self._toggle_details()
                if is_text(event):
                    await self.take_input(event)
        elif self.panel:
            if self.panel.is_mounted:
                await self.panel.take_input(event)
        else:
            await self._take_draft_input(event)

    async def _take_draft_input(self, event: Input) -> None:
        key, composer = key_of(event), self.composer
        if key in ("pageup", "pagedown"):
            self.transcript.scroll_by_key(key)
        elif key == "up" and self._queue and not composer.draft:
            composer.set_draft(self._queue[-1].text)
            self._send(commands.WithdrawPrompt(self._queue[-1].id))
        elif await composer.take_input(event):
            pass
        elif key in ("enter", "tab"):
            await self._submit(composer.draft, after_turn=key == "tab")
        elif key == "escape":
            self._actions.action_interrupt()

    async def _submit(self, text: str, *, after_turn: bool) -> None:
        self._activity.clear_flash()
        if slash := actions.parse_slash(text):
            name, argument = slash
            if action := actions.find(name):
                self.composer.set_draft("")
                await self._actions.carry_out(action, argument)
                return
            # "/tmp is full" is a message, but "/mdoe ask" is a slip.
            if (near := actions.nearest(name)) or not argument:
                advice = f"Did you mean /{near}?" if near else "F1 lists the commands."
                self._activity.flash(f"There is no /{name}. {advice}")
                return
        if not prompt_fits(text):
            self._activity.flash(PROMPT_TOO_LARGE)
            return
        if text.strip():
            self._send(commands.SubmitPrompt(text, after_turn))
        elif not after_turn and self.dialogs.remedy:
            await self.dialogs.open_remedy()
        elif not after_turn and (self.status.can_continue or self._queue):
            self._send(commands.Continue())
        self.composer.set_draft("")
        self._actions.action_newest()

    def on_screen_resume(self) -> None:
        if self.panel:
            self.panel.grace.start()
        self._show_state()

    def on_screen_suspend(self) -> None:
        self._tell_screens_above()

    def on_resize(self) -> None:
        if self.panel:
            self.panel.body.change()
        self._show_state()

    def on_pager_scrolled(self) -> None:
        self._show_activity()

    def on_editor_refused(self, message: Editor.Refused) -> None:
        self._activity.flash(message.reason)

    async def on_bar_clicked(self, message: Bar.Clicked) -> None:
        if action := actions.find(message.action):
            await self._actions.carry_out(action)

    def _toggle_details(self) -> None:
        if self.transcript.has_folds:
            self._set_browsing(not self.transcript.browsing)
            self._show_state()
        else:
            self._activity.flash("There are no tool calls or reasoning to open yet.")

    def _flash(self, message: str) -> None:
        (self.panel.complain if self.panel else self._activity.flash)(message)
