"""Puts `ui.*` in force, and tells a user who is looking elsewhere that BOB is done or waiting."""

from math import inf
from typing import Any, Protocol

from textual.app import App

from bob_tui import actions
from bob_tui.core import events, queries
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.forms import Owner
from bob_tui.core.sanitise import as_title, clean, one_line
from bob_tui.core.state import Ui
from bob_tui.screens.mirror import Mirror

_TITLE_CHARS = 80


class Terminal(Protocol):
    @property
    def has_mouse(self) -> bool: ...
    @property
    def colour_limit(self) -> str:
        """Why themes make no difference here, if they make none."""

    def begin(self) -> None:
        """The keys that were typed while the app loaded are on its screen."""

    def set_mouse(self, is_on: bool) -> None: ...
    def set_theme(self, name: str) -> None: ...
    def set_title(self, title: str) -> None: ...
    def suspend_job(self, asked_at: float = inf) -> None: ...


class Looks:
    def __init__(self, app: App[Any], client: Client) -> None:
        self.terminal: Terminal | None = None
        """There is none while the app runs headless."""
        self._app = app
        self._client = client
        self._ui: Ui | None = None
        self._outcome = ""
        """How the last turn ended, until the user shows up."""
        self._mirror = Mirror()

    def take_settings(self, event: events.Event) -> None:
        """Before the screens get the event, so that their hints name the new keys."""
        if not isinstance(event, events.Snapshot | events.StatusChanged):
            return
        old, ui = self._ui, event.status.ui
        if not ui or ui == old:
            return
        self._ui = ui
        if (not old or ui.keys != old.keys) and (problems := actions.rebind(ui.keys)):
            self._warn("\n".join(map(one_line, problems)))
        if self.terminal:
            self.terminal.set_theme(ui.theme)
            if not old or ui.mouse != old.mouse:  # or what /mouse has set would be lost
                self.terminal.set_mouse(ui.mouse)

    def signal(self, event: events.Event, mirror: Mirror) -> None:
        self._mirror = mirror
        match event:
            case events.TextDelta():
                return
            case events.ApprovalRequested() if len(mirror.approvals) == 1:
                self._ring()
            case events.TurnEnded(result) if result.ending != "interrupted":
                is_done = result.ending == "completed"
                if not (is_done and any(not prompt.is_held for prompt in mirror.queue)):
                    self._outcome = "done" if is_done else "stopped"
                    self._ring()
            case _ if mirror.status.busy:
                self._outcome = ""
        self._show_title()

    def note_presence(self) -> None:
        if self._outcome:
            self._outcome = ""
            self._show_title()

    def suspend(self, asked_at: float = inf) -> None:
        try:
            self._require_terminal().suspend_job(asked_at)
        except BobError as error:
            self._warn(str(error))

    async def action_theme(self, name: str = "") -> None:
        from bob_tui.screens.themes import ThemeScreen

        if name:
            await self._save_theme(name)
            return
        limit = self.terminal.colour_limit if self.terminal else ""
        in_use = (self._ui or Ui()).theme
        await self._app.push_screen(ThemeScreen(in_use, limit, self._preview, self._save_theme))

    def action_mouse(self, switch: str = "") -> None:
        terminal = self._require_terminal()
        wishes = {"": not terminal.has_mouse, "on": True, "off": False}
        if switch.lower() not in wishes:
            raise BobError("Write /mouse on or /mouse off.")
        terminal.set_mouse(wishes[switch.lower()])
        now = "BOB has the mouse" if terminal.has_mouse else "The terminal selects text"
        self._app.clear_notifications()
        self._app.notify(f"{now}. To keep that, set ui.mouse in /settings.", markup=False)

    def _preview(self, name: str) -> None:
        if self.terminal:
            self.terminal.set_theme(name or (self._ui or Ui()).theme)

    async def _save_theme(self, name: str) -> None:
        path = ("ui", "theme")
        await self._client.query(queries.ChangeSetting(Owner(), path, name))
        settings = await self._client.query(queries.ListSettings(Owner()))
        if variable := next(each.variable for each in settings if each.path == path):
            self._warn(f"Saved, but {variable} wins for as long as it is set.")

    def _show_title(self) -> None:
        mirror, status = self._mirror, self._mirror.status
        state = "working" if status.busy else self._outcome
        if mirror.approvals or status.question or (status.plan and not status.busy):
            state = "waiting"
        subject = as_title(clean(status.title or status.workspace)[:_TITLE_CHARS])
        if self.terminal:
            self.terminal.set_title(f"BOB {state}".strip() + f": {subject}")

    def _ring(self) -> None:
        if self._ui and self._ui.bell:
            self._app.bell()

    def _warn(self, text: str) -> None:
        self._app.notify(text, severity="warning", timeout=12, markup=False)

    def _require_terminal(self) -> Terminal:
        if not self.terminal:
            raise BobError("That needs a terminal.")
        return self.terminal
