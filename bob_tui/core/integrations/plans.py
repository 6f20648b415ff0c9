"""A session's plan. It is saved with each prompt that changed it, so an undo takes it back."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from bob_tui.core.plans import Plan, PlanItem
from bob_tui.core.state import EntryRange, is_within
from bob_tui.core.storage.records import SavedPlan, SentPlan
from bob_tui.core.storage.store import SavedSession, SessionStore

Titles = tuple[str, ...]


class Plans:
    def __init__(
        self,
        store: SessionStore,
        saved: SavedSession,
        prompt: Callable[[], int],
        taken_back: Callable[[], Sequence[EntryRange]],
    ) -> None:
        self._store = store
        self._prompt = prompt
        self._taken_back = taken_back
        self._versions = {r.key: r.plan for r in saved.records if isinstance(r, SavedPlan)}
        sent = sorted((r for r in saved.records if isinstance(r, SentPlan)), key=lambda r: r.key)
        self._sent = [record.plan for record in sent]

    @property
    def current(self) -> Plan | None:
        cuts = self._taken_back()
        standing = (k for k in list(self._versions) if not is_within(k, cuts))
        return self._versions.get(max(standing, default=-1))

    def keep(self, plan: Plan, *, is_update: bool) -> None:
        earlier = self.current
        goes_on = earlier and (is_update or is_version_of(plan, earlier))
        plan = replace(plan, first_title=earlier.first_title if earlier and goes_on else plan.title)
        self._versions[self._prompt()] = plan
        self._store.put_record(SavedPlan(self._prompt(), plan))

    def for_sending(self, plan: Plan) -> Plan:
        """With the keys of its items."""
        own = [p for p in self._sent if p.first_title == plan.first_title or is_version_of(plan, p)]
        return with_keys(plan, own)

    def note_sent(self, plan: Plan) -> None:
        if plan not in self._sent:
            self._store.put_record(SentPlan(len(self._sent), plan))
            self._sent.append(plan)


def with_keys(plan: Plan, sent: Sequence[Plan]) -> Plan:
    """An item keeps the key that was sent for its place, or else for its title and description."""
    places, keys = _by_place(plan), dict[Titles, str]()
    earlier = [each for version in sent for each in _by_place(version).items()]
    free = {item.key for _, item in earlier}
    taken = set(free)
    for place, item in earlier:
        if place in places and place not in keys and item.key in free:
            free.remove(keys.setdefault(place, item.key))
    moved = defaultdict[tuple[str, str], list[str]](list)
    for _, item in earlier:
        moved[_content(item)].append(item.key)

    def key_for(place: Titles, item: PlanItem) -> str:
        if key := keys.get(place) or next((k for k in moved[_content(item)] if k in free), ""):
            free.discard(key)
            return key
        key = _digest(_fold(plan.title), *place)
        while key in taken:  # an item that has moved away still has it
            key = _digest(key)
        return key

    def keyed(items: tuple[PlanItem, ...], above: Titles) -> tuple[PlanItem, ...]:
        return tuple(
            replace(item, key=key_for(place, item), children=keyed(item.children, place))
            for item, place in zip(items, _places(items, above), strict=True)
        )

    return replace(plan, items=keyed(plan.items, ()))


def is_version_of(plan: Plan, earlier: Plan) -> bool:
    """Models often preview a changed plan, under a new title too, instead of updating it."""
    # With their parents, since unrelated plans share titles such as "Write the tests".
    items, known = ({place[-2:] for place in _by_place(p)} for p in (plan, earlier))
    return _fold(plan.title) == _fold(earlier.title) or 2 * len(items & known) > len(items)


def _by_place(plan: Plan) -> dict[Titles, PlanItem]:
    found: dict[Titles, PlanItem] = {}

    def note(items: tuple[PlanItem, ...], above: Titles) -> None:
        for item, place in zip(items, _places(items, above), strict=True):
            found[place] = item
            note(item.children, place)

    note(plan.items, ())
    return found


def _content(item: PlanItem) -> tuple[str, str]:
    return _fold(item.title), _fold(item.description)


def _places(siblings: tuple[PlanItem, ...], above: Titles) -> list[Titles]:
    """Siblings with the same title are told apart by their order."""
    seen, places = Counter[str](), []
    for title in (_fold(item.title) for item in siblings):
        places.append((*above, title + "\n" * seen[title]))
        seen[title] += 1
    return places


def _fold(title: str) -> str:
    return " ".join(title.casefold().split())


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]
