"""The tool that runs a shell command."""

import os
import shutil
import threading
import time

from pydantic import Field

from bob_tui.core.credentials.store import PASSPHRASE_VARIABLE
from bob_tui.core.errors import ToolError
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.tools.base import Arguments, Context, Outcome, Tool, acts
from bob_tui.core.wording import duration
from bob_tui.core.workspace.output import OutputCapture
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.processes import Exit, run_process
from bob_tui.core.workspace.terminals import Terminals

# No one can answer a pager, an editor or a prompt. A failing editor aborts `git commit`.
_UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "false"),
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
}
_LIVE_BYTES = 2000
_LIVE_INTERVAL_SECONDS = 0.1


class RunCommand(Arguments):
    command: str = Field(min_length=1)
    timeout: float = Field(default=120, gt=0, description="Seconds; 120 by default")

    def subject(self) -> str:
        return self.command

    def reach(self, workspace: Workspace, terminals: Terminals) -> Reach:
        return Reach(workspace.locate("."), self.command)


def run_command(arguments: RunCommand, context: Context, stop: threading.Event) -> Outcome:
    output = OutputCapture(context.result_chars, context.workspace.output_folder)
    started = time.monotonic()
    shown_size, shown_at = 0, 0.0

    def show_progress() -> None:
        nonlocal shown_size, shown_at
        if output.size > shown_size and time.monotonic() > shown_at + _LIVE_INTERVAL_SECONDS:
            shown_size, shown_at = output.size, time.monotonic()
            context.show_output(output.recent(_LIVE_BYTES))

    try:
        ended = run_process(
            [_shell(context.settings.terminal.shell), "-c", arguments.command],
            cwd=context.place.path,
            env={k: v for k, v in os.environ.items() if k != PASSPHRASE_VARIABLE} | _UNATTENDED,
            read=output.add,
            stop=stop,
            timeout=arguments.timeout,
            tick=show_progress,
        )
    finally:
        text = output.finish()
    if text and not text.endswith("\n"):
        text += "\n"
    return _outcome(text, ended, duration(time.monotonic() - started))


def _outcome(text: str, ended: Exit, took: str) -> Outcome:
    if ended.cut == "interrupt":
        return Outcome(f"{text}[The user interrupted the command.]", "interrupted", "interrupted")
    if ended.cut:
        advice = "Raise timeout if it needs longer."
        return Outcome(f"{text}[Timed out after {took}. {advice}]", f"timed out · {took}", "error")
    if ended.code:
        return Outcome(f"{text}[exit code {ended.code}]", f"exit {ended.code} · {took}", "error")
    return Outcome(f"{text}[exit code 0]", took)


def _shell(named: str) -> str:
    if not named:
        return shutil.which("bash") or "/bin/sh"
    if found := shutil.which(named):
        return found
    raise ToolError(f"The shell {named} was not found. The user must correct terminal.shell.")


TOOLS = (
    Tool(
        "run_command",
        "Run",
        "execute",
        "Run a shell command in the workspace. It gets a fresh shell and no input, and what it "
        "starts ends with it.",
        RunCommand,
        acts(run_command),
    ),
)
