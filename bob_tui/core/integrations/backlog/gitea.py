"""Gitea. It has no parents, and a dependency would forbid closing, so the footer links items."""

from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import replace

from bob_tui.core.integrations.backlog.addresses import Address
from bob_tui.core.integrations.backlog.api import Api
from bob_tui.core.integrations.backlog.issues import MOST_ROWS, Issue, Issues, Label
from bob_tui.core.integrations.backlog.items import (
    BacklogError,
    Change,
    Draft,
    Filter,
    Item,
    OutcomeUnknown,
    Page,
)
from bob_tui.core.integrations.backlog.markup import footer

_NEW_LABEL_COLOUR = "#ededed"


class Gitea(Issues):
    scope = "the scopes write:issue and read:repository"
    page_size = {"limit": 50}

    def __init__(self, api: Api, address: Address) -> None:
        super().__init__(api, address)
        self._labels: list[Label] | None = None
        self._shared: list[Label] | None = None

    @staticmethod
    def headers(token: str) -> dict[str, str]:
        return {"Authorization": f"token {token}"}

    async def pages(self, wanted: Filter) -> AsyncGenerator[Page, None]:
        # Gitea ignores a name that is not one of the repository's own, spelt exactly.
        known = [_find(await self._own_labels(), name) for name in wanted.labels]
        names = ",".join(label.name for label in known if label and "," not in label.name)
        # It takes several words for a phrase, so it gets one, and the others are checked here.
        first, *others = sorted(wanted.words, key=len, reverse=True) or [""]
        query = {"state": wanted.state, "type": "issues", "labels": names, "q": first}
        async for page in self._listed(query):
            yield replace(page, items=[item for item in page.items if _has_all(item, others)])

    async def create(self, draft: Draft, parent: Item | None) -> Item:
        body = draft.body + footer(draft.key, parent.id if parent else 0)
        fields = {"title": draft.title, "body": body, "labels": await self._ids(draft.labels)}
        return (await self._api.write(Issue, "POST", self._issues, fields)).item()

    async def link(self, child: Item, parent: Item) -> None:
        """Gitea has already put the footer's reference on the parent's timeline."""

    async def update(self, item: Item, change: Change) -> Item:
        if is_patched := replace(change, labels=None) != Change():
            item = await self._patch(item, change)
        if change.labels is None:
            return item
        try:
            path, ids = f"{self._issues}/{item.id}/labels", await self._ids(change.labels)
            labels = await self._api.write(list[Label], "PUT", path, {"labels": ids})
        except BacklogError as error:
            if not is_patched:
                raise
            raise BacklogError(f"#{item.id} was changed, but not its labels: {error}") from None
        return replace(item, labels=tuple(label.name for label in labels))

    async def _ids(self, names: tuple[str, ...]) -> list[int]:
        labels = [await self._label(name) for name in names]
        return [label.id for label in labels if label]

    async def _label(self, name: str) -> Label | None:
        """Makes one that is missing, as the other hosts do. None if the token may not."""
        own = await self._own_labels()
        if label := _find(own, name) or _find(await self._shared_labels(), name):
            return label
        fields = {"name": name, "color": _NEW_LABEL_COLOUR}
        try:
            own.append(await self._api.write(Label, "POST", f"{self._project}/labels", fields))
        except OutcomeUnknown as error:
            raise BacklogError(f'The label "{name}" could not be made. {error}') from None
        except BacklogError as error:
            if error.status != 403:
                raise
            return None
        return own[-1]

    async def _own_labels(self) -> list[Label]:
        if self._labels is None:
            path = f"{self._project}/labels"
            self._labels = await self._api.rows(list[Label], path, self.page_size, MOST_ROWS)
        return self._labels

    async def _shared_labels(self) -> list[Label]:
        if self._shared is None:
            path, self._shared = f"/orgs/{self._project.split('/')[2]}/labels", []
            with suppress(BacklogError):  # the owner is a person, or the token may not see them
                self._shared = await self._api.rows(list[Label], path, self.page_size, MOST_ROWS)
        return self._shared


def _has_all(item: Item, words: list[str]) -> bool:
    text = f"{item.title}\n{item.text}".casefold()
    return all(word.casefold() in text for word in words)


def _find(labels: list[Label], name: str) -> Label | None:
    alike = [label for label in labels if label.name.casefold() == name.casefold()]
    return min(alike, key=lambda label: label.name != name, default=None)
