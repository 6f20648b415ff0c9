"""GitHub and GitHub Enterprise. Children are sub-issues."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from urllib.parse import unquote

from pydantic import BaseModel

from bob_tui.core.integrations.backlog.addresses import Address
from bob_tui.core.integrations.backlog.api import Api, Query
from bob_tui.core.integrations.backlog.issues import MOST_ROWS, Issue, Issues
from bob_tui.core.integrations.backlog.items import BacklogError, Change, Draft, Filter, Item, Page
from bob_tui.core.integrations.backlog.markup import footer


class _Hits(BaseModel):
    items: list[Issue]
    total_count: int


class GitHub(Issues):
    scope = "the repo scope, or read and write access to issues"
    page_size: Query = {"per_page": 100}

    def __init__(self, api: Api, address: Address) -> None:
        super().__init__(api, address)
        self._children: dict[int, set[int]] = {}
        self._has_sub_issues = True

    @staticmethod
    def headers(token: str) -> dict[str, str]:
        return {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    def pages(self, wanted: Filter) -> AsyncGenerator[Page, None]:
        if wanted.words:
            return self._searched(wanted)
        return self._listed({"state": wanted.state, "labels": ",".join(wanted.labels)})

    async def create(self, draft: Draft, parent: Item | None) -> Item:
        body = draft.body + footer(draft.key, parent.id if parent else 0)
        fields = {"title": draft.title, "body": body, "labels": draft.labels}
        return (await self._api.write(Issue, "POST", self._issues, fields)).item()

    async def link(self, child: Item, parent: Item) -> None:
        path = f"{self._issues}/{parent.id}/sub_issues"
        if self._has_sub_issues and parent.id not in self._children:
            try:
                rows = await self._api.rows(list[Issue], path, self.page_size, MOST_ROWS)
                self._children[parent.id] = {row.id for row in rows}
            except BacklogError as error:
                if error.status != 404:
                    raise
                self._has_sub_issues = False  # an older Enterprise Server: the footer links them
        if self._has_sub_issues and child.handle not in self._children[parent.id]:
            await self._api.write(Issue, "POST", path, {"sub_issue_id": child.handle})

    async def update(self, item: Item, change: Change) -> Item:
        return await self._patch(item, change, labels=change.labels)

    async def _searched(self, wanted: Filter) -> AsyncGenerator[Page, None]:
        terms = [f"repo:{unquote(self._project.removeprefix('/repos/'))}", "is:issue"]
        terms += [f"state:{wanted.state}"] * (wanted.state != "all")
        terms += [f"label:{_phrase(label)}" for label in wanted.labels]
        terms += map(_phrase, wanted.words)
        query: Query = {"q": " ".join(terms), "sort": "created", "order": "desc", **self.page_size}
        seen = 0
        async with aclosing(self._api.pages(_Hits, "/search/issues", query)) as pages:
            async for hits, is_last in pages:
                seen += len(hits.items)  # the pages end at 1,000 hits, however many there are
                yield Page([row.item() for row in hits.items], is_last and seen >= hits.total_count)


def _phrase(text: str) -> str:
    """Unquoted, a word such as repo:other/name would be a qualifier."""
    return '"' + text.replace('"', " ").replace("\\", " ") + '"'
