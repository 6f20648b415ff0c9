"""The mc_* tools. They block, and know nothing of the protocol."""

import os
import re
import shlex
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from bob_tui.core import crash_log
from bob_tui.core.atomic import write_bytes
from bob_tui.core.disk_faults import not_written, require_workspace
from bob_tui.core.errors import BobError, ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.limits import TOOL_RESULT_CHARS
from bob_tui.core.mcp_server.bounds import Bounds, Refused
from bob_tui.core.mcp_server.environment import Environment
from bob_tui.core.mcp_server.judge import Judge
from bob_tui.core.mcp_server.running import Commands
from bob_tui.core.sanitise import well_formed
from bob_tui.core.settings.model import Settings
from bob_tui.core.tools import read
from bob_tui.core.tools.base import Arguments, Outcome
from bob_tui.core.tools.validation import bad_arguments, faults_in
from bob_tui.core.workspace import edits, files
from bob_tui.core.workspace.paths import Place, Workspace

# The agent's advice names tools that a client does not have.
_ADVICE = {
    r"(?<=Use |ith )(?=(?:list_directory|read_file)\.$)": "mc_",
    r"Use read_file with a line range .*": "Use mc_run_command.",
    r"Use search_files(?= to find one\.]$)": "Use mc_run_command with find",
}


class PathArguments(Arguments):
    path: str = Field(description="Relative to the workspace, or absolute")


class WriteArguments(PathArguments):
    content: str


class ListArguments(Arguments):
    path: str = Field(default=".", description="The workspace by default")


class StartArguments(Arguments):
    command: str
    cwd: str = Field(default=".", description="The workspace by default")


class RunArguments(StartArguments):
    timeout: float = Field(default=120, gt=0, allow_inf_nan=False, description="Seconds")


class OutputArguments(Arguments):
    id: str = Field(description="From mc_run_command_async")


class VariableArguments(Arguments):
    name: str = Field(default="", description="All variables by default")


@frozen
class _Spot:
    workspace: Workspace
    place: Place
    result_chars: int = TOOL_RESULT_CHARS


class Toolbox:
    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self.bounds = Bounds(workspace, settings.mcp.allow_all_paths)
        self._workspace = workspace
        self._environment = Environment(settings)
        self._judge = Judge(settings, self.bounds, self._environment)
        self._commands = Commands(workspace)
        self._writing = threading.Lock()
        self._is_closed = False

    def call(self, name: str, given: Mapping[str, object], stop: threading.Event) -> Outcome:
        """No failure escapes as an exception."""
        try:
            tool = TOOLS[name]
            outcome = tool.act(self, _validated(tool, given), stop)
        except Refused as refusal:
            outcome = Outcome(f"Refused: {refusal}", status="rejected")
        except (BobError, OSError, ValueError) as error:
            outcome = Outcome(f"Error: {_for_client(str(error))}", status="error")
        except Exception as error:
            outcome = Outcome(crash_log.report(error), status="error")
        return replace(outcome, text=well_formed(outcome.text))

    def close(self) -> None:
        """Ends the commands, and lets a write that has begun come to its end."""
        self._commands.close()
        with self._writing:
            self._is_closed = True

    def read_file(self, arguments: PathArguments, stop: threading.Event) -> Outcome:
        place = self.bounds.admit(arguments.path)
        outcome = read.read_file(read.ReadFile(path=""), _Spot(self._workspace, place), stop)
        if outcome.summary == "empty":  # a client may write back what it has read
            return Outcome("")
        if not read.is_cut(outcome):
            return outcome
        text, _, last_line = outcome.text.rpartition("\n")
        note, _, line = last_line.removesuffix(".]").partition("start_line=")
        rest = f"tail -n +{line} -- {shlex.quote(place.shown)} | head -n 500"
        if note.startswith("[Line 1 was cut"):
            text = text.partition("\n")[0]  # without the advice for the agent
            rest = f"tail -c +{len(text.encode()) + 1} -- {shlex.quote(place.shown)}"
        return Outcome(f"{text}\n{note}mc_run_command: {rest}]")

    def write_file(self, arguments: WriteArguments, _: threading.Event) -> Outcome:
        with self._writing:
            if self._is_closed:
                raise ToolError("The server is closing, so nothing was written.")
            place = self.bounds.admit(arguments.path)
            if place.inside:
                require_workspace(self._workspace.root)
            if place.saved_output or arguments.path.endswith("/"):
                raise ToolError(f"{arguments.path} is a folder or saved output. Name another file.")
            before = files.read_text(place) if place.path.exists() else None
            after = edits.rewrite(before or "", arguments.content)
            if after == before:
                return Outcome(f"{place.shown} already has this content.")
            # A rename would replace a read-only file without complaint.
            if before is not None and not os.access(place.path, os.W_OK):
                raise ToolError(f"{place.shown} is read-only.")
            data = files.to_bytes(after)
            files.require_editable_size(place, len(data))
            try:
                write_bytes(place.path, data)
            except OSError as error:
                raise not_written(place.shown, error) from None
        return Outcome(f"{'Created' if before is None else 'Wrote'} {place.shown}.")

    def list_directory(self, arguments: ListArguments, stop: threading.Event) -> Outcome:
        spot = _Spot(self._workspace, self.bounds.admit(arguments.path))
        return Outcome(_for_client(read.list_directory(read.ListDirectory(), spot, stop).text))

    def run_command(self, arguments: RunArguments, stop: threading.Event) -> Outcome:
        folder = self._folder(arguments.cwd)
        permit = self._judge.permit(arguments.command, folder, stop)
        return self._commands.run(arguments.command, folder, permit, arguments.timeout, stop)

    def start_command(self, arguments: StartArguments, stop: threading.Event) -> Outcome:
        folder = self._folder(arguments.cwd)
        permit = self._judge.permit(arguments.command, folder, stop)
        return Outcome(self._commands.start(arguments.command, folder, permit))

    def command_output(self, arguments: OutputArguments, _: threading.Event) -> Outcome:
        return self._commands.output(arguments.id.strip().lower())

    def folder(self, *_: object) -> Outcome:
        return Outcome(str(self._workspace.root))

    def variables(self, arguments: VariableArguments, _: threading.Event) -> Outcome:
        name = arguments.name.strip()
        text = self._environment.value(name) if name else self._environment.listing()
        if len(text) > TOOL_RESULT_CHARS:
            text = f"{text[: TOOL_RESULT_CHARS - 100]}\n[Cut at the size limit.]"
        return Outcome(text)

    def _folder(self, named: str) -> Path:
        place = self.bounds.admit(named)
        if not place.path.is_dir():
            raise ToolError(f"{place.shown} is not a folder. Correct cwd.")
        return place.path


@frozen
class ServedTool:
    name: str
    description: str
    arguments: type[Arguments]
    act: Callable[[Toolbox, Any, threading.Event], Outcome]
    only_reads: bool = True


def _validated(tool: ServedTool, given: Mapping[str, object]) -> Arguments:
    try:
        # Models often write null for an argument that they mean to leave out.
        return tool.arguments.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        takes = ", ".join(tool.arguments.model_fields) or "nothing"
        raise ToolError(f"{bad_arguments(faults_in(error))} {tool.name} takes: {takes}.") from None


def _for_client(text: str) -> str:
    for advice, instead in _ADVICE.items():
        text = re.sub(advice, instead, text)
    return text


_ALL = (
    ServedTool("mc_read_file", "Read a text file.", PathArguments, Toolbox.read_file),
    ServedTool(
        "mc_write_file",
        "Create a file, or replace all of it. It keeps its line endings.",
        WriteArguments,
        Toolbox.write_file,
        only_reads=False,
    ),
    ServedTool(
        "mc_list_directory",
        "List a folder. Folders' names end with a slash.",
        ListArguments,
        Toolbox.list_directory,
    ),
    ServedTool(
        "mc_run_command",
        "Run an allowed shell command, with no input, and wait for it.",
        RunArguments,
        Toolbox.run_command,
        only_reads=False,
    ),
    ServedTool(
        "mc_run_command_async",
        "Start an allowed shell command in the background. Returns its id.",
        StartArguments,
        Toolbox.start_command,
        only_reads=False,
    ),
    ServedTool(
        "mc_get_command_output",
        "Get a background command's output so far, and its exit code once it has ended.",
        OutputArguments,
        Toolbox.command_output,
    ),
    ServedTool("mc_get_cwd", "Get the workspace's path.", Arguments, Toolbox.folder),
    ServedTool(
        "mc_get_env",
        "Get one environment variable, or all. Secrets are hidden.",
        VariableArguments,
        Toolbox.variables,
    ),
)
TOOLS = {tool.name: tool for tool in _ALL}
