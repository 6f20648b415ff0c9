"""Puts the chat screen up and connects it to a session."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from textual import events
from textual.app import App
from textual.driver import Driver

from bob_tui.actions import QUIT
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.chat import ChatScreen
from bob_tui.widgets.editor import Input, key_of
from bob_tui.widgets.theme import THEME


class BobApp(App[object]):
    """Its result is None, `WantsEmbedded`, or the exception that ended it."""

    TITLE = "BOB"
    CSS_PATH = "styles.tcss"
    CSS = "ToastRack { dock: top; align: right top; }"  # clear of the draft and of approvals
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
        self.painted = asyncio.Event()
        self.chat = ChatScreen(client)
        self._client = client
        self._before_detach = before_detach
        self._notice = notice

    def get_default_screen(self) -> ChatScreen:
        return self.chat

    async def on_event(self, event: events.Event) -> None:
        if not (isinstance(event, Input) and isinstance(self.screen, KeyboardScreen)):
            await super().on_event(event)
        elif key_of(event) == QUIT.key:
            self.exit()
        else:
            self.app_focus = True  # as Textual does, in case the focus report was lost
            await self.screen.take_input(event)

    def on_ready(self) -> None:
        self.painted.set()
        self.run_worker(self._follow_session())
        if self._notice:
            self.notify(self._notice, severity="warning", markup=False)

    async def action_detach(self) -> None:
        if self._before_detach:
            await self._before_detach()
        self.exit()

    async def _follow_session(self) -> None:
        try:
            async with aclosing(self._client.subscribe()) as stream:
                async for event in stream:
                    self.chat.apply(event)
        except BobError as error:  # the instance has gone
            self.exit(error)
