"""What the keys do while the user writes: the draft, the queue, and sending."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable

from textual.events import Key

from bob_tui import actions
from bob_tui.core import commands
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.sanitise import well_formed
from bob_tui.screens import outside
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.dialogs import Dialogs
from bob_tui.screens.writing import words
from bob_tui.screens.writing.background import Background
from bob_tui.screens.writing.bare_paste import BarePastes
from bob_tui.screens.writing.completing import Completing
from bob_tui.screens.writing.queueing import GONE, Queueing
from bob_tui.screens.writing.recalling import Recalling
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.editor import Input, is_text, key_of, unix_lines

_NOT_WORTH_RECALLING = ("history", "editor", "queue", "quit", "detach")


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
        background = Background(screen, flash)
        self._pastes = BarePastes()
        self._completing = Completing(client, composer, background)
        self._history = Recalling(client, composer, background, flash)
        self._queue = Queueing(client.send, composer, flash)

    @property
    def unsent(self) -> str:
        return self._history.unsent

    def show_state(self) -> None:
        """The chat calls it whenever the session may have changed."""
        self._queue.follow(self._screen.mirror)

    async def take_input(self, event: Input) -> None:
        editor = self._composer.editor
        editor.last_typed_at = time.monotonic()
        if not self._queue.has_focus:
            whole = await self._pastes.resolve(self._screen.app, event, editor.document[0])
            if not whole:
                return
            event = whole
        try:
            await self._route(event)
        except BobError as error:
            self._flash(str(error))

    async def action_history(self, words: str = "") -> None:
        if self._history.is_searching:
            self._composer.picker.choices.move_by_key("down")
        else:
            self._make_way()
            await self._history.begin_search(words)

    async def action_queue(self) -> None:
        self._make_way()
        if not await self._queue.enter():
            raise BobError("Nothing is queued. While BOB works, Tab queues a message.")

    async def action_editor(self) -> None:
        self._make_way(may_be_lent=True)
        draft, row = self._composer.draft, self._composer.editor.cursor_location[0]
        saved = await outside.edit_text(self._screen.app, "draft.md", draft, row + 1)
        text = well_formed(unix_lines(saved)).removeprefix("\ufeff")
        if text != draft:
            self._composer.set_draft(text.rstrip("\n"))

    def _make_way(self, *, may_be_lent: bool = False) -> None:
        if not self._composer.display:
            raise BobError("Answer the approval first.")
        if self._history.is_searching or (self._queue.edited and not may_be_lent):
            raise BobError("Finish here first, with Enter or Esc.")
        self._completing.close()
        self._queue.leave()

    async def _route(self, event: Input) -> None:
        queue = self._queue
        if self._history.is_searching:
            await self._history.take_search_input(event)
        elif isinstance(event, Key) and queue.is_too_soon(event):
            self._flash(GONE)
        elif queue.take_key(key_of(event)):
            pass
        elif is_text(event) and not key_of(event).startswith("alt+"):
            queue.leave()
            await self._edit(event)
        elif isinstance(event, Key) and not queue.has_focus:
            await self._take_key(event)

    async def _take_key(self, event: Key) -> None:
        key, editor = event.key, self._composer.editor
        cursor, is_own = editor.cursor_location, not self._queue.edited
        if await self._completing.take_key(event):
            pass
        elif key == "up" and is_own and editor.navigator.is_first_wrapped_line(cursor):
            if self._history.is_walking or not await self._queue.enter():
                await self._history.step(1)
            self._completing.close()
        elif key == "down" and is_own and self._history.is_walking and self._is_on_last_line():
            self._completing.close()
            await self._history.step(-1)
        elif key in actions.keys_of("empty-auto-approve") and is_own and not editor.text:
            self._send(commands.ToggleAutoApprove())
        elif await self._edit(event):
            pass
        elif not is_own and key in ("enter", "tab", "escape"):
            self._end_edit(is_saved=key != "escape")
        elif key in ("enter", "tab"):
            await self._submit(self._composer.draft, after_turn=key == "tab")
        elif key in actions.INTERRUPT.keys:
            self._send(commands.Interrupt())

    def _is_on_last_line(self) -> bool:
        editor = self._composer.editor
        return editor.navigator.is_last_wrapped_line(editor.cursor_location)

    async def _edit(self, event: Input) -> bool:
        editor = self._composer.editor
        before = editor.text
        if is_taken := await editor.take_input(event):
            if isinstance(event, Key) and editor.text != before:
                self._completing.follow_typing()
                await self._completing.share_frame()
            else:
                self._completing.close()
        return is_taken

    def _end_edit(self, *, is_saved: bool) -> None:
        text, edited = self._composer.draft, self._queue.edited
        if is_saved and not prompt_fits(text):
            raise BobError(PROMPT_TOO_LARGE)
        if edited and text != edited.text:
            self._history.remember(text)
        self._completing.close()
        self._queue.end_edit(text * bool(text.strip()) if is_saved else None)

    async def _submit(self, text: str, *, after_turn: bool) -> None:
        mirror = self._screen.mirror
        self._flash("")
        if not prompt_fits(text):
            raise BobError(PROMPT_TOO_LARGE)
        if command := words.parse_command(text):
            name, argument = command
            if action := actions.find(name):
                await self._run(action, argument)
                return
            await self._refuse_a_slip(name, argument, text.split(maxsplit=1)[0])
        self._clear(remembered=text)
        if text.strip():
            self._send(commands.SubmitPrompt(text, after_turn))
            self._queue.expect(text)
        elif not after_turn and self._dialogs.remedy:
            await self._dialogs.open_remedy()
        elif not after_turn and (mirror.status.can_continue or mirror.queue):
            self._send(commands.Continue())
        await self._carry_out(actions.NEWEST, None)

    async def _run(self, action: actions.Action, argument: str) -> None:
        if argument and not action.argument:
            raise BobError(f"/{action.name} takes nothing after it.")
        typed = f"/{action.name} {argument}".rstrip()
        self._clear(remembered=typed * (action.name not in _NOT_WORTH_RECALLING))
        await self._carry_out(action, argument)

    async def _refuse_a_slip(self, name: str, argument: str, written: str) -> None:
        """`/tmp is full` and `/a.py is broken` are messages, but `/mdoe ask` is a slip."""
        await self._completing.load_library()
        library = self._completing.library
        is_known = any(name == each.name.lower() for each in library.commands)
        if is_known or "." in name or await asyncio.to_thread(os.path.lexists, written):
            return
        if near := words.nearest_command(name, library):
            raise BobError(f"There is no /{name}. Did you mean /{near}?")
        if not argument:
            raise BobError(f"There is no /{name}. {actions.hint('help')} lists the commands.")

    def _clear(self, *, remembered: str) -> None:
        self._history.remember(remembered)
        self._completing.close()
        self._composer.set_draft(self._history.end_walk())
