"""What helps to write a draft: the workspace's files, and earlier prompts."""

from bob_tui.core.queries import Query, Reply
from bob_tui.core.wire import record


class DraftQuery(Query[Reply]):
    pass


@record
class FindFiles(DraftQuery[tuple[str, ...]]):
    """The best first. A folder ends in a slash."""

    letters: str
