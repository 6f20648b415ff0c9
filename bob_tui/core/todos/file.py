"""TASKS.md on the disk. It blocks. A failure is told once, and is never raised."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache

from bob_tui.core.atomic import write_bytes
from bob_tui.core.disk_faults import explained
from bob_tui.core.errors import ToolError
from bob_tui.core.limits import MB
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.memory.names import TASKS, is_tasks
from bob_tui.core.todos.board import Board

NEW_FILE = "# Tasks\n\nAdd your own as `- [ ] …` lines. `/continue` hands the open ones to BOB.\n"

_OWN_GITIGNORE = f"# Made by BOB. To share {TASKS}, remove its line.\n/.gitignore\n/{TASKS}\n"


class TasksFile:
    def __init__(self, folder: MemoryFolder) -> None:
        self._folder = folder
        self.is_failing = False
        self.parse = lru_cache(1)(Board)
        """The file is read several times a turn, and seldom differs."""

    @property
    def shown(self) -> str:
        return f"{self._folder.name}/{self._name}"

    @property
    def _name(self) -> str:
        """A person may have made it as tasks.md."""
        with suppress(OSError):
            names = (path.name for path in self._folder.path.iterdir())
            return min((name for name in names if is_tasks(name)), default=TASKS)
        return TASKS

    @property
    def is_on(self) -> bool:
        """What .bobignore hides must not reach the model through /continue."""
        folder = self._folder
        is_hidden = folder.workspace.ignore_rules().hides(self.shown)
        return folder.settings().memory.enabled and not is_hidden

    def exists(self) -> bool:
        return os.path.lexists(self._folder.path / self._name)

    def read(self) -> Board | None:
        """None where it is missing or cannot be used."""
        with self._warning():
            if self.exists() and self.is_on:
                path = self._folder.locate(self._name)
                self._require_size(path.stat().st_size)
                if b"\0" in (data := path.read_bytes()):
                    raise UnicodeError
                return self.parse(data.decode())
        return None

    def read_or_new(self) -> Board | None:
        return self.read() if self.exists() else Board(NEW_FILE)

    @contextmanager
    def held(self, *, spares_gitignore: bool = False) -> Iterator[bool]:
        """Keep other BOBs from writing. Gives whether this one may."""
        with ExitStack() as opened:
            is_held = False
            with self._warning():
                if self.is_on:
                    writing = self._writing_unseen if spares_gitignore else self._folder.writing
                    opened.enter_context(writing(self._name))
                    is_held = True
            yield is_held

    def write(self, text: str) -> bool:
        with self._warning():
            self._require_size(len(data := text.encode()))
            write_bytes(self._folder.locate(self._name), data)
            self.is_failing = False
            return True
        return False

    @contextmanager
    def _writing_unseen(self, name: str) -> Iterator[None]:
        """A review must not change the code under review, so a new file hides itself from git."""
        folder, settings = self._folder, self._folder.settings()
        memory = settings.memory.model_copy(update={"gitignore": False})
        quiet = settings.model_copy(update={"memory": memory})
        if not folder.path.exists():  # or the memory would not see that its folder is new
            folder.workspace.folders.gitignore_mark(folder.path).unlink(missing_ok=True)
        same = MemoryFolder(folder.workspace, lambda: quiet, folder.is_trusted, folder.notify)
        with same.writing(name):
            ignore = folder.path / ".gitignore"
            if settings.memory.gitignore and not self.exists() and not os.path.lexists(ignore):
                write_bytes(ignore, _OWN_GITIGNORE.encode())
            yield

    def _require_size(self, size: int) -> None:
        if size > MB:
            raise ToolError(f"{self.shown} does not fit its limit of 1 MB. Shorten it.")

    @contextmanager
    def _warning(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            self._warn(f"{self.shown} is not UTF-8 text. Save it as that.")
        except OSError as error:
            self._warn(f"BOB cannot use {self.shown} {explained(error)}.")
        except ToolError as error:
            self._warn(str(error))

    def _warn(self, problem: str) -> None:
        if not self.is_failing:
            self._folder.notify("warning", f"{problem} Meanwhile, todos are kept in this chat.")
        self.is_failing = True
