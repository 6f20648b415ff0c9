"""A session's plan. It is saved with each prompt that changed it, so an undo takes it back."""

import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from bob_tui.core.plans import Plan, PlanItem
from bob_tui.core.state import EntryRange
from bob_tui.core.storage.records import SavedPlan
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

    @property
    def current(self) -> Plan | None:
        cuts = self._taken_back()
        standing = (k for k in list(self._versions) if not any(c.start <= k < c.end for c in cuts))
        return self._versions.get(max(standing, default=-1))

    def keep(self, plan: Plan) -> None:
        self._versions[self._prompt()] = plan
        self._store.put_record(SavedPlan(self._prompt(), plan))


def with_keys(plan: Plan, earlier: Plan | None) -> Plan:
    """An item keeps the key of the earlier one in its place, or else of one with its title."""
    places = _keys_by_place(earlier) if earlier else {}
    staying = _keys_by_place(plan).keys()
    moved = defaultdict[str, deque[str]](deque)
    for place, key in places.items():
        if place not in staying:
            moved[place[-1]].append(key)
    taken = set(places.values())

    def key_for(place: Titles) -> str:
        if place in places:
            return places[place]
        if moved[place[-1]]:
            return moved[place[-1]].popleft()
        key = _digest(_fold(plan.title), *place)
        while key in taken:  # an item that has moved away still has it
            key = _digest(key)
        return key

    def keyed(items: tuple[PlanItem, ...], above: Titles) -> tuple[PlanItem, ...]:
        return tuple(
            replace(item, key=key_for(place), children=keyed(item.children, place))
            for item, place in zip(items, _places(items, above), strict=True)
        )

    return replace(plan, items=keyed(plan.items, ()))


def is_version_of(plan: Plan, earlier: Plan) -> bool:
    """Models often preview a changed plan, under a new title too, instead of updating it."""
    # With their parents, since unrelated plans share titles such as "Write the tests".
    items, known = ({place[-2:] for place in _keys_by_place(p)} for p in (plan, earlier))
    return _fold(plan.title) == _fold(earlier.title) or 2 * len(items & known) > len(items)


def _keys_by_place(plan: Plan) -> dict[Titles, str]:
    found: dict[Titles, str] = {}

    def note(items: tuple[PlanItem, ...], above: Titles) -> None:
        for item, place in zip(items, _places(items, above), strict=True):
            found[place] = item.key
            note(item.children, place)

    note(plan.items, ())
    return found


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
