"""What the model is told about a command: its output, any notes, and last how it ended."""

import re
from collections.abc import Sequence

from bob_tui.core.tools.base import Outcome
from bob_tui.core.workspace.jobs import Report

_WANTS_TERMINAL = re.compile(
    r"terminal is required|no tty present|must (?:have a tty|be run from a terminal)|/dev/tty\b"
    r"|terminal prompts disabled|not a (?:tty|terminal)|inappropriate ioctl|ssh_askpass"
    r"|host key verification failed|permission denied \([a-z,-]*(?:password|keyboard-interactive)",
    re.IGNORECASE,
)


def wants_terminal(report: Report) -> bool:
    return bool(report.code and not report.cut and _WANTS_TERMINAL.search(report.output[-2000:]))


def outcome_of(report: Report, terminal: str, notes: Sequence[str] = (), took: str = "") -> Outcome:
    def told(*endings: str) -> str:
        output = report.output
        output += "\n" if output and not output.endswith("\n") else ""
        return output + "\n".join(f"[{line}]" for line in (*notes, *endings))

    if report.cut == "interrupt":
        return Outcome(told("The command was interrupted."), "interrupted", "interrupted")
    if report.cut == "stopped":
        return Outcome(told("The user stopped the command."), "stopped", "interrupted")
    if report.cut:
        ending = (
            f"Timed out after {took}. Raise timeout if it needs longer." if took else "Timed out."
        )
        return Outcome(told(ending), f"timed out · {took}", "error")
    where = f'running in terminal "{terminal}". Use read_terminal or close_terminal.'
    if report.code is None:
        return Outcome(told(f"Still {where}"), "left running")
    left = [f"It left a process {where}"] if report.running else []
    text = told(*left, f"exit code {report.code}")
    if report.code:
        return Outcome(text, f"exit {report.code} · {took}", "error")
    return Outcome(text, took)
