"""One call of run_command, unattended or in the user's own terminal. It blocks."""

import concurrent.futures
import os
import shutil
import signal
import threading
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from bob_tui.core.credentials.store import PASSPHRASE_VARIABLE
from bob_tui.core.errors import NeedsUser, ToolError
from bob_tui.core.limits import MB
from bob_tui.core.sanitise import clean
from bob_tui.core.settings.model import Settings
from bob_tui.core.tools.base import Outcome
from bob_tui.core.tools.command_results import outcome_of, wants_terminal
from bob_tui.core.wording import duration
from bob_tui.core.workspace.jobs import Job, Report
from bob_tui.core.workspace.paths import Place
from bob_tui.core.workspace.shell_state import STATE_BYTES, Launch, Saved
from bob_tui.core.workspace.terminals import Terminals

SETTLE_SECONDS = 1.0
MAX_BACKGROUND_COMMANDS = 8

_POLL_SECONDS = 0.025
_LIVE_BYTES = 2000
_LIVE_INTERVAL_SECONDS = 0.1

Handed = concurrent.futures.Future[tuple[int, str]]


class Site(Protocol):
    """What a command needs of a tool's context."""

    @property
    def terminals(self) -> Terminals: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def place(self) -> Place: ...
    @property
    def result_chars(self) -> int: ...
    @property
    def show_output(self) -> Callable[[str], None]: ...


def user_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != PASSPHRASE_VARIABLE}


class CommandRun:
    def __init__(self, command: str, terminal: str, context: Site, stop: threading.Event) -> None:
        self._context, self._terminals, self._stop = context, context.terminals, stop
        self._started = time.monotonic()
        self._notes: list[str] = []
        shell, folder = find_shell(context.settings.terminal.shell), context.place.path
        if not folder.is_dir() or folder.resolve() != folder:
            raise ToolError(f"The folder {folder} has just gone or moved, so nothing was run.")
        self._terminal = self._terminals.ensure(terminal, user_environment())
        saved = self._terminal.state.folder
        if not os.access(f"{saved}/.", os.X_OK):
            self._notes.append(f"The folder {saved} is gone, so this ran in {folder}.")
            self._terminals.move(self._terminal, folder)
        elif not saved.samefile(folder):
            self._notes.append(f"This ran in {folder}, as approved, and not in {saved}.")
            self._terminals.move(self._terminal, folder)
        self._launch = Launch(shell, command, folder, self._terminal.state)

    def in_foreground(self, timeout: float, advice: str) -> Outcome:
        """The advice is for a command that fails for want of a terminal."""
        chars = self._context.result_chars
        with self._terminals.start(self._terminal, self._launch, chars) as (job, saved):
            if not self._follow(job, timeout):
                Job.end([job], "timeout")
            report = job.take()
            if not report.cut:
                self._keep(saved())
        if wants_terminal(report):
            self._notes.append(advice)
        return self._outcome(report)

    def in_background(self) -> Outcome:
        """Like `command &`, it leaves the state alone: other commands run meanwhile."""
        if sum(record.running for record in self._terminal.records) >= MAX_BACKGROUND_COMMANDS:
            raise ToolError(
                f"The limit is {MAX_BACKGROUND_COMMANDS} background commands in a terminal. "
                "Close it, or name another."
            )
        chars = self._context.result_chars
        with self._terminals.start(self._terminal, self._launch, chars) as (job, _):
            self._follow(job, SETTLE_SECONDS)
        return self._outcome(job.take())

    def attended(self, hand_over: Callable[[Sequence[str]], Handed]) -> Outcome:
        command, chars = self._launch.command, self._context.result_chars
        with (
            self._launch.attended() as (argv, saved),
            self._terminals.record(self._terminal, command, chars) as record,
        ):
            handed = hand_over(argv)
            while not handed.done() and not self._stop.is_set():
                concurrent.futures.wait([handed], _POLL_SECONDS)
            if handed.cancel():
                record.cut = "interrupt"
            else:
                record.code, output = handed.result()
                record.add(clean(output).encode())
                if record.code != 128 + signal.SIGINT:
                    self._keep(saved())
        return self._outcome(record.take())

    def _follow(self, job: Job, seconds: float) -> bool:
        """Show the output as it comes. Return False if the time ran out."""
        deadline = time.monotonic() + seconds
        shown, shown_at = b"", 0.0
        while not job.returned.wait(_POLL_SECONDS):
            if self._stop.is_set():
                Job.end([job], "interrupt")
                break
            if (now := time.monotonic()) > deadline and job.shell_runs:
                return False
            if now > shown_at + _LIVE_INTERVAL_SECONDS and job.recent[-_LIVE_BYTES:] != shown:
                shown, shown_at = job.recent[-_LIVE_BYTES:], now
                self._context.show_output(shown.decode(errors="replace"))
        return True

    def _keep(self, saved: Saved | None) -> None:
        if saved is None:
            return
        if saved.too_large:
            self._notes.append(
                f"Its variables were not kept: they are over {STATE_BYTES // MB} MB, "
                "or programs cannot start with them."
            )
        if saved.state.folder != self._launch.state.folder:
            self._notes.append(f"The terminal's folder is now {saved.state.folder}")
        self._terminals.keep(self._terminal, saved.state)

    def _outcome(self, report: Report) -> Outcome:
        took = duration(time.monotonic() - self._started)
        return outcome_of(report, self._terminal.name, self._notes, took)


def find_shell(named: str) -> str:
    if not named:
        return shutil.which("bash") or "/bin/sh"
    if found := shutil.which(named):
        return found
    raise NeedsUser(f"The shell {named} was not found. The user must correct terminal.shell.")
