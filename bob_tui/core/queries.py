"""Questions whose reply is meant for one front end alone. One that fails raises `BobError`."""

from dataclasses import field
from typing import Generic, TypeVar

from bob_tui.core.forms import (
    ConnectionDraft,
    Draft,
    KeyPlace,
    KeyPlaces,
    ListEntry,
    Offer,
    Owner,
    Path,
    Remote,
    Setting,
    Trial,
)
from bob_tui.core.overviews import (
    ChangedFile,
    EarlierPrompt,
    FileDiff,
    MemoryFile,
    Permission,
    Permissions,
    Preview,
    Scope,
    SessionRow,
)
from bob_tui.core.progress import ContextUse, Todos
from bob_tui.core.state import Entry, TerminalInfo, ToolDetail
from bob_tui.core.wire import record

Reply = TypeVar("Reply")


class Query(Generic[Reply]):
    """The type parameter is the type of the reply."""


@record
class GetOlderEntries(Query[tuple[Entry, ...]]):
    before_id: int
    sub_agent: int = 0
    """Whose transcript, if not the main one. So for the detail below."""


@record
class GetToolDetail(Query[ToolDetail]):
    entry_id: int
    sub_agent: int = 0


@record
class GetSubAgentEntries(Query[tuple[Entry, ...]]):
    """The newest page of its transcript, with what has streamed so far."""

    sub_agent: int


@record
class GetContextUse(Query[ContextUse]):
    pass


@record
class ListTodos(Query[Todos]):
    """Reads TASKS.md again."""


# What changes something is a query too where whoever asks must hear of a refusal.


class ChangeQuery(Query[Reply]):
    pass


@record
class ListChanges(ChangeQuery[tuple[ChangedFile, ...]]):
    pass


@record
class GetChange(ChangeQuery[FileDiff]):
    path: str


@record
class AcceptChange(ChangeQuery[None]):
    """Without a hunk, the whole file. So for a revert."""

    path: str
    hunk: int | None = None
    stamp: str = ""


@record
class AcceptAllChanges(ChangeQuery[None]):
    pass


@record
class RevertChange(ChangeQuery[None]):
    path: str
    hunk: int | None = None
    stamp: str = ""


@record
class ListPrompts(ChangeQuery[tuple[EarlierPrompt, ...]]):
    pass


@record
class PreviewRewind(ChangeQuery[Preview]):
    """Without a prompt, the last turn."""

    prompt_id: int | None = None


@record
class PreviewRedo(ChangeQuery[Preview]):
    pass


@record
class GetPreviewDiff(ChangeQuery[FileDiff]):
    preview_id: int
    path: str


@record
class ApplyPreview(ChangeQuery[str]):
    """The reply is the prompt that was taken back, if one was."""

    preview_id: int
    scope: Scope = "both"
    unticked: tuple[str, ...] = ()


class TerminalQuery(Query[Reply]):
    pass


@record
class ListTerminals(TerminalQuery[tuple[TerminalInfo, ...]]):
    pass


@record
class GetTerminalOutput(TerminalQuery[str]):
    name: str


@record
class StopTerminal(TerminalQuery[None]):
    name: str
    close: bool = False


class PermissionQuery(Query[Reply]):
    pass


@record
class ListPermissions(PermissionQuery[Permissions]):
    pass


@record
class SaveRules(PermissionQuery[None]):
    rules: tuple[str, ...]
    command: str = ""
    """One that they must allow."""


@record
class Revoke(PermissionQuery[None]):
    permission: Permission


@record
class ConfirmCommands(PermissionQuery[None]):
    """The answer to commands that the project's settings would like to allow."""

    commands: tuple[str, ...]
    allowed: bool


class SessionQuery(Query[Reply]):
    """One that names no session is about the open one."""


@record
class ListSessions(SessionQuery[tuple[SessionRow, ...]]):
    words: str = ""
    """Only those whose title or chat holds them all."""


@record
class NewSession(SessionQuery[None]):
    pass


@record
class OpenSession(SessionQuery[None]):
    id: str


@record
class RenameSession(SessionQuery[None]):
    title: str
    id: str = ""


@record
class DeleteSession(SessionQuery[None]):
    id: str = ""


@record
class ExportSession(SessionQuery[str]):
    """The reply is the path that was written."""

    target: str = ""


class MemoryQuery(Query[Reply]):
    pass


@record
class ListMemory(MemoryQuery[tuple[MemoryFile, ...]]):
    pass


@record
class ReadMemory(MemoryQuery[str]):
    name: str


@record
class SaveMemory(MemoryQuery[None]):
    name: str
    text: str
    before: str
    """What the user started from. If the file holds something else by now, nothing is saved."""


# Settings


@record
class ListSettings(Query[tuple[Setting, ...]]):
    """For an owner with no name: what a new entry of that list takes."""

    owner: Owner = Owner()


@record
class ListEntries(Query[tuple[ListEntry, ...]]):
    path: Path


@record
class ChangeSetting(Query[None]):
    owner: Owner
    path: Path
    text: str | None
    """None restores the default."""


@record
class AddEntry(Query[None]):
    path: Path
    texts: tuple[str, ...]
    """One for each required setting."""


@record
class RemoveEntry(Query[None]):
    owner: Owner


@record
class GetSearchKeyName(Query[str]):
    """The name to store the search provider's key under."""


# Backlog connections


class ConnectionQuery(Query[Reply]):
    pass


@record
class FindRemotes(ConnectionQuery[tuple[Remote, ...]]):
    """The workspace's, less those that have a connection."""


@record
class DraftConnection(ConnectionQuery[ConnectionDraft]):
    provider_type: str
    address: str = field(repr=False)


@record
class AddConnection(ConnectionQuery[None]):
    draft: ConnectionDraft


@record
class TryConnection(ConnectionQuery[str]):
    name: str


# The set-up


@record
class FindOffers(Query[tuple[Offer, ...]]):
    pass


@record
class CompleteDraft(Query[Draft]):
    """Check it, and fill in what its URL reveals."""

    draft: Draft


@record
class ListModels(Query[tuple[str, ...]]):
    draft: Draft


@record
class TryModel(Query[Trial]):
    profile: Draft | str


@record
class AddProfile(Query[None]):
    """Save it, without its key, and use it in this chat."""

    draft: Draft


@record
class CheckKey(Query[None]):
    """Only its form."""

    key: str = field(repr=False)


@record
class GetKeyPlaces(Query[KeyPlaces]):
    pass


@record
class SaveKey(Query[None]):
    """For a connection or a search provider too."""

    profile: str
    place: KeyPlace
    key: str = field(repr=False)


@record
class Unlock(Query[None]):
    passphrase: str = field(repr=False)
