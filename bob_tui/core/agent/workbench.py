"""What a session leaves behind between turns: terminals, changes, memory, todos, findings."""

import asyncio
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from bob_tui.core import events, queries
from bob_tui.core.agent.context.gauge import as_sent
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.bus import Publish
from bob_tui.core.changes.journal import Journal
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.watch import CommandWatch
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.findings.keeper import Findings
from bob_tui.core.integrations.plans import Plans
from bob_tui.core.library.keeper import Library
from bob_tui.core.library.nested import Briefing
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.memory.keeper import Memory
from bob_tui.core.permissions.approvals import Approvals
from bob_tui.core.permissions.policy import Project
from bob_tui.core.state import Level
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.todos.keeper import TodoList
from bob_tui.core.tools.base import Tool
from bob_tui.core.tools.road import Caller, Road
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.shell_state import AGENT_SOCKET
from bob_tui.core.workspace.terminals import Terminals


class Workbench:
    def __init__(
        self,
        workspace: Workspace,
        model: ModelLink,
        store: SessionStore,
        saved: SavedSession,
        conversation: Conversation,
        status: StatusKeeper,
        publish: Publish,
    ) -> None:
        self._model = model
        self._status = status
        self._publish = publish
        self._conversation = conversation
        self._loop = asyncio.get_running_loop()
        self.terminals = Terminals(
            workspace.root, workspace.output_folder, lambda: self._on_loop(self._show_terminals)
        )
        self.watch = CommandWatch(workspace)
        journal = Journal(store, saved.records)
        self.tracker = Tracker(workspace, journal, lambda: conversation.last_prompt_id)
        self.tracker.on_change = lambda: self._on_loop(self._show_changes)
        folder = MemoryFolder(
            workspace, lambda: model.settings, lambda: status.now.trusted, self._notify
        )
        self.library = Library(
            workspace, lambda: status.now.trusted, lambda: model.window[0], self._notify
        )
        self.tracker.memory_folder = lambda: folder.name
        folder.on_own_write = self.tracker.backdate
        self.memory = Memory(folder)
        self.findings = Findings(folder, publish)
        self.todos = TodoList(
            folder,
            store,
            saved,
            self.findings,
            publish=publish,
            status=lambda: status.now,
            prompt=lambda: conversation.last_prompt_id,
            taken_back=lambda: conversation.taken_back,
        )
        self.todos.on_change = lambda: status.save_info(has_open_todos=self.todos.has_open)
        self.plans = Plans(
            store, saved, lambda: conversation.last_prompt_id, lambda: conversation.taken_back
        )

    def road(
        self,
        project: Callable[[], Project],
        approvals: Approvals,
        catalogue: Mapping[str, Tool[Any]],
    ) -> Road:
        """Each agent takes a copy, with itself as the caller."""
        return Road(
            self.tracker.workspace,
            self.terminals,
            self.tracker,
            self.watch,
            settings=lambda: self._model.settings,
            project=project,
            approvals=approvals,
            status=lambda: self._status.now,
            publish=self._publish,
            memory=self.memory,
            todos=self.todos,
            library=self.library,
            access=self._model.access,
            plans=self.plans,
            writing=asyncio.Lock(),
            caller=Caller(
                lambda: self._model.window[0],
                catalogue=catalogue,
                briefing=Briefing(partial(as_sent, self._conversation)),
            ),
        )

    def set_agent_socket(self, path: str) -> None:
        """Terminals that are open take it up with their next command."""
        os.environ[AGENT_SOCKET] = path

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
        await self.findings.close()

    def _on_loop(self, show: Callable[[], None]) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(show)

    def _notify(self, level: Level, text: str) -> None:
        self._on_loop(partial(self._conversation.notify, level, text))

    def _show_terminals(self) -> None:
        running = sum(terminal.running for terminal in self.terminals.overview())
        self._status.update(running_terminals=running)

    def _show_changes(self) -> None:
        self._publish(events.FilesChanged(self.tracker.files))
