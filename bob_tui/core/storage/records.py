"""What a session saves beside its messages and its transcript. Each record has a `key`."""

from dataclasses import field
from typing import Literal

from bob_tui.core.overviews import ChangedFile
from bob_tui.core.plans import Plan
from bob_tui.core.progress import SubAgent, Todo
from bob_tui.core.state import QueuedPrompt
from bob_tui.core.wire import record


@record
class Checkpoint:
    """A prompt. Its key is the id of its entry in the transcript."""

    key: int
    message: int
    starts_turn: bool
    goes_on: bool = False
    """The work before it was unfinished, so the prompts of that work still hold."""


@record
class Cut:
    """Entries and messages that were taken back, as half-open ranges. They stay stored."""

    key: int
    first_entry: int
    end_entry: int
    first_message: int
    end_message: int


@record
class Version:
    digest: str
    mode: int
    is_link: bool = False
    owner: tuple[int, ...] = field(default=(), compare=False)


@record
class Step:
    """One change to one file. None stands for no file."""

    key: int
    prompt: int
    path: str
    before: Version | None
    after: Version | None
    by_command: bool = False
    moved_in: bool = False
    new_folders: int = 0
    is_undone: bool = False
    is_mixed: bool = False
    """A revert that took the user's edits with it."""


@record
class Intent:
    """The newest write, saved before it is made. There is one a session."""

    step: Step
    key: int = 0


@record
class Gap:
    """Something that a prompt caused and that no step covers."""

    key: str
    prompt: int
    text: str


@record
class TrackedFile:
    """`base` is the file without BOB's unaccepted changes, and `head` the file as last seen."""

    key: str
    base: Version | None
    head: Version | None
    summary: ChangedFile
    first_step: int
    """No step from this one on has been accepted."""
    is_partly_accepted: bool = False
    """If not, `base` holds all that came before `first_step`."""


@record
class Reversal:
    """An undo, a rewind or a revert, as a redo needs it.

    The key of a write is that of the first step that it took back.
    """

    key: int
    subject: str
    writes: tuple[Step, ...]
    undone_steps: tuple[int, ...] = ()
    cut: int | None = None


@record
class SavedQueue:
    """There is one a session."""

    prompts: tuple[QueuedPrompt, ...]
    key: int = 0


@record
class SavedTodos:
    """The list as a prompt left it. Its key is that prompt's."""

    key: int
    todos: tuple[Todo, ...]


@record
class SavedPlan:
    """The plan as a prompt left it. Its key is that prompt's."""

    key: int
    plan: Plan


@record
class SentPlan:
    """A version that went to a backlog, with its items' keys. No undo takes it back."""

    key: int
    plan: Plan


Box = Literal["open", "ticked", "gone"]


@record
class TakenLine:
    """A person's line of TASKS.md that /continue gave to the model."""

    id: str
    title: str
    box: Box = "open"
    """As BOB last left it."""
    done_at: int | None = None
    """The prompt in which it was completed, or -1 where no undo reopens it."""


@record
class TodoTies:
    """What ties a session's todos to TASKS.md. There is one a session."""

    key: int = 0
    written: tuple[str, ...] = ()
    """The open todos that the file was last given."""
    ticked: tuple[str, ...] = ()
    reopened: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """These three are edits by hand that the model's list has not caught up with."""
    taken: tuple[TakenLine, ...] = ()


@record
class Compaction:
    """How the stored messages are shortened for the model. Only the newest one counts.

    Its key is the id of the entry that shows it. The other numbers count stored messages.
    """

    key: int = -1
    first_message: int = 0
    opening: str = ""
    """Stands for the messages before the first: the requests, the summary and the todos."""
    summary: str = ""
    window: int = 0
    """The one that the opening was made for."""
    pruned_end: int = 0
    pruned_chars: int = 0
    squeezed_end: int = 0
    """Results from `pruned_end` to here are recent, but were too large to stay whole."""
    squeezed_chars: int = 0


Keyed = (
    Checkpoint
    | Cut
    | Step
    | Intent
    | Gap
    | TrackedFile
    | Reversal
    | SavedQueue
    | SavedTodos
    | SavedPlan
    | SentPlan
    | TodoTies
    | Compaction
    | SubAgent
)
