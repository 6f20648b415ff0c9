"""The commands of a client, each in a terminal of its own, so that none changes the next."""

import itertools
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.limits import TOOL_RESULT_CHARS
from bob_tui.core.mcp_server.judge import Permit
from bob_tui.core.redaction import redact
from bob_tui.core.tools.base import Outcome
from bob_tui.core.tools.command_results import outcome_of
from bob_tui.core.tools.command_run import MAX_BACKGROUND_COMMANDS
from bob_tui.core.wording import duration, listed
from bob_tui.core.workspace.jobs import Job, Report
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.shell_state import Launch
from bob_tui.core.workspace.terminals import MAX_TERMINALS, Terminals

MAX_WAITING = MAX_TERMINALS - MAX_BACKGROUND_COMMANDS
KEPT_RESULTS = 32
KEPT_FILES = MAX_TERMINALS

_POLL_SECONDS = 0.025
_OUTPUT_CHARS = TOOL_RESULT_CHARS - 500
_CUT = "\n[Earlier output was cut here.]\n"


@dataclass
class _Background:
    job: Job
    output: str = ""
    has_terminal: bool = True

    def report(self) -> Report:
        """With all its output so far, so that a reply which got lost costs nothing."""
        has_returned, news = self.job.returned.is_set(), self.job.take()
        self.output += news.output
        if len(self.output) > _OUTPUT_CHARS:
            start = self.output[: _OUTPUT_CHARS // 4] + _CUT
            self.output = start + self.output[len(start) - _OUTPUT_CHARS :]
        # Just after the shell's exit, it is not yet known whether it has left a process.
        code = news.code if has_returned or not news.running else None
        return replace(news, output=self.output, code=code)


class Commands:
    """It blocks, and may be used from any thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._output_folder = workspace.output_folder
        self._terminals = Terminals(workspace.root, workspace.output_folder, lambda: None)
        self._lock = threading.RLock()
        self._waiting = threading.BoundedSemaphore(MAX_WAITING)
        self._background: dict[str, _Background] = {}
        self._ids = (f"cmd-{number}" for number in itertools.count(1))
        self._is_closed = False

    def run(
        self, command: str, folder: Path, permit: Permit, timeout: float, stop: threading.Event
    ) -> Outcome:
        if not self._waiting.acquire(blocking=False):
            raise ToolError(f"The limit is {MAX_WAITING} commands at once. Wait for one to end.")
        name, started = f"waiting-{threading.get_ident()}", time.monotonic()
        try:
            job = self._start(name, command, folder, permit)
            while not job.returned.wait(_POLL_SECONDS):
                if stop.is_set():
                    Job.end([job], "interrupt")
                elif time.monotonic() > started + timeout and job.shell_runs:
                    Job.end([job], "timeout")
                if job.cut:
                    break
            report = job.take()
        finally:
            self._close(name)
            self._waiting.release()
        left = "It left a process running, which was ended. Use mc_run_command_async for that."
        notes = [left] if report.running and not report.cut else []
        return _outcome(report, notes, duration(time.monotonic() - started))

    def start(self, command: str, folder: Path, permit: Permit) -> str:
        with self._lock:
            self._tidy()
            running = [name for name, entry in self._background.items() if entry.has_terminal]
            if len(running) >= MAX_BACKGROUND_COMMANDS:
                raise ToolError(
                    f"The limit is {MAX_BACKGROUND_COMMANDS} background commands. Wait for one "
                    "to end, or restart the server, which ends them all."
                )
            name = next(self._ids)
            self._background[name] = _Background(self._start(name, command, folder, permit))
            return name

    def output(self, name: str) -> Outcome:
        with self._lock:
            if not (entry := self._background.get(name)):
                known = listed(list(reversed(self._background))) or "none"
                raise ToolError(f'There is no command "{name[:64]}". Known ids: {known}.')
            report = entry.report()
        if report.code is None:
            gap = "\n" if report.output and not report.output.endswith("\n") else ""
            return Outcome(f"{redact(report.output)}{gap}[Still running.]")
        return _outcome(report, ["A process that it started is still running."] * report.running)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._terminals.close_all()

    def _start(self, name: str, command: str, folder: Path, permit: Permit) -> Job:
        with self._lock:
            if self._is_closed:
                raise ToolError("The server is closing, so nothing was run.")
            if not folder.is_dir() or folder.resolve() != folder:
                raise ToolError(f"The folder {folder} has just gone or moved, so nothing was run.")
            self._remove_old_files()
            terminal = self._terminals.ensure(name, permit.environment)
            launch = Launch(permit.shell, command, folder, replace(terminal.state, folder=folder))
            try:
                with self._terminals.start(terminal, launch, _OUTPUT_CHARS // 4 * 3) as (job, _):
                    return job
            except BaseException:
                self._close(name)
                raise

    def _close(self, name: str) -> None:
        with suppress(ToolError):  # it never opened, or closed with the server
            self._terminals.close(name)

    def _tidy(self) -> None:
        ended = [name for name, entry in self._background.items() if not entry.job.running]
        for name in ended:
            self._close(name)
            self._background[name].has_terminal = False
        for name in ended[:-KEPT_RESULTS]:
            del self._background[name]

    def _remove_old_files(self) -> None:
        with suppress(OSError):
            saved = sorted(self._output_folder.iterdir(), key=lambda path: path.stat().st_mtime)
            for path in saved[:-KEPT_FILES]:
                path.unlink()


def _outcome(report: Report, notes: Sequence[str], took: str = "") -> Outcome:
    return outcome_of(replace(report, output=redact(report.output), running=False), "", notes, took)
