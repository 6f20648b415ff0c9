"""Puts the chat screen up and connects it to a session."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress

from textual import events
from textual.driver import Driver
from textual.filter import LineFilter, Monochrome

from bob_tui.actions import QUIT, for_key
from bob_tui.core.bus import Client
from bob_tui.core.draft_queries import RememberPrompt
from bob_tui.core.errors import BobError
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.chat import ChatScreen
from bob_tui.screens.looks import Looks
from bob_tui.widgets.editor import Input, key_of
from bob_tui.widgets.internals import PaintingApp, correct_parser, paint_without_pause
from bob_tui.widgets.theme import OUTPUT_COLOURS, THEME

_KEEPING_SECONDS = 2


class BobApp(PaintingApp):
    """Its result is None, `WantsEmbedded`, or the exception that ended it."""

    TITLE = "BOB"
    CSS_PATH = "styles.tcss"
    ENABLE_COMMAND_PALETTE = False  # BOB has its own, fed by the table of actions

    def __init__(
        self,
        client: Client,
        driver: type[Driver] | None = None,
        *,
        before_detach: Callable[[], Awaitable[None]] | None = None,
        notice: str = "",
    ) -> None:
        super().__init__(driver)
        self.register_theme(THEME)
        self.theme = THEME.name
        self.stylesheet.set_variables(self.get_css_variables())
        self.ansi_theme_dark = OUTPUT_COLOURS
        self.keep_colours_whole()  # the driver reduces them, by what each stands for
        correct_parser()
        paint_without_pause()
        self.no_color = False
        self.painted = asyncio.Event()
        self.chat = ChatScreen(client)
        self.looks = Looks(self, client)
        self.chat.actions.others.append(self.looks)
        self._client = client
        self._before_detach = before_detach
        self._notice = notice

    def get_default_screen(self) -> ChatScreen:
        return self.chat

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse it all again at the start. BOB's themes change none of it."""

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [each for each in super().get_line_filters() if not isinstance(each, Monochrome)]

    async def on_event(self, event: events.Event) -> None:
        if not (isinstance(event, Input) and isinstance(self.screen, KeyboardScreen)):
            await super().on_event(event)
        elif key_of(event) in QUIT.keys:
            self.exit()
        elif key_of(event) == "ctrl+z":
            self.looks.suspend(event.time)
        elif key_of(event) == "ctrl+l" and not for_key("ctrl+l"):
            self.refresh()  # over whatever another program has written
        else:
            self.app_focus = True  # as Textual does, in case the focus report was lost
            self.looks.note_presence()
            await self.screen.take_input(event)

    def on_mount(self) -> None:
        # Not at Ready, which is queued behind early keys. Those may wait for the session.
        self.chat.call_after_refresh(self._begin)

    def _begin(self) -> None:
        self.painted.set()
        if terminal := self.looks.terminal:
            self.call_after_refresh(terminal.begin)  # behind the keys that are waiting
        self.run_worker(self._follow_session())
        if self._notice:
            self.notify(self._notice, severity="warning", markup=False)

    async def action_detach(self) -> None:
        if self._before_detach:
            await self._before_detach()
        self.exit()

    async def keep_draft(self) -> None:
        """Once the app has ended. Up brings it back at the next start."""
        if self.chat.status.task_id and (text := self.chat.drafting.unsent).strip():
            with suppress(BobError, TimeoutError):  # an instance may have gone, or hang
                await asyncio.wait_for(self._client.query(RememberPrompt(text)), _KEEPING_SECONDS)

    async def _follow_session(self) -> None:
        try:
            async with aclosing(self._client.subscribe()) as stream:
                async for event in stream:
                    self.looks.take_settings(event)
                    self.chat.apply(event)
                    self.looks.signal(event, self.chat.mirror)
        except BobError as error:  # the instance has gone
            self.exit(error)
