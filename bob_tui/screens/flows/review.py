"""Starting a workspace review: its scope, and its size where that is large."""

from contextlib import suppress

from bob_tui.core.commands import StartReview
from bob_tui.core.errors import BobError
from bob_tui.core.review_queries import SizeReview
from bob_tui.core.reviews import ReviewRequest, ReviewSize
from bob_tui.core.wording import count, token_figure
from bob_tui.screens.dialog import Back, Dialog
from bob_tui.widgets.question import Option

_ALL = Option("All files", ReviewRequest("all"), "every source file that is not ignored")
_SCOPES: tuple[Option[ReviewRequest | None], ...] = (
    Option("Uncommitted changes", ReviewRequest("git"), "staged, unstaged and untracked"),
    _ALL,
    Option("A branch…", None, "from its merge base, without a checkout"),
)


async def review(dialog: Dialog, words: str | None) -> None:
    """`words` are those typed after /review. Without the command, the scopes are offered."""
    if words is not None:
        size = await _measure(dialog, words)
        if size.files or words:
            await _start(dialog, size)
            return
        _say_empty(dialog, size)
    is_git_of_use = words is None and dialog.status().branch
    start = "" if is_git_of_use else _ALL.label
    while True:
        request = await dialog.choose("What should the reviewers look at?", _SCOPES, start=start)
        start = next(scope.label for scope in _SCOPES if scope.value == request)
        with suppress(Back):
            try:
                size = await (_measure(dialog, request) if request else _measure_branch(dialog))
            except BobError as error:
                dialog.remark("error", str(error))
                continue
            if size.files:
                await _start(dialog, size)
                return
            _say_empty(dialog, size)


async def _measure(dialog: Dialog, request: ReviewRequest | str) -> ReviewSize:
    return await dialog.wait("Counting what there is to review", SizeReview(request))


async def _measure_branch(dialog: Dialog) -> ReviewSize:
    name = ""
    while True:
        name = await dialog.ask(
            "Which branch?", "Such as fix-vouchers or origin/fix-vouchers.", name
        )
        try:
            if name:
                return await _measure(dialog, ReviewRequest("git", head=name))
        except BobError as error:
            dialog.remark("error", str(error))


def _say_empty(dialog: Dialog, size: ReviewSize) -> None:
    skipped = f" ({count(size.skipped, 'file')} skipped)" * bool(size.skipped)
    dialog.remark("info", f"Nothing to review in {size.subject}{skipped}.")


async def _start(dialog: Dialog, size: ReviewSize) -> None:
    options = [Option("Not now", False), Option("Start the review", True)]
    if not size.is_large or await dialog.choose(f"Review {size.subject}?", options, _bill(size)):
        dialog.client.send(StartReview(size.request))


def _bill(size: ReviewSize) -> str:
    files = f"{size.files:,}"
    if size.unchanged:
        files += f", of which {size.unchanged:,} unchanged and free"
    if size.skipped:
        files += f"; {size.skipped:,} more skipped"
    rows = {
        "Files": files,
        "Reviewers": ", ".join(size.reviewers),
        "Requests": f"at least {size.requests:,}",
        "Tokens": f"about {token_figure(size.tokens)}",
        "Cost": "not known" if size.cost is None else f"about ${size.cost:,.2f}",
    }
    return "\n".join(f"{name:11}{value}" for name, value in rows.items())
