"""A session's view of the findings. The store loads only once the workspace has any."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bob_tui.core import events, review_queries
from bob_tui.core.bus import Publish
from bob_tui.core.errors import BobError
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.reviews import BacklogLink, Finding, FindingsSummary

if TYPE_CHECKING:
    from bob_tui.core.findings.reader import Reader
    from bob_tui.core.findings.store import FindingStore
    from bob_tui.core.sources.screen import Screen


class Findings:
    def __init__(self, folder: MemoryFolder, publish: Publish) -> None:
        self.now = FindingsSummary()
        self.list_as_todos: Callable[[FindingStore, str], Awaitable[None]] | None = None
        """Is given the checked-out branch at each refresh. It may change findings."""
        self._folder = folder
        self._path = folder.workspace.folders.findings_file(folder.workspace.root)
        self._publish = publish
        self._turn = asyncio.Lock()
        self._reader: Reader | None = None
        self._checked_out: str | None = None
        self._in_view = ""
        self._summarised: list[Finding] = []
        self._warned_of = ""

    @property
    def store(self) -> "FindingStore":
        return self._opened().store

    def screen(self) -> "Screen":
        return self._opened().screen()

    async def refresh(self) -> None:
        """Follow the checked-out branch and its files. A problem is told once, never raised."""
        if self._reader is not None or await asyncio.to_thread(self._path.exists):
            await self._update_or_warn()

    async def view(self, branch: str) -> None:
        """It stays in view until the next review, or until another branch is checked out."""
        await self._update_or_warn(branch)

    async def answer(self, request: review_queries.FindingQuery[Any]) -> object:
        reader = await self._loaded()
        match request:
            case review_queries.ListFindings(branch):
                checked_out = await self._update()
                wanted = self._in_view if branch is None else branch
                return await asyncio.to_thread(reader.inbox, wanted, checked_out)
            case review_queries.GetFindingCode(branch, id):
                return await asyncio.to_thread(reader.code, branch, id)
            case review_queries.MarkFinding(branch, id, status, reason):
                await asyncio.to_thread(reader.store.mark, branch, id, status, reason)
                await self._update(checks_lines=False)
                return None
            case review_queries.ListBranchFiles(branch):
                return await asyncio.to_thread(reader.changed_files, branch)
            case review_queries.GetBranchDiff(branch, path):
                return await asyncio.to_thread(reader.diff, branch, path)
        raise TypeError(request)

    async def fix_prompt(self, branch: str, id: str) -> str:
        await self._update()
        return await asyncio.to_thread(self._opened().fix_prompt, branch, id)

    async def finding(self, branch: str, id: str) -> Finding:
        await self._update()
        return await asyncio.to_thread(self.store.finding, branch, id)

    async def link(self, branch: str, id: str, link: BacklogLink) -> None:
        """It leaves the todos alone, as the chat may have been closed by now."""
        reader = await self._loaded()
        await asyncio.to_thread(reader.store.link, branch, id, link)
        async with self._turn:
            checked_out = self._checked_out or ""
            self._show(*await asyncio.to_thread(reader.summary, self._in_view, checked_out))

    async def close(self) -> None:
        if self._reader:
            await asyncio.to_thread(self._reader.store.close)

    async def _update_or_warn(self, wanted: str | None = None) -> None:
        try:
            await self._update(wanted)
        except BobError as error:
            if str(error) != self._warned_of:
                self._warned_of = str(error)
                self._folder.notify("warning", str(error))

    async def _update(self, wanted: str | None = None, *, checks_lines: bool = True) -> str:
        """Gives the checked-out branch."""
        reader = await self._loaded()
        async with self._turn:
            branch = await asyncio.to_thread(reader.checked_out)
            if wanted is not None or branch != self._checked_out:
                self._in_view = branch if wanted is None else wanted
            self._checked_out = branch
            if checks_lines:
                await asyncio.to_thread(reader.check_lines, branch)
            if self.list_as_todos:
                await self.list_as_todos(reader.store, branch)
            self._show(*await asyncio.to_thread(reader.summary, self._in_view, branch))
            self._warned_of = ""
            return branch

    def _show(self, summary: FindingsSummary, findings: list[Finding]) -> None:
        summary = replace(summary, revision=self.now.revision + (findings != self._summarised))
        self._summarised = findings
        if summary != self.now:
            self.now = summary
            self._publish(events.FindingsChanged(summary))

    async def _loaded(self) -> "Reader":
        if self._reader is None:
            await asyncio.to_thread(importlib.import_module, "bob_tui.core.findings.reader")
        return self._opened()

    def _opened(self) -> "Reader":
        from bob_tui.core.findings.reader import Reader

        self._reader = self._reader or Reader(self._path, self._folder)
        return self._reader
