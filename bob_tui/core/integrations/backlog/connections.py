"""The way in: pick a connection, test it, and create items on it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from weakref import WeakValueDictionary

from bob_tui.core.credentials.keys import fold
from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.backlog.addresses import Address, address_of, describe
from bob_tui.core.integrations.backlog.creation import Entry, create_all
from bob_tui.core.integrations.backlog.drafts import draft_of, show_draft
from bob_tui.core.integrations.backlog.items import BacklogError, Filter, Host
from bob_tui.core.plans import PlanItem
from bob_tui.core.settings.model import BacklogConnection, Settings
from bob_tui.core.wording import abridged, listed

__all__ = [
    "Created",
    "check_connection",
    "connect",
    "create_item",
    "describe",
    "pick_connection",
    "preview_item",
    "sole_writer",
]

Tell = Callable[[str], None]

_writing: WeakValueDictionary[Address, asyncio.Lock] = WeakValueDictionary()


@frozen
class Created:
    id: str
    url: str
    is_new: bool


def pick_connection(settings: Settings, name: str = "") -> BacklogConnection:
    """The one of that name, or else the active one, or else the only one."""
    connections, active = settings.planning.connections, settings.planning.active_connection
    if not connections:
        raise UsageError("No backlog is connected; add one under planning in /settings.")
    wanted = name.strip() or active.strip()
    found = [each for each in connections if not wanted or fold(each.name) == fold(wanted)]
    if len(found) != 1:
        names = listed([each.name for each in connections], 20)
        fix = "use" if name.strip() else "set planning.activeConnection to"
        cause = (
            f'No backlog is named "{abridged(wanted, 80)}"' if wanted else "No backlog is active"
        )
        raise UsageError(f"{cause}; {fix} one of: {names}.")
    return found[0]


async def connect(
    connection: BacklogConnection, access: Access, tell: Tell = lambda _: None
) -> Host:
    """`tell` hears of each wait."""

    def load() -> Host:
        from bob_tui.core.integrations.backlog.hosts import open_host

        return open_host(connection, access, tell)

    return await asyncio.to_thread(load)


@asynccontextmanager
async def sole_writer(connection: BacklogConnection) -> AsyncIterator[None]:
    """Two writers at once would each find an item missing, and both make it."""
    async with _writing.setdefault(address_of(connection), asyncio.Lock()):
        yield


async def check_connection(connection: BacklogConnection, access: Access) -> str:
    """Reads the project and its items, and writes nothing."""
    host = await connect(connection, access)
    warning = await host.check()
    async with aclosing(host.pages(Filter())) as pages:
        await anext(pages)
    return f"Reached {describe(connection)}. {warning}".strip()


def preview_item(item: PlanItem, connection: BacklogConnection | None = None) -> str:
    """What `create_item` sends. Without the connection, what it sends to GitHub or Gitea."""
    kind = connection.provider_type if connection else "github"
    return show_draft(draft_of(item, kind), kind)


async def create_item(connection: BacklogConnection, access: Access, item: PlanItem) -> Created:
    """Without its children. If an item with its key is there, that one is returned."""
    entry = Entry(await asyncio.to_thread(draft_of, item, connection.provider_type))
    host = await connect(connection, access)
    async with sole_writer(connection):
        await create_all(host, [entry], lambda _: None)
    if not entry.item:
        doubt = ["The item may exist; trying again looks for it first."] * (entry.fate == "unknown")
        raise BacklogError(" ".join([*entry.notes, *doubt]))
    return Created(str(entry.item.id), entry.item.url, entry.fate == "created")
