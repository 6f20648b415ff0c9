"""The values that describe a session to a front end."""

from collections.abc import Iterable
from typing import Literal

from bob_tui.core.limits import ASSUMED_CONTEXT_WINDOW
from bob_tui.core.plans import Plan
from bob_tui.core.wire import record

Mode = Literal["agent", "plan", "ask"]
MODES: tuple[Mode, ...] = ("agent", "plan", "ask")

OWN_COMMAND = "!"
"""It starts the user's own shell command, and is the `name` of its entry, whose tail stays."""

Group = Literal[
    "read",
    "edit",
    "execute",
    "memory",
    "todo",
    "subagent",
    "skill",
    "planning",
    "web",
    "backlog",
    "mcp",
]
Choice = Literal["once", "group", "command", "terminal", "revert", "reject"]
ChangeKind = Literal["create", "edit", "delete"]
Level = Literal["info", "warning", "error"]
ToolStatus = Literal["success", "error", "rejected", "interrupted"]
ToolState = Literal["waiting", "reviewing", "asking", "running"] | ToolStatus
Ending = Literal["completed", "interrupted", "limit", "failed", "misconfigured"]
Remedy = Literal["", "key", "passphrase"]
"""What the user can enter to put a failure right."""
FolderQuestion = Literal["", "trust", "commands", "servers"]
"""What the user has yet to decide about the workspace."""


@record
class Usage:
    input_tokens: int = 0
    """Includes the cached tokens."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
        )

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@record
class TurnResult:
    ending: Ending
    problem: str = ""
    answer: str = ""
    usage: Usage = Usage()
    tool_calls: int = 0
    remedy: Remedy = ""
    plan: str = ""
    """The file of the plan that it has ended with."""


@record
class Ui:
    theme: str = "auto"
    mouse: bool = True
    bell: bool = True
    keys: tuple[tuple[str, str], ...] = ()
    """Pairs of an action's name and its keys, as `ui.keys` has them."""


@record
class Status:
    task_id: str = ""
    title: str = ""
    workspace: str = ""
    branch: str = ""
    mode: Mode = "agent"
    profile: str = ""
    is_saved: bool = False
    trusted: bool = False
    auto_approve: bool = False
    busy: bool = False
    can_continue: bool = False
    context_tokens: int = 0
    context_window: int = ASSUMED_CONTEXT_WINDOW
    window_is_known: bool = False
    cost: float | None = None
    prompt: str = ""
    route: Literal["", "proxy", "direct"] = ""
    """Empty where no proxy applies; "direct" while one is bypassed."""
    waiting: str = ""
    """What holds the answer up."""
    wait_ends_ms: int = 0
    remedy: Remedy = ""
    question: FolderQuestion = ""
    running_terminals: int = 0
    instance: str = ""
    """The name of the instance that the session runs in, if it does."""
    gate: bool = False
    reviewers: int = 0
    """How many are enabled."""
    plan: str = ""
    """The file of a plan that waits for `AnswerPlan`."""
    ui: Ui | None = None
    """None until the settings are read."""


def is_own_command(text: str) -> bool:
    """An image in Markdown starts with "!" too."""
    return text.startswith(OWN_COMMAND) and not text.startswith("![") and bool(text.strip("! \n"))


@record
class QueuedPrompt:
    id: int
    text: str
    after_turn: bool
    is_held: bool = False
    """It is being edited."""
    is_literal: bool = False
    """BOB has worded it, so nothing in it is a mention or a command."""
    piped: str = ""
    is_shell: bool = False


# Transcript entries. Their ids count up from 0 without gaps.


@record
class UserEntry:
    id: int
    text: str


@record
class TextEntry:
    id: int
    kind: Literal["answer", "reasoning"]
    text: str = ""
    streaming: bool = False


@record
class Verdict:
    reviewer: str
    state: Literal["waiting", "approved", "rejected", "none"] = "waiting"
    reasoning: str = ""
    """Without a verdict, what holds it up or why none came."""
    suggestions: tuple[str, ...] = ()
    is_for_earlier: bool = False
    """The user has altered the change since."""


@record
class ToolEntry:
    """Without a `call_id` it is a step of BOB's own, such as a summary."""

    id: int
    call_id: str
    name: str
    label: str
    subject: str
    state: ToolState = "waiting"
    summary: str = ""
    tail: str = ""
    """The newest output of a running call."""
    verdicts: tuple[Verdict, ...] = ()
    plan: Plan | None = None

    @property
    def finished(self) -> bool:
        return self.state not in ("waiting", "reviewing", "asking", "running")


@record
class NoticeEntry:
    id: int
    level: Level
    text: str


Entry = UserEntry | TextEntry | ToolEntry | NoticeEntry


@record
class EntryRange:
    start: int
    end: int


def is_within(entry_id: int, ranges: Iterable[EntryRange]) -> bool:
    return any(cut.start <= entry_id < cut.end for cut in ranges)


@record
class ToolDetail:
    text: str
    is_diff: bool = False


# Approvals


@record
class Span:
    """Old and new lines that correspond, as half-open ranges that count from 0."""

    changed: bool
    old_start: int
    old_end: int
    new_start: int
    new_end: int


@record
class Hunk:
    spans: tuple[Span, ...]


@record
class FileChange:
    path: str
    kind: ChangeKind
    before: str
    after: str
    hunks: tuple[Hunk, ...]
    added: int
    removed: int


@record
class Approval:
    id: int
    label: str
    subject: str
    group: Group
    choices: tuple[Choice, ...]
    reason: str = ""
    """Why this asks, where that is not plain from the call."""
    always_asks: bool = False
    change: FileChange | None = None
    command: str = ""
    folder: str = ""
    background: bool = False
    needs_input: bool = False
    suggested_rules: tuple[str, ...] = ()
    left_out: tuple[int, ...] = ()
    """The hunks that the user has unticked so far."""
    is_edited: bool = False
    asker: str = ""
    """The sub-agent that asks, if one does."""
    verdicts: tuple[Verdict, ...] = ()
    is_disputed: bool = False
    """Not every reviewer approved. A rejection with a note sends it back; one without drops it."""
    written: str = ""
    """The diff of what a command has already changed. "revert" takes it back; all else keeps it."""
    sent: str = ""
    """What would leave this machine, or go to an MCP server."""
    host: str = ""
    """A web host. Once approved, it is not new any more in this task."""
    mcp_tool: str = ""
    """The choice "command" grants this tool."""


@record
class TerminalInfo:
    name: str
    folder: str
    command: str = ""
    """What runs in it, or else what ran last."""
    running: bool = False
    exit_code: int | None = None
