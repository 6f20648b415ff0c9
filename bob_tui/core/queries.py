"""Questions whose reply is meant for one front end alone."""

from typing import Generic, TypeVar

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
