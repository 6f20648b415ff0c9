"""What a session's tools leave behind between turns: terminals and tracked changes."""

import asyncio
from collections.abc import Callable
from typing import Any

from bob_tui.core import events, queries
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.bus import Publish
from bob_tui.core.changes.journal import Journal
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.watch import CommandWatch
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.terminals import Terminals


class Workbench:
    def __init__(
        self,
        workspace: Workspace,
        store: SessionStore,
        saved: SavedSession,
        conversation: Conversation,
        publish: Publish,
    ) -> None:
        self.on_running: Callable[[int], None] = lambda _: None
        self._publish = publish
        self._loop = asyncio.get_running_loop()
        self.terminals = Terminals(
            workspace.root, workspace.output_folder, lambda: self._on_loop(self._show_terminals)
        )
        self.watch = CommandWatch(workspace)
        journal = Journal(store, saved.records)
        self.tracker = Tracker(workspace, journal, lambda: conversation.last_prompt_id)
        self.tracker.on_change = lambda: self._on_loop(self._show_changes)

    async def answer(self, request: queries.TerminalQuery[Any]) -> object:
        terminals = self.terminals
        match request:
            case queries.GetTerminalOutput(name):
                return await asyncio.to_thread(terminals.recent_output, name)
            case queries.StopTerminal(name, close):
                await asyncio.to_thread(terminals.close if close else terminals.stop, name)
                return None
        return terminals.overview()

    async def close(self) -> None:
        await asyncio.to_thread(self.terminals.close_all)
        await asyncio.to_thread(self.watch.close)

    def _on_loop(self, show: Callable[[], None]) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(show)

    def _show_terminals(self) -> None:
        self.on_running(sum(terminal.running for terminal in self.terminals.overview()))

    def _show_changes(self) -> None:
        self._publish(events.FilesChanged(self.tracker.files))
