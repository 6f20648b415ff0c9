"""The queries about workspace reviews and findings."""

from bob_tui.core.overviews import ChangedFile
from bob_tui.core.queries import Query, Reply
from bob_tui.core.reviews import (
    BranchDiff,
    FindingCode,
    FindingStatus,
    Handover,
    Inbox,
    Parcel,
    ReviewReport,
    ReviewRequest,
    ReviewSize,
)
from bob_tui.core.wire import record


class ReviewQuery(Query[Reply]):
    pass


@record
class SizeReview(ReviewQuery[ReviewSize]):
    """It sends nothing to a model."""

    request: ReviewRequest | str
    """Or what was typed after /review."""


@record
class GetReviewReport(ReviewQuery[ReviewReport]):
    """That of this session's newest review."""


class FindingQuery(Query[Reply]):
    pass


@record
class ListFindings(FindingQuery[Inbox]):
    """The lines are checked against the files first."""

    branch: str | None = None
    """None for the one in view."""


@record
class GetFindingCode(FindingQuery[FindingCode]):
    branch: str
    id: str


@record
class MarkFinding(FindingQuery[None]):
    branch: str
    id: str
    status: FindingStatus
    reason: str = ""


@record
class FixFinding(FindingQuery[None]):
    """Start a turn for it, or queue one."""

    branch: str
    id: str


@record
class PreviewFinding(FindingQuery[Parcel]):
    """It sends nothing to the host."""

    branch: str
    id: str
    connection: str = ""
    """Empty for the active one."""


@record
class SendFinding(FindingQuery[Handover]):
    """The chat gets a notice of how it went."""

    parcel: Parcel


@record
class ListBranchFiles(FindingQuery[tuple[ChangedFile, ...]]):
    """What a reviewed branch changes from its merge base."""

    branch: str


@record
class GetBranchDiff(FindingQuery[BranchDiff]):
    branch: str
    path: str
