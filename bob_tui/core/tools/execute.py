"""The tools that run shell commands and look after terminals."""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from pydantic import Field

from bob_tui.core.errors import ToolError
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.state import TerminalInfo
from bob_tui.core.tools.base import (
    Arguments,
    Context,
    HandOver,
    Outcome,
    Proposal,
    Tool,
    acts,
    in_thread,
)
from bob_tui.core.tools.command_results import outcome_of
from bob_tui.core.tools.command_run import CommandRun, Handed, user_environment
from bob_tui.core.wording import count
from bob_tui.core.workspace.output import both_ends
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.terminals import Terminals

_NAME_CHARS = 64
_LISTED_COMMAND_CHARS = 100


class RunCommand(Arguments):
    command: str = Field(min_length=1)
    terminal: str = Field(default="", max_length=_NAME_CHARS, description="main by default")
    timeout: float = Field(default=120, gt=0, description="Seconds; 120 by default")
    background: bool = Field(default=False, description="For servers and watchers")
    interactive: bool = Field(default=False, description="The user must type, e.g. a password")

    def subject(self) -> str:
        return self.command

    def reach(self, workspace: Workspace, terminals: Terminals) -> Reach:
        place = workspace.locate(str(terminals.folder(self.terminal)))
        return Reach(place, self.command, self.background, self.interactive)

    def in_terminal(self, name: str) -> Self:
        return self if self.terminal.strip() else self.model_copy(update={"terminal": name})

    def times_itself(self, patience: float) -> bool:
        return "timeout" in self.model_fields_set or self.timeout <= patience


class OpenTerminal(Arguments):
    name: str = Field(default="", max_length=_NAME_CHARS)
    cwd: str = "."

    def subject(self) -> str:
        return self.name or self.cwd

    def reach(self, workspace: Workspace, terminals: Terminals) -> Reach:
        return Reach(workspace.locate(self.cwd))


class NamedTerminal(Arguments):
    name: str = Field(max_length=_NAME_CHARS)

    def subject(self) -> str:
        return self.name


class ListTerminals(Arguments):
    def subject(self) -> str:
        return "terminals"


def run_command(arguments: RunCommand, context: Context) -> Proposal:
    if "\0" in arguments.command:
        raise ToolError("A command cannot hold a NUL character.")

    def run(stop: threading.Event) -> CommandRun:
        return CommandRun(arguments.command, arguments.terminal, context, stop)

    async def attended(hand_over: HandOver) -> Outcome:
        loop = asyncio.get_running_loop()

        async def hand(argv: Sequence[str]) -> tuple[int, str]:
            return await hand_over(argv)

        def from_thread(argv: Sequence[str]) -> Handed:
            return asyncio.run_coroutine_threadsafe(hand(argv), loop)

        return await in_thread(lambda stop: run(stop).attended(from_thread)).apply()

    if arguments.background:
        return in_thread(lambda stop: run(stop).in_background())
    advice = (
        "The user chose to run this without their terminal."
        if arguments.interactive
        else "If it needs a password or other input, run it again with interactive: true."
    )
    unattended = in_thread(lambda stop: run(stop).in_foreground(arguments.timeout, advice))
    return replace(unattended, attended=attended)


def open_terminal(arguments: OpenTerminal, context: Context, stop: threading.Event) -> Outcome:
    folder = context.place.path
    if not folder.is_dir():
        raise ToolError(f"{context.place.shown} is not a folder.")
    name = context.terminals.open(arguments.name, folder, user_environment())
    return Outcome(f'Opened terminal "{name}" in {folder}', "opened")


def read_terminal(arguments: NamedTerminal, context: Context, stop: threading.Event) -> Outcome:
    reports = context.terminals.read(arguments.name)
    if not reports:
        return Outcome("Nothing has run in this terminal.", "idle")
    texts = [outcome_of(report, arguments.name).text for report in reports]
    if len(reports) > 1:
        texts = [f"$ {_brief(r.command)}\n{text}" for r, text in zip(reports, texts, strict=True)]
    text = "\n\n".join(texts)
    if len(text) > context.result_chars:
        text = both_ends(text, context.result_chars, context.workspace.output_folder)
    return Outcome(text, "running" if any(report.running for report in reports) else "ended")


def list_terminals(arguments: ListTerminals, context: Context, stop: threading.Event) -> Outcome:
    terminals = context.terminals.overview()
    text = "\n".join(map(_describe, terminals)) or "No terminal is open."
    return Outcome(text, count(len(terminals), "terminal"))


def close_terminal(arguments: NamedTerminal, context: Context, stop: threading.Event) -> Outcome:
    context.terminals.close(arguments.name)
    return Outcome(f'Closed terminal "{arguments.name}".', "closed")


def _describe(terminal: TerminalInfo) -> str:
    line = f'"{terminal.name}" in {terminal.folder}: '
    if terminal.running:
        return f"{line}running {_brief(terminal.command)}"
    if terminal.exit_code is None:
        return f"{line}idle"
    return f"{line}idle, exit code {terminal.exit_code} from {_brief(terminal.command)}"


def _brief(command: str) -> str:
    line = " ".join(command.split())
    return line if len(line) <= _LISTED_COMMAND_CHARS else f"{line[:_LISTED_COMMAND_CHARS]}…"


TOOLS = (
    Tool(
        "run_command",
        "Run",
        "execute",
        "Run a shell command, with no input. A terminal keeps its folder and variables.",
        RunCommand,
        run_command,
    ),
    Tool("open_terminal", "Open", "execute", "Open a terminal.", OpenTerminal, acts(open_terminal)),
    Tool(
        "read_terminal",
        "Output",
        "execute",
        "Get new background output.",
        NamedTerminal,
        acts(read_terminal),
    ),
    Tool(
        "list_terminals", "List", "execute", "List terminals.", ListTerminals, acts(list_terminals)
    ),
    Tool(
        "close_terminal",
        "Close",
        "execute",
        "Close a terminal, ending its commands.",
        NamedTerminal,
        acts(close_terminal),
    ),
)
