"""What GitHub and Gitea have in common, as the one's API imitates the other's."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from bob_tui.core.integrations.backlog.addresses import Address
from bob_tui.core.integrations.backlog.api import Api, Query
from bob_tui.core.integrations.backlog.items import (
    BacklogError,
    Change,
    Comment,
    Item,
    Page,
    Refused,
)
from bob_tui.core.integrations.backlog.markup import footer, split_footer

MOST_ROWS = 3000
"""Of an item's comments or children, or a project's labels."""


def _web_address(url: str) -> str:
    is_plain = url.isprintable() and " " not in url and len(url) <= 500
    return url if is_plain and url.startswith(("http://", "https://")) else ""


WebAddress = Annotated[str, AfterValidator(_web_address)]


class Label(BaseModel):
    id: int
    name: str


class Issue(BaseModel):
    id: int
    number: int
    html_url: WebAddress
    title: str
    state: str
    body: str | None = None
    labels: list[Label] | None = None
    pull_request: Any = None

    def item(self) -> Item:
        text, key, parent = split_footer(self.body or "")
        labels = tuple(label.name for label in self.labels or ())
        head = self.number, self.html_url, self.title, self.state, self.state == "open"
        return Item(*head, labels, text, key, parent, handle=self.id)


class _User(BaseModel):
    login: str


class _Comment(BaseModel):
    body: str = ""
    created_at: str = ""
    user: _User | None = None


class _Repository(BaseModel):
    full_name: str
    has_issues: bool = True
    archived: bool = False
    permissions: dict[str, bool] = {"push": True}


class Issues:
    page_size: Query

    def __init__(self, api: Api, address: Address) -> None:
        self._api = api
        self._project = address.project
        self._issues = f"{address.project}/issues"

    async def check(self) -> str:
        repository = await self._api.read(_Repository, self._project)
        if not repository.has_issues:
            raise BacklogError("The repository has its issues turned off; turn them on there.")
        if repository.archived:
            return "The repository is archived, so it can only be read."
        if not repository.permissions.get("push"):
            return "Without write access, labels are dropped and others' items cannot be changed."
        return ""

    async def get(self, number: int) -> Item:
        issue = await self._api.read(Issue, f"{self._issues}/{number}")
        if issue.pull_request is not None:
            raise Refused(f"#{number} is a pull request, not a backlog item.")
        return issue.item()

    async def comments(self, item: Item) -> list[Comment]:
        path = f"{self._issues}/{item.id}/comments"
        rows = await self._api.rows(list[_Comment], path, self.page_size, MOST_ROWS)
        return [Comment(r.user.login if r.user else "", r.created_at, r.body) for r in rows]

    async def comment(self, item: Item, body: str) -> None:
        path = f"{self._issues}/{item.id}/comments"
        await self._api.write(_Comment, "POST", path, {"body": body})

    async def _listed(self, query: Query) -> AsyncGenerator[Page, None]:
        query = {name: value for name, value in {**query, **self.page_size}.items() if value}
        async with aclosing(self._api.pages(list[Issue], self._issues, query)) as pages:
            async for rows, is_last in pages:
                yield Page([row.item() for row in rows if row.pull_request is None], is_last)

    async def _patch(self, item: Item, change: Change, **more: object) -> Item:
        fields = {"title": change.title, "body": whole_body(item, change), "state": change.state}
        given = {name: value for name, value in (fields | more).items() if value is not None}
        return (await self._api.write(Issue, "PATCH", f"{self._issues}/{item.id}", given)).item()


def whole_body(item: Item, change: Change) -> str | None:
    """The footer stays, or the plan's next run would make the item again."""
    return None if change.body is None else (change.body + footer(item.key, item.parent)).strip()
