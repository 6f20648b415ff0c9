"""The main screen. It mirrors the session's state from events, and sends it commands."""

import time
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.timer import Timer

from bob_tui import actions
from bob_tui.core import events
from bob_tui.core.bus import Client
from bob_tui.core.state import Status
from bob_tui.screens import outside
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.chat_actions import ChatActions
from bob_tui.screens.chat_hints import next_keys, viewing_keys
from bob_tui.screens.dialogs import Dialogs
from bob_tui.screens.drafting import Drafting
from bob_tui.screens.navigation import Navigation
from bob_tui.screens.reader import FileViewer, verdicts_screen
from bob_tui.screens.switching import close_old_screens
from bob_tui.widgets import theme
from bob_tui.widgets.activity import Activity
from bob_tui.widgets.approval import ApprovalPanel
from bob_tui.widgets.bars import Bar, review_line, status_line, title_line
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.editor import Editor, Input, is_text, key_of
from bob_tui.widgets.grace import KEY_REPEAT_SECONDS
from bob_tui.widgets.transcript import Transcript

TYPING_PAUSE_SECONDS = 1.0


class Middle(Horizontal):
    BLANK = True  # or Textual would draw it behind its children for every key


class ChatScreen(KeyboardScreen):
    BLANK = True
    AUTO_FOCUS = "Editor"

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.transcript = Transcript(client.query)
        self.composer = Composer()
        self.panel: ApprovalPanel | None = None
        self._client, self._send = client, client.send
        self.navigation = Navigation(self, client, self.transcript, self._focus_moved)
        self.dialogs = Dialogs(client, lambda: self.status, self.composer.take_input)
        self._title_bar, self._status_bar = Bar(), Bar("status")
        self._activity, self._review_bar = Activity(), Bar("review")
        self._in_bars: object = None
        self._panel_closed_at = -KEY_REPEAT_SECONDS
        self._file_to_show: events.FileOpened | None = None
        self._pause_timer: Timer | None = None
        self.actions = ChatActions(
            self,
            client,
            self.composer,
            self.transcript,
            self.dialogs,
            self._flash,
            self.navigation.leave,
        )
        self.drafting = Drafting(
            self, client, self.composer, self.dialogs, self._activity.flash, self.actions.carry_out
        )
        self.actions.others += [self.drafting, self.navigation]

    @property
    def status(self) -> Status:
        return self.mirror.status

    def compose(self) -> ComposeResult:
        middle = Middle(self.transcript, self.navigation.side, id="middle")
        yield from (self._title_bar, middle)
        yield from (self._activity, self._review_bar)
        yield from (self.composer, self.navigation.search, self._status_bar)

    def on_mount(self) -> None:
        self._show_state()

    def apply(self, event: events.Event) -> None:
        self.transcript.apply(event)
        if isinstance(event, events.TextDelta):
            return
        task_id = self.status.task_id
        self.mirror.apply(event)
        match event:
            case events.Snapshot() if task_id:
                self._start_over(is_same_session=task_id == self.status.task_id)
            case events.EntriesTakenBack():
                self.navigation.leave()
            case events.EntryAdded() | events.TextFinished() | events.ToolFinished():
                self.navigation.search.chat_changed()
            case events.HandOverRequested():
                self.app.call_later(outside.hand_over, self.app, self._client, event)
            case events.FileOpened():
                self._file_to_show = event
        self.dialogs.apply(event)
        self._show_state()

    def _start_over(self, *, is_same_session: bool) -> None:
        self.clear_selection()
        self.navigation.leave()
        if not is_same_session:
            self._file_to_show = None
            old_screens = self.app.screen_stack[1:]
            self.app.call_later(close_old_screens, self.app, old_screens, self.status)

    def _show_state(self) -> None:
        review = self.mirror.review
        self._show_panes()
        self.drafting.show_state()
        if review:
            self._review_bar.show(partial(review_line, review))
        self._review_bar.display = bool(review)
        self._close_answered_panel()
        self._present()
        if self.panel:
            self.panel.show_others(len(self.mirror.approvals) - 1)
        self._tell_screens_above()
        is_searching = self.navigation.search.display
        self._activity.display = self.navigation.has_focus or not self.panel
        self.composer.display = not (self.panel or is_searching)
        self._show_activity()

    def _show_panes(self) -> None:
        self.navigation.show_panes()
        counts = [(pane.folded, pane.action) for pane in self.navigation.focus.folded]
        if (self.status, counts) != self._in_bars:
            self._in_bars = self.status, counts
            self._title_bar.show(partial(title_line, self.status))
            self._status_bar.show(partial(status_line, self.status, counts))

    def _tell_screens_above(self) -> None:
        for screen in self.app.screen_stack[1:]:
            if isinstance(screen, KeyboardScreen):
                screen.follow(self.mirror)

    def _show_activity(self) -> None:
        mirror, status, transcript = self.mirror, self.status, self.transcript
        is_working = status.busy and not mirror.approvals
        self._activity.set_doing(mirror.doing * is_working, status.wait_ends_ms * is_working)
        if self.navigation.has_focus:
            waiting = Text("? An approval is waiting", theme.warning)
            self._activity.set_hints(self.navigation.hints(), [waiting] * bool(mirror.approvals))
        else:
            self._activity.set_hints(
                Text() if self.composer.is_occupied else next_keys(mirror, self.dialogs.remedy),
                viewing_keys(mirror, transcript, self.navigation.focus.panes),
            )

    def _close_answered_panel(self) -> None:
        if (panel := self.panel) and not panel.asks(self.mirror.approvals.get(panel.approval.id)):
            panel.display, self.composer.display = False, True
            panel.remove()
            self.panel, self._panel_closed_at = None, time.monotonic()
            self._place_focus()

    def _present(self) -> None:
        """Open what needs the user's keys, but never in the middle of their typing."""
        approvals = self.mirror.approvals
        is_due = approvals or self._file_to_show or self.dialogs.is_due
        if self.panel or not self.is_active or not is_due or self.navigation.search.display:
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
        elif not approvals:
            self.call_later(self.dialogs.open_due)
        else:
            self.navigation.drop_focus()
            self.set_focus(None)
            self.panel = ApprovalPanel(
                approvals[min(approvals)],
                self._client,
                partial(outside.edit_text, self.app),
                lambda verdicts: self.app.push_screen(verdicts_screen(verdicts)),
                is_next=time.monotonic() - self._panel_closed_at < KEY_REPEAT_SECONDS,
            )
            self.mount(self.panel, before=self._status_bar)

    def _focus_moved(self) -> None:
        self._activity.clear_flash()
        self._place_focus()
        self._show_state()

    def _place_focus(self) -> None:
        search, is_away = self.navigation.search, self.navigation.has_focus
        self.composer.display = not (self.panel or search.display)
        editor = None if is_away or self.panel else self.composer.editor
        self.set_focus(search.editor if search.display else editor, scroll_visible=False)
        if self.panel:
            self.panel.display = not is_away  # a tall diff leaves no room to look around in
            self.panel.grace.start()

    async def take_input(self, event: Input) -> None:
        key = key_of(event)
        action = actions.for_key(key)
        # Whatever is open gets Escape first, and a new line goes to the editor that has the focus.
        if action and key != "escape" and action != actions.NEW_LINE:
            await self.actions.carry_out(action)
            self._show_activity()
        elif key == "ctrl+c" and not self.navigation.search.display:
            await self.actions.copy_or_quit()
        elif self.navigation.has_focus:
            if enlarge := await self.navigation.take_input(event):
                await self.actions.carry_out(enlarge)
            elif not self.navigation.has_focus and is_text(event):
                await self.take_input(event)
        elif self.panel:
            if self.panel.is_mounted:
                await self.panel.take_input(event)
        elif key in ("pageup", "pagedown"):
            self.transcript.scroll_by_key(key)
        else:
            await self.drafting.take_input(event)
            self._show_activity()

    def on_screen_resume(self) -> None:
        if self.panel:
            self.panel.grace.start()
        else:
            self._place_focus()
        self._show_state()

    def on_screen_suspend(self) -> None:
        if self.focused is self.composer.editor:
            self.set_focus(None)  # or its cursor would show beside that of a dialog
        self._tell_screens_above()

    def on_resize(self) -> None:
        if self.panel and self.panel.is_mounted:
            self.panel.fit()
        self._show_state()

    def on_pager_scrolled(self) -> None:
        self._show_activity()

    def on_editor_refused(self, message: Editor.Refused) -> None:
        self._activity.flash(message.reason)

    async def on_bar_clicked(self, message: Bar.Clicked) -> None:
        if action := actions.find(message.action):
            await self.actions.carry_out(action)

    def _flash(self, message: str) -> None:
        panel = None if self.navigation.has_focus else self.panel
        (panel.complain if panel else self._activity.flash)(message)
