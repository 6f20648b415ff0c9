"""Holds the pool from chat to chat. Without an mcp.json there is none, and nothing loads."""

import asyncio
import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.mcp.files import FILE_NAME, PROJECT_FILES

if TYPE_CHECKING:
    from bob_tui.core.integrations.mcp.pool import Pool


class PoolOnDemand:
    def __init__(self, access: Access, root: Path) -> None:
        self.pool: Pool | None = None
        self.own_file = access.folders.config / FILE_NAME
        self._access, self._root = access, root

    async def read(self, *, trusted: bool) -> "Pool | None":
        if not self.pool and await asyncio.to_thread(self._load, trusted):
            from bob_tui.core.integrations.mcp.pool import Pool

            self.pool = self.pool or Pool(self._access, self._root)
        if self.pool:
            await self.pool.read(trusted=trusted)
        return self.pool

    async def close(self) -> None:
        if self.pool:
            await self.pool.close()

    def _load(self, trusted: bool) -> bool:
        files = [self.own_file, *(self._root / name for name in PROJECT_FILES if trusted)]
        if is_needed := any(map(os.path.lexists, files)):
            for name in ("pool", "names"):
                importlib.import_module(f"bob_tui.core.integrations.mcp.{name}")
        return is_needed
