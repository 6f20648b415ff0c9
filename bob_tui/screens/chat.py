"""The main screen. It mirrors the session's state from events, and sends it commands."""

import inspect
import time
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.timer import Timer

from bob_tui import actions
from bob_tui.core import commands, events, queries
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.overviews import Preview
from bob_tui.core.state import MODES, Approval, QueuedPrompt, Status, TextEntry
from bob_tui.core.wording import count
from bob_tui.screens import outside
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.changes import ChangesScreen
from bob_tui.screens.dialogs import Dialogs
from bob_tui.screens.flows.permissions import show_permissions
from bob_tui.screens.flows.pickers import pick_model, pick_prompt
from bob_tui.screens.flows.rewind import rewind
from bob_tui.screens.flows.settings import edit_settings
from bob_tui.screens.flows.terminals import show_terminals
from bob_tui.screens.palette import Palette
from bob_tui.screens.preview import PreviewScreen
from bob_tui.screens.reader import FileViewer, help_screen
from bob_tui.widgets.activity import Activity
from bob_tui.widgets.approval import ApprovalPanel
from bob_tui.widgets.bars import Bar, key_hints, queue_line, status_line, title_line
from bob_tui.widgets.changes_pane import PANE_COLUMNS, ChangesPane
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.editor import Editor, Input, is_text, key_of
from bob_tui.widgets.transcript import Transcript

TYPING_PAUSE_SECONDS = 1.0
QUIT_WINDOW_SECONDS = 2.0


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
        self.dialogs = Dialogs(client, lambda: self.status)
        self._title_bar, self._queue_bar, self._status_bar = Bar(), Bar("queue"), Bar("status")
        self._activity = Activity()
        self._queue: tuple[QueuedPrompt, ...] = ()
        self._approvals: dict[int, Approval] = {}
        self._file_to_show: events.FileOpened | None = None
        self._doing = "Working"
        self._pause_timer: Timer | None = None
        self._ctrl_c_at = -QUIT_WINDOW_SECONDS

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
        self._queue_bar.display = bool(self._queue) and not self.panel
        self._activity.display = self.transcript.browsing or not self.panel
        self.composer.display = not self.panel
        self._show_activity()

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
            await self._carry_out(action)
        elif key == "ctrl+c":
            self._copy_or_quit()
        elif self.transcript.browsing:
            if not self.transcript.browse_by_key(key) and (key == "escape" or is_text(event)):
                self.action_details()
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
            self.action_interrupt()

    async def _submit(self, text: str, *, after_turn: bool) -> None:
        self._activity.clear_flash()
        if slash := actions.parse_slash(text):
            name, argument = slash
            if action := actions.find(name):
                self.composer.set_draft("")
                await self._carry_out(action, argument)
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
        self.action_newest()

    async def _carry_out(self, action: actions.Action, argument: str = "") -> None:
        arguments = [argument.strip()] if action.argument else []
        try:
            result = getattr(self, f"action_{action.method}")(*arguments)
            if inspect.isawaitable(result):
                await result
        except BobError as error:
            self._activity.flash(str(error))

    def on_screen_resume(self) -> None:
        if self.panel:
            self.panel.grace.start()
        self._show_state()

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
            await self._carry_out(action)

    async def action_model(self, name: str = "") -> None:
        await self.dialogs.open(partial(pick_model, wanted=name))

    async def action_prompt(self, name: str = "") -> None:
        await self.dialogs.open(partial(pick_prompt, wanted=name))

    async def action_settings(self) -> None:
        await self.dialogs.open(edit_settings)

    async def action_key(self) -> None:
        await self.dialogs.open_key()

    async def action_changes(self) -> None:
        if not (files := await self._client.query(queries.ListChanges())):
            raise BobError("There are no changes to look at.")
        await self.app.push_screen(ChangesScreen(self._client, files))

    async def action_undo(self) -> None:
        await self._preview(queries.PreviewRewind())

    async def action_redo(self) -> None:
        await self._preview(queries.PreviewRedo())

    async def action_rewind(self) -> None:
        await self.dialogs.open(partial(rewind, on_done=self._offer_prompt))

    async def action_terminals(self) -> None:
        await self.dialogs.open(show_terminals)

    async def action_permissions(self) -> None:
        await self.dialogs.open(show_permissions)

    async def _preview(self, request: queries.Query[Preview]) -> None:
        preview = await self._client.query(request)
        await self.app.push_screen(PreviewScreen(self._client, preview, self._offer_prompt))

    def _offer_prompt(self, text: str) -> None:
        if not self.composer.draft:
            self.composer.set_draft(text)
            self.composer.editor.select_all()  # so that typing /redo or /undo replaces it
        self.action_newest()

    async def action_help(self) -> None:
        await self.app.push_screen(help_screen())

    async def action_palette(self) -> None:
        await self.app.push_screen(Palette(self._carry_out))

    def action_mode(self, name: str = "") -> None:
        if not name:
            self._send(commands.NextMode())
        elif mode := next((mode for mode in MODES if mode == name.lower()), None):
            self._send(commands.SetMode(mode))
        else:
            self._activity.flash(f"There is no mode {name}. Choose {', '.join(MODES)}.")

    def action_auto_approve(self) -> None:
        self._send(commands.ToggleAutoApprove())

    def action_trust(self, switch: str = "") -> None:
        if switch.lower() in ("", "on", "off"):
            self._send(commands.SetTrust(switch.lower() != "off"))
        else:
            self._activity.flash("Write /trust on or /trust off.")

    def action_details(self) -> None:
        if self.transcript.has_folds:
            self._set_browsing(not self.transcript.browsing)
            self._show_state()
        else:
            self._activity.flash("There are no tool calls or reasoning to open yet.")

    def action_newest(self) -> None:
        self.transcript.scroll_by_key("end")

    def action_continue(self) -> None:
        self._send(commands.Continue())

    def action_interrupt(self) -> None:
        self._send(commands.Interrupt())

    def action_quit(self) -> None:
        self.app.exit()

    def action_copy(self) -> None:
        if text := self._selected_text() or self.transcript.last_answer:
            self.app.copy_to_clipboard(text)
            self.clear_selection()
            self.composer.editor.move_cursor(self.composer.editor.cursor_location)
            # The terminal does not say whether it accepted the text.
            size = count(len(text), "character")
            self._activity.flash(f"Sent {size} to the clipboard, if this terminal allows it.")
        else:
            self._activity.flash("There is nothing to copy yet.")

    def _copy_or_quit(self) -> None:
        if self._selected_text():
            self.action_copy()
        elif time.monotonic() - self._ctrl_c_at < QUIT_WINDOW_SECONDS:
            self.action_quit()
        else:
            self._ctrl_c_at = time.monotonic()
            self.action_interrupt()
            self._activity.flash("Press Ctrl+C twice to quit.")

    def _selected_text(self) -> str:
        return self.get_selected_text() or self.composer.editor.selected_text
