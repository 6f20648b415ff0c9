"""What a session tells its front ends. Text is carried unchanged; showing it needs `sanitise`."""

from bob_tui.core.overviews import ChangedFile
from bob_tui.core.progress import SubAgent, Todos
from bob_tui.core.reviews import FindingsSummary, ReviewProgress
from bob_tui.core.state import (
    Approval,
    Entry,
    EntryRange,
    QueuedPrompt,
    Status,
    ToolEntry,
    TurnResult,
)
from bob_tui.core.wire import record


@record
class Snapshot:
    """Replaces all that the subscriber knew. It comes first, and again after an overflow."""

    status: Status
    entries: tuple[Entry, ...] = ()
    """The newest page of the transcript."""
    approvals: tuple[Approval, ...] = ()
    queue: tuple[QueuedPrompt, ...] = ()
    last_turn: TurnResult | None = None
    first_new_id: int = 0
    """Entries before this one were restored from an earlier run."""
    changes: tuple[ChangedFile, ...] = ()
    taken_back: tuple[EntryRange, ...] = ()
    todos: Todos = Todos()
    sub_agents: tuple[SubAgent, ...] = ()
    findings: FindingsSummary = FindingsSummary()
    review: ReviewProgress | None = None


@record
class StatusChanged:
    status: Status


@record
class QueueChanged:
    queue: tuple[QueuedPrompt, ...]


@record
class EntryAdded:
    entry: Entry


@record
class TextDelta:
    entry_id: int
    text: str


@record
class TextFinished:
    entry_id: int


@record
class TextDiscarded:
    """The entry stays, with no text."""

    entry_id: int


@record
class Retrying:
    attempt: int
    delay_ms: int
    reason: str


@record
class ToolCalled:
    entry: ToolEntry
    arguments: str


@record
class ToolProgressed:
    entry: ToolEntry


@record
class ToolFinished:
    entry: ToolEntry
    output: str


@record
class FileOpened:
    path: str
    text: str
    line: int


@record
class ApprovalRequested:
    approval: Approval


@record
class ApprovalResolved:
    approval_id: int


@record
class HandOverRequested:
    """The front end runs this on the user's terminal, and answers with `FinishHandOver`."""

    approval_id: int
    command: str
    argv: tuple[str, ...]


@record
class FilesChanged:
    changes: tuple[ChangedFile, ...]


@record
class EntriesTakenBack:
    """All the entries that are not to be shown."""

    ranges: tuple[EntryRange, ...]


@record
class TodosChanged:
    todos: Todos


@record
class SubAgentsChanged:
    """The newest ones, in the order they were asked for."""

    sub_agents: tuple[SubAgent, ...]


@record
class FindingsChanged:
    findings: FindingsSummary


@record
class ReviewProgressed:
    review: ReviewProgress | None
    """None once it has ended."""


@record
class TurnEnded:
    result: TurnResult


Event = (
    Snapshot
    | StatusChanged
    | QueueChanged
    | EntryAdded
    | TextDelta
    | TextFinished
    | TextDiscarded
    | Retrying
    | ToolCalled
    | ToolProgressed
    | ToolFinished
    | FileOpened
    | ApprovalRequested
    | ApprovalResolved
    | HandOverRequested
    | FilesChanged
    | EntriesTakenBack
    | TodosChanged
    | SubAgentsChanged
    | FindingsChanged
    | ReviewProgressed
    | TurnEnded
)
