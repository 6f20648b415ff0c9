"""Answers the queries that help to write a draft."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

from bob_tui.core import draft_queries, redaction
from bob_tui.core.drafts.files import FileFinder
from bob_tui.core.drafts.prompt_log import PromptLog
from bob_tui.core.settings.model import Settings
from bob_tui.core.workspace.paths import Workspace


class DraftDesk:
    def __init__(self, workspace: Workspace, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self.files = FileFinder(workspace.root)
        self._log = PromptLog(workspace.folders.prompts_file(workspace.root))
        self._in_order = asyncio.Lock()

    async def answer(self, request: draft_queries.DraftQuery[Any]) -> object:
        sessions = self._settings().sessions
        match request:
            case draft_queries.IndexFiles():
                await self.files.index()
            case draft_queries.RememberPrompt(text) if sessions.enabled:
                for profile in self._settings().models:  # no request may have read these yet
                    redaction.remember(os.environ.get(profile.api_key_env, "").strip())
                async with self._in_order:
                    await asyncio.to_thread(self._log.add, text, sessions.max_age_days)
            case draft_queries.RecallPrompts():
                if not sessions.enabled:
                    return ()
                async with self._in_order:
                    return await asyncio.to_thread(self._log.read, sessions.max_age_days)
        return None
