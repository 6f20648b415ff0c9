"""Shows a finding as a backlog would get it, and sends it there in the background."""

from collections.abc import Callable
from functools import partial

from rich.text import Text

from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.review_queries import PreviewFinding, SendFinding
from bob_tui.core.reviews import Handover, Parcel
from bob_tui.core.sanitise import clean, one_line
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.dialog import Dialog
from bob_tui.screens.finding_filters import next_of
from bob_tui.screens.flows.keys import unlock
from bob_tui.screens.reader import Reader
from bob_tui.widgets import inbox_text, theme
from bob_tui.widgets.bars import key_hints
from bob_tui.widgets.editor import Input, is_text, key_of
from bob_tui.widgets.grace import Grace
from bob_tui.widgets.render.layout import BLANK, Block, hang, slices, wrap

_BODY_INDENT = "  "

Progress = Callable[[Handover | None], None]
"""Is called with None when the sending starts, and then with how it went."""


async def offer_to_backlog(
    screen: KeyboardScreen, client: Client, request: PreviewFinding, progress: Progress
) -> None:
    sending = SendingScreen(client, await client.query(request), progress)
    await screen.app.push_screen(sending)
    sending.follow(screen.mirror)


class SendingScreen(Reader):
    """After any letter, Enter counts only a moment later, so a typed sentence sends nothing."""

    def __init__(self, client: Client, parcel: Parcel, progress: Progress) -> None:
        super().__init__(f"Send to {one_line(parcel.connection)}?", partial(_blocks, parcel))
        self.grace = Grace(self, self.on_pager_scrolled)
        self._client, self._parcel, self._progress = client, parcel, progress
        self._problem = ""

    def on_mount(self) -> None:
        self.grace.start()

    def hints(self) -> Text:
        if self._problem:
            return inbox_text.problem(self._problem)
        others = [("Tab", "other backlog")] * (len(self._parcel.connections) > 1)
        send = key_hints(("Enter", "send"), enabled=self.grace.is_over)
        return Text.assemble(send, "   ", key_hints(*others, ("Esc", "cancel")))

    async def take_input(self, event: Input) -> None:
        key, self._problem = key_of(event), ""
        if key == "enter" and self.grace.is_over:
            await self._confirm()
        elif key == "tab" and len(self._parcel.connections) > 1:
            await self._go_to_next()
        elif is_text(event) and key != "space":
            self.grace.start()
        else:
            await super().take_input(event)

    async def _go_to_next(self) -> None:
        parcel = self._parcel
        name = next_of(list(parcel.connections), parcel.connection)
        try:
            other = await self._client.query(PreviewFinding(parcel.branch, parcel.finding.id, name))
        except BobError as error:
            self._problem = str(error)
            self.on_pager_scrolled()
            return
        sending = SendingScreen(self._client, other, self._progress)
        sending.follow(self.mirror)
        await self.app.switch_screen(sending)

    async def _confirm(self) -> None:
        app, status = self.app, self.mirror.status

        async def deliver() -> None:
            try:
                handover = await self._client.query(SendFinding(self._parcel))
            except BobError as error:
                handover = Handover(str(error), has_failed=True)
            self._progress(handover)

        async def send(dialog: Dialog) -> None:
            if self._parcel.is_locked:
                await unlock(dialog)
            self._progress(None)
            app.run_worker(deliver())

        await app.pop_screen()
        await Dialog(self._client, lambda: status, self.take_input).open(send)


def _blocks(parcel: Parcel) -> list[Block]:
    head = [Text(one_line(parcel.place), theme.accent)]
    if link := parcel.finding.link:
        words = f"It was sent before, as {link.url}. No backlog gets it twice."
        head.append(Text(one_line(words), theme.warning))
    body = [Block(partial(_wrap_indented, piece)) for piece in slices(clean(parcel.text))]
    return [*(Block(partial(wrap, text)) for text in head), BLANK, *body]


def _wrap_indented(text: str, width: int) -> list[Text]:
    """The body stays indented, so that none of it can pass for a field."""
    rows = []
    for line in text.split("\n"):
        indent = _BODY_INDENT * line.startswith(_BODY_INDENT)
        rows += hang(wrap(Text(line.removeprefix(indent)), width - len(indent)), Text(indent))
    return rows
