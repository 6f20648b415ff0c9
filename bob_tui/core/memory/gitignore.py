"""Keeps the memory out of git: once, and without hiding what a team shares in the same folder."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bob_tui.core.atomic import write_bytes
from bob_tui.core.disk_faults import NO_ROOM
from bob_tui.core.errors import ToolError
from bob_tui.core.memory.names import LOGS, PURPOSES, TASKS, is_memory, is_tasks
from bob_tui.core.memory.text import appended, read_if_there, require_writable
from bob_tui.core.settings.folders import make_private
from bob_tui.core.state import Level
from bob_tui.core.wording import listed
from bob_tui.core.workspace.files import to_bytes
from bob_tui.core.workspace.git import Git
from bob_tui.core.workspace.gitignore import Gitignore
from bob_tui.core.workspace.ignore import read_lines
from bob_tui.core.workspace.paths import Workspace

NAME = ".gitignore"
OnOwnWrite = Callable[[str, Callable[[bytes], bytes]], None]

# What the mark in BOB's data folder says.
_WHOLE, _SETTLED = b"whole", b"settled"
_SAMPLES = ("MEMORY.md", TASKS, f"{LOGS}/2000-01-01.md")

_LEFT_BY_TOOLS = re.compile(r"^[.#]|(?:~|\.bak|\.orig|\.swp|\.tmp)$", re.IGNORECASE)


class OutOfGit:
    def __init__(
        self,
        workspace: Workspace,
        folder: Path,
        notify: Callable[[Level, str], None],
        on_write: OnOwnWrite,
    ) -> None:
        self._workspace = workspace
        self._folder = folder
        self._notify = notify
        self._on_write = on_write
        self._file = workspace.root / NAME
        self._mark = workspace.folders.gitignore_mark(folder)
        self._whole = re.sub(r"[][*?\\]|^[#!]", r"\\\g<0>", folder.name) + "/"
        self._memory_only = [f"{self._whole}*.md", f"{self._whole}{LOGS}/"]

    def settle(self, *, is_new_folder: bool) -> None:
        """A folder that is new, as in a fresh clone at the same path, starts afresh."""
        was = b""
        with suppress(OSError):
            was = b"" if is_new_folder else self._mark.read_bytes()
        if was == _SETTLED:
            return
        try:
            now = self._tell_of_team_files() if was else self._add()
        except (ToolError, OSError) as error:
            if isinstance(error, OSError) and error.errno in NO_ROOM:
                raise  # it passes, so the next write tries again
            now = _SETTLED
            why = f"{NAME}: {error.strerror}." if isinstance(error, OSError) else error
            lines = " and ".join(self._memory_only)
            self._notify("warning", f"{why} To keep the memory out of git, ignore {lines}.")
        if now != was:
            with suppress(OSError):  # the line itself still keeps it from being added twice
                make_private(self._mark.parent)
                write_bytes(self._mark, now)

    def _add(self) -> bytes:
        if self._is_decided():
            return _SETTLED
        name = self._folder.name
        tracked = self._ask_git("ls-files", "-z")
        if shared := [file for file in tracked if is_memory(file) or is_tasks(file)]:
            own = [file for file in (*PURPOSES, TASKS, f"{LOGS}/") if file not in shared]
            patterns = [self._whole + file for file in own]
            what, rest = f"BOB's files in {name}/", f" Git still tracks {listed(shared, 3)}."
        elif tracked or self._team_files():
            patterns = self._memory_only
            what, rest = " and ".join(patterns), f" The rest of {name}/ can still be shared."
        else:
            patterns, what, rest = [self._whole], f"{name}/", ""
        self._append("\n".join(patterns))
        self._notify("info", f"Added {what} to {NAME}, to keep the memory out of git.{rest}")
        return _WHOLE if patterns == [self._whole] else _SETTLED

    def _is_decided(self) -> bool:
        """Whether the memory is ignored already, or the user has made an exception for it."""
        lines = [] if self._file.is_symlink() else read_lines(self._file)
        if any(line.startswith("!") and self._whole in f"{line.strip()}/" for line in lines):
            return True
        rules = Gitignore(f"{self._workspace.root}/")
        if all(rules.covers(f"{self._folder.name}/{name}") for name in _SAMPLES):
            return True
        return len(self._ask_git("check-ignore", "--no-index", *_SAMPLES)) == len(_SAMPLES)

    def _append(self, lines: str) -> None:
        if self._file.is_symlink():
            raise ToolError(f"{NAME} is a link, so BOB leaves it.")
        require_writable(self._file, NAME)
        before = read_if_there(self._workspace.locate(NAME)) or ""
        write_bytes(self._file, appended(to_bytes(before), lines))
        self._on_write(NAME, lambda data: appended(data, lines))

    def _tell_of_team_files(self) -> bytes:
        """They may be meant as private, so the line is not narrowed unasked."""
        if not (found := self._team_files()):
            return _WHOLE
        if self._whole in read_lines(self._file):
            self._notify(
                "info",
                f"The line {self._whole} in {NAME} also hides {listed(found, 3)} from git. To "
                f"share such files, replace it with {' and '.join(self._memory_only)}.",
            )
        return _SETTLED

    def _team_files(self) -> list[str]:
        names = (path.name for path in self._folder.iterdir())
        others = (name for name in names if name not in (LOGS, "plans") and not is_tasks(name))
        return sorted(
            name for name in others if not (is_memory(name) or _LEFT_BY_TOOLS.search(name))
        )

    def _ask_git(self, *arguments: str) -> list[str]:
        """The paths that it lists. None outside a repository, or without git."""
        try:
            return re.findall(r"[^\0\n]+", Git(self._folder, threading.Event()).text(*arguments))
        except ToolError:
            return []


GitIgnore = OutOfGit  # its released name
