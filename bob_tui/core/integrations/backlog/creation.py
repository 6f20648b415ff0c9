"""Creates items so that a second run, after any failure, makes only what is missing."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Literal

from bob_tui.core.errors import BobError
from bob_tui.core.integrations.backlog.items import (
    BacklogError,
    Draft,
    Filter,
    Host,
    Item,
    OutcomeUnknown,
    Refused,
    label_note,
)
from bob_tui.core.integrations.backlog.markup import MARKER_WORD

PAGES = 10
LOOKS_AFTER_SECONDS = (1.0, 4.0)

Fate = Literal["created", "already there", "failed", "unknown", "not sent"]


@dataclass(eq=False)
class Entry:
    draft: Draft
    parent: "Entry | None" = None
    fate: Fate = "not sent"
    item: Item | None = None
    notes: list[str] = field(default_factory=list)


async def create_all(host: Host, entries: Sequence[Entry], tell: Callable[[str], None]) -> None:
    """Parents come first. The entries are true at every moment, so also after an interrupt."""
    tell("Looking for items that are there already")
    existing = await _existing(host, {entry.draft.key for entry in entries})
    for entry in entries:
        if item := existing.get(entry.draft.key):
            entry.fate, entry.item = "already there", item
    for number, entry in enumerate(entries, 1):
        tell(f"{number} of {len(entries)}: {entry.draft.title}")
        parent = entry.parent.item if entry.parent else None
        try:
            if entry.parent and not parent:
                entry.notes += ["Its parent is missing."] * (not entry.item)
                continue
            entry.item = entry.item or await _create(host, entry, parent)
            if parent and entry.fate == "already there" and entry.item.parent != parent.id:
                entry.notes.append(f"It was not moved under #{parent.id}.")
            elif parent:
                await host.link(entry.item, parent)
        except (BacklogError, OutcomeUnknown) as error:
            is_unknown = isinstance(error, OutcomeUnknown)
            if entry.item:
                link = "in doubt" if is_unknown else "missing"
                entry.notes.append(f"Its link to the parent is {link}: {error}")
            else:
                entry.fate = "unknown" if is_unknown else "failed"
                entry.notes.append(str(error))
            # Linking can need more rights than creating, and the footer names the parent anyway.
            may_not_link = entry.item and getattr(error, "status", 0) in (403, 404)
            if not (isinstance(error, Refused) or may_not_link):
                return


async def _create(host: Host, entry: Entry, parent: Item | None) -> Item:
    entry.fate = "unknown"
    try:
        item = await host.create(entry.draft, parent)
    except OutcomeUnknown:
        if not (found := await _turned_up(host, entry.draft.key)):
            raise
        item = found
    entry.fate = "created"
    entry.notes += filter(None, [label_note(item, entry.draft.labels)])
    return item


async def _turned_up(host: Host, key: str) -> Item | None:
    """The host may still be at work on the write."""
    found: dict[str, Item] = {}
    for seconds in LOOKS_AFTER_SECONDS:
        await asyncio.sleep(seconds)
        with suppress(BobError):
            await _look(host, Filter(), {key}, found, 1)
        if found:
            break
    return found.get(key)


async def _existing(host: Host, keys: set[str]) -> dict[str, Item]:
    """The newest items are read, as a search index lags. It is trusted only with older ones."""
    found: dict[str, Item] = {}
    for wanted in (Filter(), Filter(words=(MARKER_WORD,))):
        if await _look(host, wanted, keys, found, PAGES):
            return found
    for key in sorted(keys - found.keys()):
        await _look(host, Filter(words=(key,)), {key}, found, 1)
    return found


async def _look(
    host: Host, wanted: Filter, keys: set[str], found: dict[str, Item], most_pages: int
) -> bool:
    """Adds to `found`, and returns whether nothing more is to be found."""
    async with aclosing(host.pages(wanted)) as pages:
        async for page in pages:
            found.update({item.key: item for item in page.items if item.key in keys})
            if page.is_last or keys <= found.keys():
                return True
            if not (most_pages := most_pages - 1):
                break
    return False
