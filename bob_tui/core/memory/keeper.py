"""A session's view of the project's memory.

It is read once, so that the prompt stays the same from request to request whatever is written.
"""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from bob_tui.core import queries
from bob_tui.core.errors import BobError
from bob_tui.core.memory import editing, names
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.memory.prompt import Recalled, render
from bob_tui.core.memory.text import read_part
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import one_line
from bob_tui.core.settings.model import MemorySettings
from bob_tui.core.wording import abridged, listed
from bob_tui.core.workspace.paths import is_secret

_MOST_NOTES = 20
_MOST_LOGS = 7
_LOGGED_PROMPT_CHARS = 120
_INIT = (
    "Explore this project and write its memory with memory_write: ARCHITECTURE.md, "
    "CONVENTIONS.md, TOOLS.md and MEMORY.md. Read any that exist first, and keep what still "
    "holds. Write only what you saw, briefly, and change nothing else."
)


class Memory:
    def __init__(self, folder: MemoryFolder) -> None:
        self.folder = folder
        self._read_with: MemorySettings | None = None
        self._recalled: Recalled | None = None
        self._prompts: dict[tuple[int, bool], str] = {}
        self._warned: set[str] = set()
        self._seen: dict[str, tuple[int, int] | None] | None = None
        """Each file's stamp when the model last had it. None where every write asks anyway."""

    def load(self) -> None:
        """Blocks. Called before each turn."""
        settings = self.folder.settings().memory if self._is_in_use() else None
        if settings is None or settings != self._read_with:
            self._seen = None
            recalled = self._recall(settings) if settings else None
            self._read_with, self._recalled, self._prompts = settings, recalled, {}

    def prompt(self, window: int, offers: Callable[[str], bool]) -> str:
        """Its part of the system prompt, for an agent with that window and those tools."""
        # In this order, so that a load in another thread cannot leave an old text in its cache.
        prompts, recalled = self._prompts, self._recalled
        if recalled is None or not self._is_in_use():
            return ""
        has_duties = offers("memory_append")
        if (window, has_duties) not in prompts:
            prompts[window, has_duties] = render(recalled, window, has_duties=has_duties)
        return prompts[window, has_duties]

    def note_seen(self, name: str) -> None:
        """Blocks, like the two below."""
        if self._seen is not None:
            self._seen[name] = self.folder.stamp(name)

    def is_as_seen(self, name: str) -> bool:
        return self._seen is None or self.folder.stamp(name) in (None, self._seen.get(name))

    @contextmanager
    def writing(self, name: str) -> Iterator[None]:
        """Goes round a write of the model's."""
        with self.folder.writing(name):
            was_as_seen = self.is_as_seen(name)
            yield
            if was_as_seen:
                self.note_seen(name)

    def init_prompt(self) -> str:
        self._require_enabled()
        if "memory_write" in self.folder.settings().tools.disabled_tools:
            raise BobError("/init needs memory_write. Take it out of tools.disabledTools.")
        return _INIT

    def log_turn(self, prompt: str, paths: Sequence[str]) -> None:
        """Blocks. Called after each turn that changed files."""
        folder, name = self.folder, names.log_name(names.today())
        changed = [path for path in paths if not path.startswith(f"{folder.name}/")]
        if not (changed and self._is_in_use() and folder.settings().memory.daily_logs):
            return
        request = abridged(redact(prompt), _LOGGED_PROMPT_CHARS)
        line = f"- {time.strftime('%H:%M')} {request} (changed {redact(listed(changed, 8))})"
        with self._warning("The daily log was not written"):
            if not folder.workspace.ignore_rules().hides(f"{folder.name}/{name}"):
                folder.add_to_log(name, one_line(line))

    async def answer(self, request: queries.MemoryQuery[Any]) -> object:
        self._require_enabled()
        try:
            match request:
                case queries.ReadMemory(name):
                    return await asyncio.to_thread(editing.read, self.folder, name)
                case queries.SaveMemory(name, text, before):
                    await asyncio.to_thread(editing.save, self.folder, name, text, before)
                    self._read_with = None
                    return None
            return await asyncio.to_thread(editing.overview, self.folder)
        except OSError as error:
            raise BobError(self._explain(error)) from None

    def _is_in_use(self) -> bool:
        return self.folder.settings().memory.enabled and self.folder.is_trusted()

    def _require_enabled(self) -> None:
        if not self.folder.settings().memory.enabled:
            raise BobError("Memory is off. Turn memory.enabled on in /settings.")

    def _recall(self, settings: MemorySettings) -> Recalled | None:
        """None where the memory is out of the model's reach."""
        with self._warning("The memory is not used"):
            if not self.folder.workspace.ignore_rules().hides(self.folder.name, is_folder=True):
                found = self.folder.files()
                self._seen = {name: self.folder.stamp(name) for name in found}
                return self._read(settings, list(found) if settings.auto_inject else [])
        return None

    def _read(self, settings: MemorySettings, found: Sequence[str]) -> Recalled:
        folder, texts = self.folder, {}
        found = [name for name in found if not is_secret(f"{folder.name}/{name}")]
        notes = [name for name in found if not names.day_of(name)]
        logs = [name for name in found if names.day_of(name) and not folder.has_expired(name)]
        logs *= settings.daily_logs
        chars = min(settings.max_chars_per_file, settings.max_total_chars)
        for name in (*notes[:_MOST_NOTES], *logs[:_MOST_LOGS]):
            with self._warning("A memory file is left out"):
                text = read_part(folder.place(name), chars, from_end=name in logs)
                if text.strip():
                    texts[name] = redact(text)
        return Recalled(settings, texts, (*notes[_MOST_NOTES:], *logs[_MOST_LOGS:]))

    @contextmanager
    def _warning(self, consequence: str) -> Iterator[None]:
        """Trouble with the memory never fails a turn, and each kind is told once."""
        try:
            yield
        except (BobError, OSError) as error:
            cause = self._explain(error) if isinstance(error, OSError) else str(error)
            if cause not in self._warned:
                self._warned.add(cause)
                self.folder.notify("warning", f"{consequence}: {cause}")

    def _explain(self, error: OSError) -> str:
        return f"{error.strerror} in {self.folder.name}/. Check that folder and its files."
