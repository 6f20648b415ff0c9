"""GitLab. Its issues have no parents without a paid plan, so children are linked items."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from pydantic import BaseModel

from bob_tui.core.integrations.backlog.addresses import Address
from bob_tui.core.integrations.backlog.api import Api
from bob_tui.core.integrations.backlog.issues import MOST_ROWS, Label, WebAddress, whole_body
from bob_tui.core.integrations.backlog.items import (
    BacklogError,
    Change,
    Comment,
    Draft,
    Filter,
    Item,
    Page,
)
from bob_tui.core.integrations.backlog.markup import footer, split_footer

_PAGE_SIZE = {"per_page": 100}


class _Issue(BaseModel):
    iid: int
    project_id: int
    web_url: WebAddress
    title: str
    state: str
    description: str | None = None
    labels: list[str] = []

    def item(self) -> Item:
        text, key, parent = split_footer(self.description or "")
        is_open = self.state == "opened"
        head = self.iid, self.web_url, self.title, "open" if is_open else self.state, is_open
        return Item(*head, tuple(self.labels), text, key, parent, handle=self.project_id)


class _Author(BaseModel):
    username: str


class _Note(BaseModel):
    body: str
    created_at: str = ""
    author: _Author | None = None
    system: bool = False


class _Project(BaseModel):
    path_with_namespace: str
    issues_access_level: str = "enabled"
    archived: bool = False


class GitLab:
    scope = "the api scope"

    def __init__(self, api: Api, address: Address) -> None:
        self._api = api
        self._project = address.project
        self._issues = f"{address.project}/issues"
        self._labels: list[str] | None = None
        self._linked: dict[int, set[tuple[int, int]]] = {}

    @staticmethod
    def headers(token: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {token}"}  # unlike PRIVATE-TOKEN, it takes OAuth's too

    async def check(self) -> str:
        project = await self._api.read(_Project, self._project)
        if project.issues_access_level == "disabled":
            raise BacklogError("The project has its issues turned off; turn them on there.")
        return "The project is archived, so it can only be read." * project.archived

    async def pages(self, wanted: Filter) -> AsyncGenerator[Page, None]:
        filters = {
            "state": "opened" if wanted.state == "open" else wanted.state,
            "labels": await self._spelt(wanted.labels),
            "search": " ".join(wanted.words),
        }
        query = {name: value for name, value in filters.items() if value} | _PAGE_SIZE
        async with aclosing(self._api.pages(list[_Issue], self._issues, query)) as pages:
            async for rows, is_last in pages:
                yield Page([row.item() for row in rows], is_last)

    async def get(self, number: int) -> Item:
        return (await self._api.read(_Issue, f"{self._issues}/{number}")).item()

    async def comments(self, item: Item) -> list[Comment]:
        path = f"{self._issues}/{item.id}/notes"
        notes = await self._api.rows(list[_Note], path, _PAGE_SIZE, MOST_ROWS)
        return [
            Comment(note.author.username if note.author else "", note.created_at, note.body)
            for note in reversed(notes)
            if not note.system
        ]

    async def create(self, draft: Draft, parent: Item | None) -> Item:
        body = draft.body + footer(draft.key, parent.id if parent else 0)
        labels = await self._spelt(draft.labels)
        fields = {"title": draft.title, "description": body, "labels": labels}
        return (await self._api.write(_Issue, "POST", self._issues, fields)).item()

    async def link(self, child: Item, parent: Item) -> None:
        path = f"{self._issues}/{parent.id}/links"
        if parent.id not in self._linked:
            rows = await self._api.read(list[_Issue], path)
            self._linked[parent.id] = {(row.project_id, row.iid) for row in rows}
        if (child.handle, child.id) not in self._linked[parent.id]:
            target = {"target_project_id": child.handle, "target_issue_iid": child.id}
            await self._api.write(dict, "POST", path, target)

    async def comment(self, item: Item, body: str) -> None:
        await self._api.write(dict, "POST", f"{self._issues}/{item.id}/notes", {"body": body})

    async def update(self, item: Item, change: Change) -> Item:
        fields = {
            "title": change.title,
            "description": whole_body(item, change),
            "state_event": change.state and ("reopen" if change.state == "open" else "close"),
            "labels": None if change.labels is None else await self._spelt(change.labels),
        }
        given = {name: value for name, value in fields.items() if value is not None}
        return (await self._api.write(_Issue, "PUT", f"{self._issues}/{item.id}", given)).item()

    async def _spelt(self, names: tuple[str, ...]) -> str:
        """As the project spells them, or "Bug" would become a second label beside "bug"."""
        if names and self._labels is None:
            path = f"{self._project}/labels"
            rows = await self._api.rows(list[Label], path, _PAGE_SIZE, MOST_ROWS)
            self._labels = [row.name for row in rows]
        known = self._labels or []
        folded = {name.casefold(): name for name in known}
        return ",".join(n if n in known else folded.get(n.casefold(), n) for n in names)
