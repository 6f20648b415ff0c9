"""What takes the keys in the draft's place: a search, a pane, or the cursor on the tool calls."""

from collections.abc import Callable

from rich.text import Text

from bob_tui import actions
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.review_queries import PreviewFinding
from bob_tui.core.reviews import Handover
from bob_tui.core.sanitise import one_line
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.pane_focus import CHAT, PaneFocus
from bob_tui.widgets.bars import BROWSING_KEYS, key_hints
from bob_tui.widgets.editor import Input, is_text, key_of
from bob_tui.widgets.inbox_text import BACKLOG_KEY
from bob_tui.widgets.panes import panes
from bob_tui.widgets.search_bar import SearchBar
from bob_tui.widgets.side_column import PANE_COLUMNS, SideColumn
from bob_tui.widgets.transcript import Transcript


class Navigation:
    """At most one of the three has the focus. `moved` tells the chat of each change."""

    def __init__(
        self,
        screen: KeyboardScreen,
        client: Client,
        transcript: Transcript,
        moved: Callable[[], None],
    ) -> None:
        self.side = SideColumn()
        self.focus = PaneFocus(transcript, self.side)
        self.search = SearchBar(client.query, transcript, self.leave)
        self.search.display = False
        self._screen, self._transcript, self._moved = screen, transcript, moved
        self._client = client
        self._content: object = None
        self._layout: object = None

    @property
    def has_focus(self) -> bool:
        return self._transcript.browsing or self.search.display or bool(self.focus.name)

    def hints(self) -> Text:
        if self.focus.name:
            return self.focus.hints()
        return key_hints(*BROWSING_KEYS) if self._transcript.browsing else Text()

    def show_panes(self) -> None:
        mirror, focus, columns = self._screen.mirror, self.focus, self._screen.app.size.width
        content = mirror.fresh_sub_agents, mirror.fresh_todos, mirror.changes, mirror.findings
        layout = columns, focus.name, focus.is_side_hidden
        if (content, layout) != (self._content, self._layout):
            focus.show(focus.panes if content == self._content else panes(*content), columns)
            self._content, self._layout = content, layout

    async def take_input(self, event: Input) -> actions.Action | None:
        """Return the action that the key asks for, if any. Text gives the focus back."""
        key, focus = key_of(event), self.focus
        if self.search.display:
            await self.search.take_input(event)
        elif self.side.chosen and key in ("enter", BACKLOG_KEY):
            await self._act_on_finding(self.side.chosen, key)
        elif focus.name and key == "enter":
            return actions.find(focus.enlarging_action)
        elif focus.name and focus.take_key(key):
            self._moved()
        elif self._transcript.browsing and self._transcript.browse_by_key(key):
            pass
        elif key == "escape" or is_text(event):
            self.leave()
        return None

    async def _act_on_finding(self, id: str, key: str) -> None:
        from bob_tui.screens.findings import open_findings
        from bob_tui.screens.sending import offer_to_backlog

        screen = self._screen
        try:
            if key == BACKLOG_KEY:
                request = PreviewFinding(screen.mirror.findings.branch, id)
                await offer_to_backlog(screen, self._client, request, self._show_sending)
            else:
                await open_findings(screen, self._client, id)
        except BobError as error:
            screen.notify(one_line(str(error)), severity="warning", markup=False)

    def _show_sending(self, handover: Handover | None) -> None:
        if handover is None:  # the chat tells how it went
            self._screen.notify("Sending it to the backlog.", timeout=2)

    def leave(self) -> None:
        if self.has_focus:
            self.drop_focus()
            self._moved()

    def drop_focus(self) -> None:
        self.focus.name = ""
        self.search.close()
        if self._transcript.browsing:
            self._transcript.set_browsing(False)
        self.show_panes()

    def action_details(self) -> None:
        if not self._transcript.has_folds:
            raise BobError("There are no tool calls or reasoning to open yet.")
        was_browsing = self._transcript.browsing
        self.drop_focus()
        self._transcript.set_browsing(not was_browsing)
        self._moved()

    def action_search(self, words: str = "") -> None:
        if self.search.display:
            self.search.step(-1)
        else:
            self.drop_focus()
            self.search.open(words)
            self._moved()

    def action_pane(self) -> None:
        if not self.focus.name:
            self.drop_focus()
        self.focus.advance()
        self._moved()

    def action_sidebar(self) -> None:
        focus = self.focus
        if self._screen.app.size.width < PANE_COLUMNS:
            reach = actions.hint("pane")
            raise BobError(f"Below {PANE_COLUMNS} columns the side panes show only with {reach}.")
        if not (focus.panes or focus.is_side_hidden):
            raise BobError("There are no side panes yet.")
        focus.is_side_hidden = not focus.is_side_hidden
        if focus.name and focus.is_side_hidden:
            focus.name = CHAT
        self._moved()
