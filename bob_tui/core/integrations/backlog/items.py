"""The one interface of a backlog host, and what passes through it."""

from collections.abc import AsyncGenerator
from typing import Protocol

from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.plans import ItemKind


class BacklogError(BobError):
    """The request had no effect."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Refused(BacklogError):
    """The host objects to this request alone, so that others may still work."""


class OutcomeUnknown(BobError):
    """A write may have reached the host, and no answer says what became of it."""


@frozen
class Item:
    id: int
    """The number that people use."""
    url: str
    title: str
    state: str
    is_open: bool
    labels: tuple[str, ...]
    text: str
    """The description, less the lines behind `key` and `parent`."""
    key: str = ""
    """That of the plan's item, if BOB made it."""
    parent: int = 0
    kind: str = ""
    handle: int = 0
    """What else a write needs: GitHub's id, GitLab's project, or Azure DevOps's revision."""


@frozen
class Comment:
    author: str
    date: str
    text: str


@frozen
class Page:
    items: list[Item]
    is_last: bool


@frozen
class Filter:
    state: str = "all"
    labels: tuple[str, ...] = ()
    words: tuple[str, ...] = ()


@frozen
class Draft:
    """A new item. Its body is in the host's markup, and lacks only the footer."""

    key: str
    title: str
    body: str
    labels: tuple[str, ...]
    kind: ItemKind
    rank: int
    """The priority from 1 to 4, where the host has a field for it. Otherwise 0."""


@frozen
class Change:
    """None leaves a field as it is."""

    title: str | None = None
    body: str | None = None
    state: str | None = None
    labels: tuple[str, ...] | None = None


class Host(Protocol):
    async def check(self) -> str:
        """Reads the project, and returns a warning about the token's rights, if there is one."""

    def pages(self, wanted: Filter) -> AsyncGenerator[Page, None]:
        """Newest first. Only a filter with words uses a search index. Labels may be ignored."""

    async def get(self, number: int) -> Item: ...

    async def comments(self, item: Item) -> list[Comment]:
        """Oldest first."""

    async def create(self, draft: Draft, parent: Item | None) -> Item: ...

    async def link(self, child: Item, parent: Item) -> None:
        """Adds what `create` could not. It writes nothing if the link is there."""

    async def comment(self, item: Item, body: str) -> None: ...

    async def update(self, item: Item, change: Change) -> Item: ...


def lacking(item: Item, labels: tuple[str, ...]) -> list[str]:
    has = {label.casefold() for label in item.labels}
    return [label for label in labels if label.casefold() not in has]


def label_note(item: Item, labels: tuple[str, ...]) -> str:
    """Hosts drop the labels of those who may not set them, and report success."""
    if dropped := lacking(item, labels):
        return f"The host dropped the labels {', '.join(dropped)}; the token may not set them."
    return ""
