"""Questions whose reply is meant for one front end alone. One that fails raises `BobError`."""

from dataclasses import field
from typing import Generic, TypeVar

from bob_tui.core.forms import (
    Draft,
    KeyPlace,
    KeyPlaces,
    ListEntry,
    Offer,
    Owner,
    Path,
    Setting,
    Trial,
)
from bob_tui.core.state import Entry, ToolDetail
from bob_tui.core.wire import record

Reply = TypeVar("Reply")


class Query(Generic[Reply]):
    """The type parameter is the type of the reply."""


@record
class GetOlderEntries(Query[tuple[Entry, ...]]):
    before_id: int


@record
class GetToolDetail(Query[ToolDetail]):
    entry_id: int


# Settings. Changes are queries too, because whoever makes one must hear of a refusal.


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
    profile: str
    place: KeyPlace
    key: str = field(repr=False)


@record
class Unlock(Query[None]):
    passphrase: str = field(repr=False)
