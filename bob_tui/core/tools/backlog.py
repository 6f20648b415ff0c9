"""The tools that read and write a backlog."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bob_tui.core.tools.base import Arguments, Context, Proposal, Tool
from bob_tui.core.tools.outline import Title, as_labels

USUAL_ITEMS = 30


def _without_hash(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be the item's number")
    return value.strip().removeprefix("#") if isinstance(value, str) else value


Number = Annotated[int, Field(gt=0, lt=2**31), BeforeValidator(_without_hash)]
Short = Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]
Labels = Annotated[list[Short], Field(max_length=100), BeforeValidator(as_labels)]


class OnBacklog(Arguments):
    connection: Short = Field("", description="Leave out for the active one")

    def subject(self) -> str:
        return "the plan" + f" in {self.connection}" * bool(self.connection)


class Fetch(OnBacklog):
    state: Short = Field("open", description="open (default), closed or all")
    labels: Labels = []
    query: Short = Field("", description='Words, or "#12" for that item with its comments')
    limit: int = Field(USUAL_ITEMS, ge=1)

    def subject(self) -> str:
        return " ".join(filter(None, (self.query, *self.labels))) or f"{self.state} items"


class OnItem(OnBacklog):
    id: Number

    def subject(self) -> str:
        return f"#{self.id}"


class NewComment(OnItem):
    body: str


class Update(OnItem):
    title: Title | None = None
    description: str | None = None
    state: Short | None = Field(None, description="open or closed")
    labels: Labels | None = Field(None, description="Replaces all")


def _call(name: str) -> Callable[[Any, Context], Proposal]:
    """Most chats have no backlog, so its code loads on first use."""

    def propose(arguments: Any, context: Context) -> Proposal:
        from bob_tui.core.tools import backlog_calls

        proposal: Proposal = getattr(backlog_calls, name)(arguments, context)
        return proposal

    return propose


TOOLS = (
    Tool(
        "create_backlog_items",
        "Create",
        "backlog",
        "Create the items of the plan from preview_plan. Those that exist are skipped.",
        OnBacklog,
        _call("create"),
    ),
    Tool(
        "fetch_backlog_items",
        "Backlog",
        "backlog",
        "List backlog items, newest first.",
        Fetch,
        _call("fetch"),
        reads=True,
    ),
    Tool(
        "add_comment",
        "Comment",
        "backlog",
        "Comment on a backlog item.",
        NewComment,
        _call("comment"),
    ),
    Tool(
        "update_backlog_item",
        "Update",
        "backlog",
        "Change the given fields of a backlog item.",
        Update,
        _call("update"),
    ),
)
