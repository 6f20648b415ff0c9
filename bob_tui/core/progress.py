"""The values that describe how long work is going: todos, sub-agents and the context window."""

from typing import Literal

from bob_tui.core.wire import record

TodoStatus = Literal["not-started", "in-progress", "completed"]
Priority = Literal["", "high", "medium", "low"]
SubAgentState = Literal[
    "queued", "running", "asking", "delegating", "done", "failed", "timed out", "cancelled"
]
FINDING_ID = "finding-"
"""Before the id of a finding, it makes that of its todo."""


@record
class Todo:
    id: str
    title: str
    status: TodoStatus = "not-started"
    priority: Priority = ""
    note: str = ""


@record
class Todos:
    own: tuple[Todo, ...] = ()
    """The model's list for this task."""
    others: tuple[Todo, ...] = ()
    """The open lines of TASKS.md that are not on that list. They wait for /continue."""


@record
class SubAgent:
    key: int
    """Counts from 1."""
    parent: int
    """0 for the main agent."""
    prompt: int
    """The entry of the prompt that led to it."""
    task: str
    """Its first words. The transcript opens with all of it."""
    state: SubAgentState = "queued"
    tool: str = ""
    """The call that it is making."""
    tool_calls: int = 0
    tokens: int = 0
    started_ms: int = 0
    ended_ms: int = 0

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed", "timed out", "cancelled")


@record
class ContextPart:
    name: str
    tokens: int
    remark: str = ""


@record
class ContextUse:
    parts: tuple[ContextPart, ...]
    window: int
    window_is_known: bool
    summarises_at: int
    """0 where that is turned off."""
    is_counted: bool
    """Whether the sum rests on the server's count. The parts are always estimates."""
    summary: str = ""
