"""Listing, commenting and updating, the same on every host."""

from contextlib import aclosing, suppress

from bob_tui.core.errors import BobError
from bob_tui.core.integrations.backlog.items import (
    BacklogError,
    Filter,
    Host,
    Item,
    OutcomeUnknown,
    Refused,
    lacking,
)

PAGES = 20


async def find(host: Host, wanted: Filter, limit: int) -> tuple[list[Item], bool]:
    """The newest that match, and whether there may be more."""
    found: dict[int, Item] = {}  # an item made meanwhile pushes another onto the next page
    pages_left = PAGES
    async with aclosing(host.pages(wanted)) as pages:
        async for page in pages:
            found |= {item.id: item for item in page.items if not lacking(item, wanted.labels)}
            pages_left -= 1
            if page.is_last or len(found) >= limit or not pages_left:
                return list(found.values())[:limit], len(found) > limit or not page.is_last
    return list(found.values()), True


async def require(host: Host, number: int) -> Item:
    try:
        return await host.get(number)
    except BacklogError as error:
        if error.status != 404:
            raise
    await host.check()  # a missing project gets the same answer
    raise Refused(f"The project has no item #{number}.")


async def comment_once(host: Host, item: Item, body: str, text: str) -> bool:
    """Returns False if that is the last comment already. `text` is `body` as it is read back."""

    async def is_last() -> bool:
        comments = await host.comments(item)
        return bool(comments) and comments[-1].text.split() == text.split()

    if await is_last():
        return False
    try:
        await host.comment(item, body)
    except OutcomeUnknown:
        with suppress(BobError):
            if await is_last():
                return True
        raise
    return True
