"""Named shells. A terminal is saved state and a list of commands, not a process that lasts."""

import itertools
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.state import TerminalInfo
from bob_tui.core.wording import home_relative
from bob_tui.core.workspace.jobs import Job, Record, Report
from bob_tui.core.workspace.lifeline import Lifeline
from bob_tui.core.workspace.shell_state import AGENT_SOCKET, UNATTENDED, Launch, Saved, ShellState

MAIN = "main"
MAX_TERMINALS = 16
_KEPT_COMMANDS = 8


@dataclass
class Terminal:
    name: str
    state: ShellState
    records: tuple[Record, ...] = ()
    logins: set[str | None] = field(default_factory=set)
    """The ssh agents that it was given, as against one that a command has chosen."""

    def follow_login(self, environment: Mapping[str, str]) -> None:
        newest, own = environment.get(AGENT_SOCKET), self.state.environment
        if newest and own.get(AGENT_SOCKET) in self.logins:
            self.state = replace(self.state, environment={**own, AGENT_SOCKET: newest})
        self.logins.add(newest)

    def info(self) -> TerminalInfo:
        folder, records = home_relative(self.state.folder), self.records
        if running := [record for record in records if record.running]:
            return TerminalInfo(self.name, folder, running[-1].command, running=True)
        if records:
            return TerminalInfo(self.name, folder, records[-1].command, exit_code=records[-1].code)
        return TerminalInfo(self.name, folder)

    def add(self, record: Record) -> None:
        unread = [old for old in self.records if old.has_news and not old.running]
        kept = {*self.records[1 - _KEPT_COMMANDS :], *unread[-_KEPT_COMMANDS:]}
        self.records = (*(old for old in self.records if old.running or old in kept), record)


class Terminals:
    """Safe to use from any thread. Only `overview` never blocks."""

    def __init__(self, root: Path, output_folder: Path, on_change: Callable[[], None]) -> None:
        self._root = root
        self._output_folder = output_folder
        self._on_change = on_change
        self._lock = threading.RLock()
        self._open: Mapping[str, Terminal] = {}  # replaced, never changed, so reading takes no lock

        self._lifeline = Lifeline(self._running_groups)

    def overview(self) -> tuple[TerminalInfo, ...]:
        return tuple(terminal.info() for terminal in self._open.values())

    def redefine(self, command: str) -> bool:
        """Whether a word of the command is the name of a function in some terminal."""
        definitions = b"\n".join(terminal.state.definitions for terminal in self._open.values())
        functions = re.findall(r"(?m)^(\S+) \(\) $", os.fsdecode(definitions))
        return not set(functions).isdisjoint(re.findall(r"[\w.-]+", command))

    def recent_output(self, name: str) -> str:
        """The last commands and the end of their output, whatever the model has read."""
        parts = (
            f"$ {record.command}\n{record.recent.decode(errors='replace')}".removesuffix("\n")
            for record in self._find(name).records
        )
        return "\n".join(parts)

    def stop(self, name: str) -> None:
        Job.end(self._find(name).records, "stopped")

    def close(self, name: str) -> None:
        with self._lock:
            closed = self._find(name)
            self._open = {key: kept for key, kept in self._open.items() if kept is not closed}
        self._end([closed])

    def close_all(self) -> None:
        with self._lock:
            closed, self._open = list(self._open.values()), {}
        self._end(closed)
        self._lifeline.close()

    def open(self, name: str, folder: Path, environment: Mapping[str, str]) -> str:
        """Return its name, which is made up if none was given."""
        with self._lock:
            numbered = (f"terminal-{number}" for number in itertools.count(1))
            name = name.strip() or next(free for free in numbered if free not in self._open)
            if _key(name) in self._open:
                raise ToolError(f'The terminal "{name}" is already open. Use it or close it.')
            self._add(name, folder, environment)
        self._on_change()
        return name

    def ensure(self, name: str, environment: Mapping[str, str]) -> Terminal:
        with self._lock:
            if terminal := self._open.get(_key(name)):
                terminal.follow_login(environment)
                return terminal
            terminal = self._add(name.strip() or MAIN, self._root, environment)
        self._on_change()
        return terminal

    def folder(self, name: str) -> Path:
        """Where the next command starts: the root, if the terminal's own folder is gone."""
        terminal = self._open.get(_key(name))
        folder = terminal.state.folder if terminal else self._root
        return folder if os.access(f"{folder}/.", os.X_OK) else self._root

    def read(self, name: str) -> list[Report]:
        """The news of each command that has some, or else how the last one ended."""
        records = self._find(name).records
        return [record.take() for record in [r for r in records if r.has_news] or records[-1:]]

    def move(self, terminal: Terminal, folder: Path) -> None:
        self.keep(terminal, replace(terminal.state, folder=folder))

    def keep(self, terminal: Terminal, state: ShellState) -> None:
        earlier, terminal.state = terminal.state, state
        if state.folder != earlier.folder:
            self._on_change()

    @contextmanager
    def start(
        self, terminal: Terminal, launch: Launch, result_chars: int
    ) -> Iterator[tuple[Job, Callable[[], Saved | None]]]:
        """The job may outlive the block, but its state can only be read inside."""
        with ExitStack() as files:
            with self._lock:  # or closing could miss the new process
                if self._open.get(_key(terminal.name)) is not terminal:
                    raise ToolError(f'The user closed the terminal "{terminal.name}".')
                started = files.enter_context(launch.unattended())
                job = Job(
                    started.process,
                    launch.command,
                    result_chars,
                    self._output_folder,
                    self._jobs_changed,
                )
                terminal.add(job)
            self._jobs_changed()
            started.release()  # only now would the lifeline end it
            yield job, started.saved

    @contextmanager
    def record(self, terminal: Terminal, command: str, result_chars: int) -> Iterator[Record]:
        """For a command that runs elsewhere for the length of the block."""
        record = Record(command, result_chars, self._output_folder)
        with self._lock:
            terminal.add(record)
        self._on_change()
        try:
            yield record
        finally:
            record.finish()
            self._on_change()

    def _add(self, name: str, folder: Path, environment: Mapping[str, str]) -> Terminal:
        if _key(name) != MAIN and len(self._open.keys() - {MAIN}) >= MAX_TERMINALS:
            raise ToolError(f"The limit is {MAX_TERMINALS} terminals beside {MAIN}. Close one.")
        terminal = Terminal(name, ShellState(folder, {**environment, **UNATTENDED}))
        terminal.follow_login(environment)
        self._open = {**self._open, _key(name): terminal}
        return terminal

    def _jobs_changed(self) -> None:
        self._lifeline.update()
        self._on_change()

    def _running_groups(self) -> list[int]:
        records = (record for terminal in self._open.values() for record in terminal.records)
        return [job.group for job in records if isinstance(job, Job) and job.running]

    def _find(self, name: str) -> Terminal:
        if terminal := self._open.get(_key(name)):
            return terminal
        names = ", ".join(f'"{known.name}"' for known in self._open.values()) or "none"
        raise ToolError(f'There is no terminal "{name}". Open terminals: {names}.')

    def _end(self, closed: Sequence[Terminal]) -> None:
        Job.end([record for terminal in closed for record in terminal.records], "stopped")
        if closed:
            self._on_change()


def _key(name: str) -> str:
    return name.strip().casefold() or MAIN
