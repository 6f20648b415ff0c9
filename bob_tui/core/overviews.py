"""The values that describe changes, previews, permissions, sessions and memory to a front end."""

from typing import Literal

from bob_tui.core.state import ChangeKind, FileChange
from bob_tui.core.wire import record

Scope = Literal["both", "files", "conversation"]
ONLY_COPY = "A command may have moved it here, so this may be its only copy."
GAPS_IN_PREVIEW = 3
"""Where there are more, the chat lists them all afterwards."""


@record
class ChangedFile:
    path: str
    kind: ChangeKind
    added: int
    removed: int
    by_command: bool = False
    conflict: str = ""
    """How it clashes with what the user has done since."""
    moved_in: bool = False
    """It may be the only copy of something that was elsewhere before."""


@record
class FileDiff:
    change: FileChange
    stamp: str = ""
    """Names the versions that were compared, so that an answer to a stale diff is refused."""
    has_hunks: bool = True
    """False where the texts only describe the file, as for a binary one."""
    risk: str = ""
    """What a revert would cost beyond BOB's own changes."""


@record
class EarlierPrompt:
    id: int
    text: str
    files: int


@record
class Preview:
    """What an undo, a rewind or a redo would do."""

    id: int
    is_redo: bool
    subject: str
    files: tuple[ChangedFile, ...]
    prompts: int
    """How many would leave the conversation, or come back to it."""
    gaps: tuple[str, ...] = ()


@record
class Permission:
    kind: Literal[
        "rule",
        "project",
        "group",
        "command",
        "host",
        "private host",
        "mcp tool",
        "allowed",
        "denied",
        "project denied",
    ]
    """The last three can be changed only in a settings file."""
    text: str
    folder: str = ""


@record
class Permissions:
    entries: tuple[Permission, ...] = ()
    starter_rules: tuple[str, ...] = ()
    """Those that are not allowed yet."""
    unconfirmed: tuple[str, ...] = ()
    """Commands that the project's own settings would like to allow."""
    ignored: tuple[str, ...] = ()
    """What in the folder has no effect without trust."""
    rules_apply: bool = True


@record
class SessionRow:
    id: str
    title: str
    status: Literal["active", "completed", "paused"]
    updated_ms: int
    place: str = ""
    """Where it is open, if that is in another process."""


@record
class MemoryFile:
    name: str
    """Relative to the memory folder."""
    path: str
    purpose: str
    size: int | None
    """None for one that does not exist yet."""
