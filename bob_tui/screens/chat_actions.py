"""What each entry in the table of actions does. Whole screens load when they first open."""

import asyncio
import inspect
import time
from collections.abc import Callable
from functools import partial

from bob_tui import actions
from bob_tui.core import commands, queries
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.mcp_queries import ListMcpServers
from bob_tui.core.overviews import Preview
from bob_tui.core.state import MODES
from bob_tui.screens import clipboard
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.context import context_screen
from bob_tui.screens.dialogs import Dialogs
from bob_tui.screens.drafting import Drafting
from bob_tui.screens.flows import copying, sessions
from bob_tui.screens.flows.library import open_library
from bob_tui.screens.flows.mcp import show_servers
from bob_tui.screens.flows.permissions import show_permissions
from bob_tui.screens.flows.pickers import pick_model, pick_prompt
from bob_tui.screens.flows.review import review
from bob_tui.screens.flows.settings import edit_settings
from bob_tui.screens.flows.terminals import show_terminals
from bob_tui.screens.help import help_screen, own_commands
from bob_tui.screens.leaving import detach
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.transcript import Transcript

QUIT_WINDOW_SECONDS = 2.0


class ChatActions:
    def __init__(
        self,
        screen: KeyboardScreen,
        client: Client,
        composer: Composer,
        transcript: Transcript,
        dialogs: Dialogs,
        flash: Callable[[str], None],
        focus_draft: Callable[[], None],
    ) -> None:
        self.others: list[object] = []
        """They carry out the actions that have no method here."""
        self._screen = screen
        self._client, self._send = client, client.send
        self._composer = composer
        self._transcript = transcript
        self._dialogs = dialogs
        self._flash = flash
        self._focus_draft = focus_draft
        self._ctrl_c_at = -QUIT_WINDOW_SECONDS

    async def carry_out(self, action: actions.Action, argument: str | None = None) -> None:
        """There is an argument, if only an empty one, when the command was typed."""
        arguments = [argument.strip()] if action.argument and argument is not None else []
        try:
            name = f"action_{action.method}"
            owner = next(each for each in (self, *self.others) if hasattr(each, name))
            if isinstance(owner, Drafting) or action == actions.NEW_LINE:
                self._focus_draft()
            result = getattr(owner, name)(*arguments)
            if inspect.isawaitable(result):
                await result
        except BobError as error:
            self._flash(str(error))

    async def action_model(self, name: str = "") -> None:
        await self._dialogs.open(partial(pick_model, wanted=name))

    async def action_prompt(self, name: str = "") -> None:
        await self._dialogs.open(partial(pick_prompt, wanted=name))

    async def action_settings(self) -> None:
        await self._dialogs.open(edit_settings)

    async def action_key(self) -> None:
        await self._dialogs.open_key()

    async def action_changes(self) -> None:
        from bob_tui.screens.changes import ChangesScreen

        if not (files := await self._client.query(queries.ListChanges())):
            raise BobError("There are no changes to look at.")
        await self._screen.app.push_screen(ChangesScreen(self._client, files))

    async def action_undo(self) -> None:
        await self._preview(queries.PreviewRewind())

    async def action_redo(self) -> None:
        await self._preview(queries.PreviewRedo())

    async def action_rewind(self) -> None:
        from bob_tui.screens.flows.rewind import rewind

        if not (prompts := await self._client.query(queries.ListPrompts())):
            raise BobError("There is no earlier prompt to go back to.")
        await self._dialogs.open(partial(rewind, prompts=prompts, on_done=self._offer_prompt))

    async def action_new(self) -> None:
        await self._client.query(queries.NewSession())

    async def action_clear(self) -> None:
        await self._dialogs.open(sessions.clear)

    async def action_sessions(self, words: str = "") -> None:
        await self._dialogs.open(partial(sessions.browse, words=words))

    async def action_rename(self, title: str = "") -> None:
        await self._dialogs.open(partial(sessions.rename, title=title))

    async def action_delete(self) -> None:
        await self._dialogs.open(sessions.delete)

    async def action_export(self, target: str = "") -> None:
        await self._client.query(queries.ExportSession(target))

    async def action_context(self) -> None:
        use = await self._client.query(queries.GetContextUse())
        await self._screen.app.push_screen(context_screen(use))

    def action_compact(self, keep: str = "") -> None:
        self._send(commands.Compact(keep))

    async def action_memory(self, name: str = "") -> None:
        from bob_tui.screens.flows.memory import show_memory

        await self._dialogs.open(partial(show_memory, wanted=name))

    async def action_skills(self) -> None:
        await open_library(self._screen, self._client)

    def action_init(self) -> None:
        self._send(commands.InitMemory())

    async def action_todos(self) -> None:
        from bob_tui.screens.todos import open_todos

        await open_todos(self._screen, self._client)

    async def action_agents(self) -> None:
        from bob_tui.screens.sub_agents import open_sub_agents

        await open_sub_agents(self._screen, self._client)

    def action_gate(self, switch: str = "") -> None:
        wishes = {"": None, "on": True, "off": False}
        if switch.lower() not in wishes:
            raise BobError("Write /gate on or /gate off.")
        self._send(commands.SetGate(wishes[switch.lower()]))
        self.action_newest()

    async def action_review(self, words: str | None = None) -> None:
        if self._screen.mirror.status.busy:
            stop = actions.INTERRUPT.hint
            raise BobError(f"A review can start once BOB has finished. {stop} interrupts it.")
        self.action_newest()
        await self._dialogs.open(partial(review, words=words))

    async def action_findings(self) -> None:
        from bob_tui.screens.findings import open_findings

        await open_findings(self._screen, self._client)

    async def action_detach(self) -> None:
        await detach(self._screen.app)

    async def action_terminals(self) -> None:
        if not await self._client.query(queries.ListTerminals()):
            raise BobError("No terminal is open. The first command that BOB runs opens one.")
        await self._dialogs.open(show_terminals)

    async def action_mcp(self) -> None:
        if not (known := await self._client.query(ListMcpServers())).servers:
            raise BobError(known.why_none)
        await self._dialogs.open(show_servers)

    async def action_permissions(self) -> None:
        await self._dialogs.open(show_permissions)

    async def _preview(self, request: queries.Query[Preview]) -> None:
        from bob_tui.screens.preview import PreviewScreen

        preview = await self._client.query(request)
        await self._screen.app.push_screen(PreviewScreen(self._client, preview, self._offer_prompt))

    def _offer_prompt(self, text: str) -> None:
        if not self._composer.draft:
            self._composer.set_draft(text)
            self._composer.editor.select_all()  # so that typing /redo or /undo replaces it
        self.action_newest()

    async def action_help(self) -> None:
        await self._screen.app.push_screen(help_screen(await own_commands(self._client)))

    async def action_palette(self) -> None:
        from bob_tui.screens.palette import Palette

        await self._screen.app.push_screen(Palette(self._choose, await own_commands(self._client)))

    async def _choose(self, action: actions.Action) -> None:
        """The user's own command goes before the draft, which becomes its arguments."""
        if action in actions.ACTIONS:
            await self.carry_out(action)
        else:
            self._focus_draft()
            self._composer.set_draft(f"/{action.name} {self._composer.draft}")

    def action_mode(self, name: str = "") -> None:
        if not name:
            self._send(commands.NextMode())
        elif mode := next((mode for mode in MODES if mode == name.lower()), None):
            self._send(commands.SetMode(mode))
        else:
            self._flash(f"There is no mode {name}. Choose {', '.join(MODES)}.")

    def action_auto_approve(self) -> None:
        self._send(commands.ToggleAutoApprove())

    def action_trust(self, switch: str = "") -> None:
        if switch.lower() in ("", "on", "off"):
            self._send(commands.SetTrust(switch.lower() != "off"))
        else:
            self._flash("Write /trust on or /trust off.")

    def action_newest(self) -> None:
        self._transcript.scroll_by_key("end")

    def action_continue(self) -> None:
        self._send(commands.Continue(with_tasks=True))

    def action_interrupt(self) -> None:
        self._send(commands.Interrupt())

    def action_newline(self) -> None:
        self._composer.editor.insert("\n")

    def action_quit(self) -> None:
        self._screen.app.exit()

    async def action_copy(self, wanted: str = "") -> None:
        if self._selected_text() and not wanted:
            await self._copy_selection()
            return
        if not (answer := self._transcript.last_answer).strip():
            raise BobError("There is nothing to copy yet.")
        offered = await asyncio.to_thread(copying.excerpts, answer)
        offered = [copying.named(offered, wanted)] if wanted else offered
        await self._dialogs.open(partial(copying.copy, offered=offered))

    async def _copy_selection(self) -> None:
        text = self._selected_text()
        self._screen.clear_selection()
        self._composer.editor.move_cursor(self._composer.editor.cursor_location)
        try:
            self._flash(await clipboard.send(self._screen.app, text))
        except BobError as error:
            self._flash(str(error))

    async def copy_or_quit(self) -> None:
        if self._selected_text():
            await self._copy_selection()
        elif time.monotonic() - self._ctrl_c_at < QUIT_WINDOW_SECONDS:
            self.action_quit()
        else:
            self._ctrl_c_at = time.monotonic()
            self.action_interrupt()
            self._flash("Press Ctrl+C twice to quit.")

    def _selected_text(self) -> str:
        return self._screen.get_selected_text() or self._composer.editor.selected_text
