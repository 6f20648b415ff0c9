"""Azure DevOps, in the cloud and as Server. Types and states are the project's own."""

import asyncio
from base64 import b64encode
from collections.abc import AsyncGenerator, Iterable
from typing import Generic, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, Field

from bob_tui.core.integrations.backlog.addresses import Address
from bob_tui.core.integrations.backlog.api import Api
from bob_tui.core.integrations.backlog.items import (
    Change,
    Comment,
    Draft,
    Filter,
    Item,
    Page,
    Refused,
)
from bob_tui.core.integrations.backlog.markup import html_footer, split_footer, text_of
from bob_tui.core.plans import ItemKind
from bob_tui.core.redaction import remember
from bob_tui.core.wording import abridged, listed

BATCH = 200

_DESCRIPTION, _STEPS = "System.Description", "Microsoft.VSTS.TCM.ReproSteps"
_CATEGORIES: dict[ItemKind, str] = {
    "epic": "Microsoft.EpicCategory",
    "story": "Microsoft.RequirementCategory",
    "task": "Microsoft.TaskCategory",
    "bug": "Microsoft.BugCategory",
}
_PARENT = "System.LinkTypes.Hierarchy-Reverse"
_CLOSED = ("Completed", "Removed")

T = TypeVar("T")


class _List(BaseModel, Generic[T]):
    value: list[T]


class _Named(BaseModel):
    name: str


class _Category(BaseModel):
    reference: str = Field(alias="referenceName")
    default: _Named | None = Field(None, alias="defaultWorkItemType")


class _State(_Named):
    category: str = ""


class _Type(_Named):
    states: list[_State] = []


class _Reference(BaseModel):
    id: int


class _Hits(BaseModel):
    items: list[_Reference] = Field(alias="workItems")


class _Fields(BaseModel):
    title: str = Field(alias="System.Title")
    state: str = Field(alias="System.State")
    kind: str = Field(alias="System.WorkItemType")
    tags: str = Field("", alias="System.Tags")
    description: str = Field("", alias="System.Description")
    steps: str = Field("", alias="Microsoft.VSTS.TCM.ReproSteps")


class _Relation(BaseModel):
    rel: str = ""
    url: str = ""


class _WorkItem(_Reference):
    rev: int
    fields: _Fields
    relations: list[_Relation] | None = None

    @property
    def parent(self) -> int:
        ends = (each.url.rpartition("/")[2] for each in self.relations or () if each.rel == _PARENT)
        return next((int(end) for end in ends if end.isdecimal() and len(end) < 12), 0)


class _Author(BaseModel):
    name: str = Field("", alias="displayName")


class _Comment(BaseModel):
    text: str = ""
    date: str = Field("", alias="createdDate")
    author: _Author | None = Field(None, alias="createdBy")


class _Comments(BaseModel):
    comments: list[_Comment]


class Azure:
    scope = "the scope Work Items (read and write)"

    def __init__(self, api: Api, address: Address) -> None:
        self._api = api
        self._wit = address.project
        # Every Server since 2019 Update 1 knows 5.1.
        versions = ("7.1", "7.1-preview.4") if address.is_public else ("5.1", "5.1-preview.3")
        self._version, self._comment_version = ({"api-version": each} for each in versions)
        self._states: dict[str, list[_State]] = {}
        self._defaults: dict[str, str] = {}

    @staticmethod
    def headers(token: str) -> dict[str, str]:
        remember(basic := b64encode(f":{token}".encode()).decode())
        is_from_entra = token.startswith("eyJ") and token.count(".") == 2
        return {
            "Authorization": f"Bearer {token}" if is_from_entra else f"Basic {basic}",
            "X-TFS-FedAuthRedirect": "Suppress",
        }

    async def check(self) -> str:
        await self._learn_types()
        return ""

    async def pages(self, wanted: Filter) -> AsyncGenerator[Page, None]:
        await self._learn_types()
        clauses = [f"[System.Tags] CONTAINS {literal(label)}" for label in wanted.labels]
        clauses += [
            f"([System.Title] CONTAINS {word} OR [{_DESCRIPTION}] CONTAINS WORDS {word})"
            for word in map(literal, wanted.words)
        ]
        if wanted.state != "all":
            states = _matching(wanted.state, [s for each in self._states.values() for s in each])
            clauses.append(f"[System.State] IN ({', '.join(map(literal, states))})")
        older: list[str] = []
        while True:
            ids = await self._find([*clauses, *older], BATCH + 1)
            items = await self._read(ids[:BATCH])
            if wanted.state in ("open", "closed"):  # a name can be open for one type alone
                items = [item for item in items if item.is_open == (wanted.state == "open")]
            yield Page(items, len(ids) <= BATCH)
            if len(ids) <= BATCH:
                return
            older = [f"[System.Id] < {ids[BATCH - 1]}"]

    async def get(self, number: int) -> Item:
        """By a query, since an id alone reaches into every project of the organisation."""
        await self._learn_types()
        for item in await self._read(await self._find([f"[System.Id] = {number}"], 1)):
            return item
        raise Refused(f"The project has no item #{number}.")

    async def comments(self, item: Item) -> list[Comment]:
        query = {**self._comment_version, "$top": str(BATCH), "order": "desc"}
        found = await self._api.read(_Comments, f"{self._wit}/workItems/{item.id}/comments", query)
        rows = found.comments[::-1]
        return await asyncio.to_thread(
            lambda: [
                Comment(r.author.name if r.author else "", r.date, text_of(r.text)) for r in rows
            ]
        )

    async def create(self, draft: Draft, parent: Item | None) -> Item:
        await self._learn_types()
        kind = self._defaults.get(_CATEGORIES[draft.kind], self._defaults[_CATEGORIES["story"]])
        fields = {
            "System.Title": draft.title,
            **self._described(kind, draft.body, draft.key),
            "System.Tags": "; ".join(draft.labels),
            "Microsoft.VSTS.Common.Priority": draft.rank,
        }
        patch = [_step("add", f"/fields/{name}", value) for name, value in fields.items() if value]
        if parent:
            url = f"{self._api.base}{self._wit}/workItems/{parent.id}"
            relation = {"rel": _PARENT, "url": url}
            patch.append(_step("add", "/relations/-", relation))
        return await self._write("POST", f"${quote(kind, safe='')}", patch)

    async def link(self, child: Item, parent: Item) -> None:
        """The parent was set in the same write that made the item."""

    async def comment(self, item: Item, body: str) -> None:
        path = f"{self._wit}/workItems/{item.id}/comments"
        await self._api.write(_Comment, "POST", path, {"text": body}, self._comment_version)

    async def update(self, item: Item, change: Change) -> Item:
        fields = {"System.Title": change.title}
        if change.body is not None:
            fields |= self._described(item.kind, change.body, item.key)
        if change.state and change.state != ("open" if item.is_open else "closed"):
            states = self._states.get(item.kind, [])
            order = ("Proposed", "InProgress", "Resolved", *_CLOSED)
            ranked = [s for category in order for s in states if s.category == category]
            fields["System.State"] = _matching(change.state, ranked)[0]
        patch = [_step("add", f"/fields/{k}", v) for k, v in fields.items() if v is not None]
        if change.labels or (change.labels is not None and item.labels):
            how = "replace" if item.labels else "add"  # "add" keeps the tags that are there
            patch.append(_step(how, "/fields/System.Tags", "; ".join(change.labels or ())))
        if not patch:
            return item
        return await self._write(
            "PATCH", str(item.id), [_step("test", "/rev", item.handle), *patch]
        )

    def _described(self, kind: str, body: str, key: str) -> dict[str, str]:
        """A bug's form shows its steps to reproduce in place of the description."""
        bug, story = self._defaults.get(_CATEGORIES["bug"]), self._defaults[_CATEGORIES["story"]]
        steps = {_STEPS: body} if kind == bug != story else {}
        return {_DESCRIPTION: (body + html_footer(key)).strip(), **steps}

    async def _write(self, method: str, name: str, patch: list[dict[str, object]]) -> Item:
        path = f"{self._wit}/workitems/{name}"
        row = await self._api.write(_WorkItem, method, path, patch, self._version)
        return await asyncio.to_thread(self._item, row)

    async def _find(self, clauses: list[str], most: int) -> list[int]:
        where = " AND ".join(("[System.TeamProject] = @project", *clauses))
        wiql = f"SELECT [System.Id] FROM WorkItems WHERE {where} ORDER BY [System.Id] DESC"
        query = {**self._version, "$top": str(most)}
        hits = await self._api.read(_Hits, f"{self._wit}/wiql", query, {"query": wiql})
        return [hit.id for hit in hits.items]

    async def _read(self, ids: list[int]) -> list[Item]:
        """It names no fields, since one that a server lacks would fail the whole batch."""
        if not ids:
            return []
        path = f"{self._wit}/workitemsbatch"
        body = {"ids": ids, "$expand": "relations", "errorPolicy": "omit"}
        batch = await self._api.read(_List[_WorkItem | None], path, self._version, body)
        rows = sorted(filter(None, batch.value), key=lambda row: -row.id)
        return await asyncio.to_thread(lambda: list(map(self._item, rows)))

    def _item(self, row: _WorkItem) -> Item:
        fields = row.fields
        text, key, _ = split_footer(text_of(fields.description), is_visible=True)
        text = "\n\n".join(dict.fromkeys(filter(None, (text, text_of(fields.steps)))))
        states = self._states.get(fields.kind, ())
        is_open = not any(s.name == fields.state and s.category in _CLOSED for s in states)
        tags = tuple(filter(None, map(str.strip, fields.tags.split(";"))))
        head = row.id, f"{self._api.base}/_workitems/edit/{row.id}", fields.title, fields.state
        return Item(*head, is_open, tags, text, key, row.parent, fields.kind, row.rev)

    async def _learn_types(self) -> None:
        if self._defaults:
            return
        types = await self._api.read(_List[_Type], f"{self._wit}/workitemtypes", self._version)
        self._states = {kind.name: kind.states for kind in types.value}
        path = f"{self._wit}/workitemtypecategories"
        categories = await self._api.read(_List[_Category], path, self._version)
        defaults = {each.reference: each.default.name for each in categories.value if each.default}
        self._defaults = {_CATEGORIES["story"]: "Issue"} | defaults


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _matching(wanted: str, states: Iterable[_State]) -> list[str]:
    """The names of the states that are open, closed, or called so."""
    states = list(states)
    if wanted in ("open", "closed"):
        names = [s.name for s in states if (s.category in _CLOSED) == (wanted == "closed")]
    else:
        names = [s.name for s in states if s.name.casefold() == wanted.casefold()]
    if not names:
        known = listed(list(dict.fromkeys(abridged(s.name, 40) for s in states)), 20)
        raise Refused(f'There is no state "{wanted}" here; use open, closed or one of: {known}.')
    return list(dict.fromkeys(names))


def _step(operation: str, path: str, value: object) -> dict[str, object]:
    return {"op": operation, "path": path, "value": value}
