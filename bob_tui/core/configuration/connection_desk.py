"""Answers the queries that add and try a backlog connection."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from bob_tui.core import queries
from bob_tui.core.configuration import connections
from bob_tui.core.configuration.changes import Changes
from bob_tui.core.configuration.fields import fields_for, require_entry
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import CONNECTIONS, ConnectionDraft, Owner, Remote
from bob_tui.core.integrations.backlog.connections import check_connection
from bob_tui.core.integrations.remotes import draft_for, find_remotes
from bob_tui.core.settings.model import BacklogConnection, Settings


async def answer(
    link: ModelLink, changes: Changes, workspace: Path, request: queries.ConnectionQuery[Any]
) -> object:
    settings = link.layers.own
    match request:
        case queries.FindRemotes():
            remotes = await asyncio.to_thread(find_remotes, workspace)
            return tuple(remote for remote in remotes if not _is_connected(remote, settings))
        case queries.DraftConnection(provider_type, address):
            draft = draft_for(provider_type, address)
            return await asyncio.to_thread(connections.complete, draft, settings, changes.secrets)
        case queries.AddConnection(draft):
            fields = fields_for(Owner(CONNECTIONS))
            values = {name: fields[name,].parse(text) for name, text in vars(draft).items()}
            await asyncio.to_thread(changes.add, CONNECTIONS, values)
            await link.reload()
            return None
        case queries.TryConnection(name):
            connection = require_entry(settings, Owner(CONNECTIONS, name))
            return await check_connection(connection, link.access)
    raise TypeError(f"unknown query {request!r}")


def _is_connected(remote: Remote, settings: Settings) -> bool:
    for connection in settings.planning.connections:
        with suppress(UsageError):
            if _place(draft_for(connection.provider_type, remote.url)) == _place(connection):
                return True
    return False


def _place(connection: BacklogConnection | ConnectionDraft) -> list[str]:
    parts = connection.base_url.rstrip("/"), connection.owner, connection.repo
    return [part.casefold() for part in parts]
