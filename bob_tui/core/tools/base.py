"""What a tool is: typed arguments, a group, and a function that proposes without acting."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property, partial
from typing import Any, Generic, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from bob_tui.core.bus import Publish
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.plans import Plans
from bob_tui.core.library.keeper import Library
from bob_tui.core.memory.keeper import Memory
from bob_tui.core.permissions.policy import Reach, Visit
from bob_tui.core.plans import Plan
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import FileChange, Group, ToolDetail, ToolState, ToolStatus, Verdict
from bob_tui.core.todos.keeper import TodoList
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

    def in_terminal(self, name: str) -> Self:
        """The same call by an agent whose default terminal is that one."""
        return self

    def times_itself(self, patience: float) -> bool:
        """Whether its own timeout counts in place of an agent's that has this many seconds."""
        return False


@frozen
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
    memory: Memory
    todos: TodoList
    spawn: "Spawn"
    library: Library
    access: Access
    plans: Plans
    permit: Callable[[Visit], Awaitable[None]]
    """Asks about a host where the rules want that. If rejected it raises; let that pass."""
    checks_syntax: bool = False


@frozen
class Outcome:
    text: str
    """What the model is told."""
    summary: str = ""
    status: ToolStatus = "success"
    detail: ToolDetail | None = None
    """What the user sees on expanding the call, where that is not `text`."""
    plan: Plan | None = None
    shown: str = ""
    """Both stand under the call, also while it is folded."""


class Progress(Protocol):
    def __call__(self, state: ToolState, tail: str = "", verdicts: Sequence[Verdict] = ()) -> None:
        """Verdicts stay with the call until others are given."""


Spawn = Callable[[str, Sequence[str], float | None], Awaitable[Outcome]]
"""Runs a sub-agent with a task, tools and a timeout."""

HandOver = Callable[[Sequence[str]], Awaitable[tuple[int, str]]]
"""Runs a program in the user's own terminal, and gives its exit code and output."""


@frozen
class Proposal:
    apply: Callable[[], Awaitable[Outcome]]
    change: FileChange | None = None
    attended: Callable[[HandOver], Awaitable[Outcome]] | None = None
    """Takes the place of `apply` when the user runs a command in their own terminal."""
    amend: Callable[[str], "Proposal"] | None = None
    """Proposes other content for the same file. It blocks."""
    subject: str = ""
    """For the approval, where the arguments alone do not say it."""
    sent: str = ""
    """What would be sent, as the approval shows it."""


A = TypeVar("A", bound=Arguments)
T = TypeVar("T")


@frozen
class Tool(Generic[A]):
    name: str
    label: str
    group: Group
    description: str
    arguments: type[A]
    propose: Callable[[A, Context], Proposal]
    """Runs in a thread, before any approval. It must change nothing."""
    reads: bool = False
    """It only reads, though others of its group write."""
    schema: dict[str, Any] | None = None
    """Where its arguments are another program's to check."""

    @property
    def only_reads(self) -> bool:
        return self.reads or self.group == "read"

    @property
    def has_effects(self) -> bool:
        return not self.only_reads and self.group not in ("todo", "subagent", "planning")

    @property
    def writes_files(self) -> bool:
        return self.has_effects and self.group != "backlog"

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The JSON schema, less what only costs tokens or trips strict servers."""
        if self.schema:
            return self.schema
        schema = self.arguments.model_json_schema()
        return _plain(schema, schema.get("$defs", {}))


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    schema = {**schema, **schema.get("anyOf", [{}])[0]}
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        schema = {**definitions[name], **schema}
        definitions = definitions | {name: {"type": "object"}}  # few servers take recursion
    if "properties" in schema:
        properties = {name: _plain(p, definitions) for name, p in schema["properties"].items()}
        return {"type": "object", "properties": properties, "required": schema.get("required", [])}
    kept: Sequence[str] = ("type", "enum", "description")
    plain = {key: schema[key] for key in kept if key in schema}
    return plain | {"items": _plain(schema["items"], definitions)} if "items" in schema else plain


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


INTERRUPTED = Outcome("This call was interrupted.", "interrupted", "interrupted")
