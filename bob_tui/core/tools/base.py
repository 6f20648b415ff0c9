"""What a tool is: typed arguments, a group, and a function that proposes without acting."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from bob_tui.core.bus import Publish
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import FileChange, Group, ToolDetail, ToolStatus
from bob_tui.core.workspace.paths import Place, Workspace
from bob_tui.core.workspace.terminals import Terminals


class Arguments(BaseModel):
    # An argument that was silently ignored would make the call do something else than was meant.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def subject(self) -> str:
        """What the call is about, for its line in the transcript."""
        return str(getattr(self, "path", "."))

    def reach(self, workspace: Workspace, terminals: Terminals) -> Reach:
        return Reach(workspace.locate(getattr(self, "path", ".")))


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    terminals: Terminals
    tracker: Tracker
    settings: Settings
    place: Place
    """The path that was judged. A tool touches no other."""
    may_quote: bool
    """Whether the model may read that path without asking."""
    result_chars: int
    show_output: Callable[[str], None]
    """Both callbacks are safe to call from any thread."""
    publish: Publish


@dataclass(frozen=True)
class Outcome:
    text: str
    """What the model is told."""
    summary: str = ""
    status: ToolStatus = "success"
    detail: ToolDetail | None = None
    """What the user sees on expanding the call, where that is not `text`."""


HandOver = Callable[[Sequence[str]], Awaitable[tuple[int, str]]]
"""Runs a program in the user's own terminal, and gives its exit code and output."""


@dataclass(frozen=True)
class Proposal:
    apply: Callable[[], Awaitable[Outcome]]
    change: FileChange | None = None
    attended: Callable[[HandOver], Awaitable[Outcome]] | None = None
    """Takes the place of `apply` when the user runs a command in their own terminal."""
    amend: Callable[[str], "Proposal"] | None = None
    """Proposes other content for the same file. It blocks."""


A = TypeVar("A", bound=Arguments)
T = TypeVar("T")


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    label: str
    group: Group
    description: str
    arguments: type[A]
    propose: Callable[[A, Context], Proposal]
    """Runs in a thread, before any approval. It must change nothing."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The JSON schema, less what only costs tokens or trips strict servers."""
        schema = self.arguments.model_json_schema()
        properties = {}
        for name, field in schema["properties"].items():
            field = {**field, **field.get("anyOf", [{}])[0]}
            properties[name] = {k: field[k] for k in ("type", "enum", "description") if k in field}
        return {"type": "object", "properties": properties, "required": schema.get("required", [])}


Work = Callable[[threading.Event], Outcome]


async def to_the_end(work: Callable[[threading.Event], T]) -> T:
    """Do blocking work. An interrupt sets its event and waits for the true outcome."""
    stop = threading.Event()
    running = asyncio.get_running_loop().run_in_executor(None, work, stop)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop.set()
        return await running


def in_thread(work: Work, change: FileChange | None = None) -> Proposal:
    return Proposal(partial(to_the_end, work), change)


def acts(
    function: Callable[[A, Context, threading.Event], Outcome],
) -> Callable[[A, Context], Proposal]:
    """For a tool whose arguments say it all, so that it has nothing to prepare."""
    return lambda arguments, context: in_thread(lambda stop: function(arguments, context, stop))


INTERRUPTED = Outcome("The user interrupted this call.", "interrupted", "interrupted")
