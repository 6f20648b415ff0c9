"""What helps to write a draft: the workspace's files, and earlier prompts."""

from bob_tui.core.queries import Query, Reply
from bob_tui.core.wire import record


@record
class FoundFiles:
    paths: tuple[str, ...] = ()
    """The best first. A folder ends in a slash."""
    is_exact: bool = False
    """The letters are the path of something that exists, and no other file may replace them."""
    is_partial: bool = False
    """The workspace has more files than were listed."""


class DraftQuery(Query[Reply]):
    pass


@record
class IndexFiles(DraftQuery[None]):
    """List the files again. Until that is done, `FindFiles` answers from the last list."""


@record
class FindFiles(DraftQuery[FoundFiles]):
    letters: str


@record
class RememberPrompt(DraftQuery[None]):
    text: str


@record
class RecallPrompts(DraftQuery[tuple[str, ...]]):
    """This workspace's, the oldest first."""
