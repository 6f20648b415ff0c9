"""What the keys do while the user writes: the draft, the queue, and sending."""

from collections.abc import Awaitable, Callable

from bob_tui import actions
from bob_tui.core import commands
from bob_tui.core.bus import Client
from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.dialogs import Dialogs
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.editor import Input, key_of


class Drafting:
    def __init__(
        self,
        screen: KeyboardScreen,
        client: Client,
        composer: Composer,
        dialogs: Dialogs,
        flash: Callable[[str], None],
        carry_out: Callable[[actions.Action, str | None], Awaitable[None]],
    ) -> None:
        self._screen = screen
        self._send = client.send
        self._composer = composer
        self._dialogs = dialogs
        self._flash = flash
        self._carry_out = carry_out

    def show_state(self) -> None:
        """The chat calls it whenever the session may have changed."""
        self._composer.show_queue(self._screen.mirror.queue)

    async def take_input(self, event: Input) -> None:
        key, composer, queue = key_of(event), self._composer, self._screen.mirror.queue
        if key == "up" and queue and not composer.draft:
            composer.set_draft(queue[-1].text)
            self._send(commands.WithdrawPrompt(queue[-1].id))
        elif await composer.take_input(event):
            pass
        elif key in ("enter", "tab"):
            await self._submit(composer.draft, after_turn=key == "tab")
        elif key == "escape":
            self._send(commands.Interrupt())

    async def _submit(self, text: str, *, after_turn: bool) -> None:
        mirror = self._screen.mirror
        self._flash("")
        if slash := actions.parse_slash(text):
            name, argument = slash
            if action := actions.find(name):
                self._composer.set_draft("")
                await self._carry_out(action, argument)
                return
            # "/tmp is full" is a message, but "/mdoe ask" is a slip.
            if (near := actions.nearest(name)) or not argument:
                advice = f"Did you mean /{near}?" if near else "F1 lists the commands."
                self._flash(f"There is no /{name}. {advice}")
                return
        if not prompt_fits(text):
            self._flash(PROMPT_TOO_LARGE)
            return
        if text.strip():
            self._send(commands.SubmitPrompt(text, after_turn))
        elif not after_turn and self._dialogs.remedy:
            await self._dialogs.open_remedy()
        elif not after_turn and (mirror.status.can_continue or mirror.queue):
            self._send(commands.Continue())
        self._composer.set_draft("")
        await self._carry_out(actions.NEWEST, None)
