"""Keeps the index of the workspace's files, and answers from it while the next is made."""

import asyncio
import os
import sys
from itertools import islice
from pathlib import Path

from bob_tui.core.draft_queries import FoundFiles
from bob_tui.core.drafts import listing
from bob_tui.core.drafts.index import FileIndex
from bob_tui.core.errors import BobError
from bob_tui.core.workspace.paths import IgnoreRules

FEW_PATHS = 2000
"""Listing these takes less time than starting a process."""


class FileFinder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._index: FileIndex | None = None
        self._indexing: asyncio.Task[None] | None = None
        self._is_large = False
        self._digest = ""

    async def index(self) -> None:
        if not self._indexing or self._indexing.done():
            self._indexing = asyncio.create_task(self._make_index())
        await asyncio.shield(self._indexing)

    async def find(self, letters: str) -> FoundFiles:
        if not self._index:
            if (found := await asyncio.to_thread(self._match, letters)).is_exact:
                return found
            await self.index()
        return await asyncio.to_thread(self._match, letters)

    def _match(self, letters: str) -> FoundFiles:
        paths = self._index.find(letters) if self._index else []
        is_partial = bool(self._index and self._index.is_partial)
        # Unlike pathlib's, these never raise, whatever was typed.
        named = self._root / os.path.expanduser(letters)  # noqa: PTH111
        if not letters or not os.path.lexists(named):
            return FoundFiles(tuple(paths), is_partial=is_partial)
        is_folder = os.path.isdir(named)  # noqa: PTH112
        exact = letters.rstrip("/") + "/" * is_folder
        try:
            is_hidden = IgnoreRules(self._root).hides(os.path.normpath(letters), is_folder)
        except OSError as error:
            raise _failure(str(error)) from None
        offered = () if is_hidden else tuple(dict.fromkeys([exact, *paths]))
        return FoundFiles(offered, is_exact=True, is_partial=is_partial)

    async def _make_index(self) -> None:
        try:
            table = "" if self._is_large else await asyncio.to_thread(self._list_if_few)
            self._is_large = not table
            digest, table = ("", table) if table else await self._list_in_a_process()
        except OSError as error:
            raise _failure(str(error)) from None
        if table:
            self._index, self._digest = await asyncio.to_thread(FileIndex, table), digest

    def _list_if_few(self) -> str:
        paths = list(islice(listing.list_paths(self._root), FEW_PATHS))
        return listing.tabulate(paths) if len(paths) < FEW_PATHS else ""

    async def _list_in_a_process(self) -> tuple[str, str]:
        """The table's digest, and the table unless it is the one in use."""
        # -P keeps a module in the workspace from being imported in place of BOB's own.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", listing.__name__, self._root, self._digest),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        try:
            table, errors = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            raise _failure(errors.decode(errors="replace").strip().rpartition("\n")[2])
        end = table.find(b"\n")
        return table[:end].decode(), str(memoryview(table)[end + 1 :], errors="surrogateescape")


def _failure(cause: str) -> BobError:
    return BobError(f"The files cannot be listed. Type the whole path. {cause}")
