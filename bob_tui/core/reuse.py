"""Work on a list that is mostly the one before, such as a history that has grown by a message."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Reuse:
    """Any thread may use it. Neither the items nor their results may be changed afterwards."""

    def __init__(self) -> None:
        self._last: tuple[object, list[Any], list[Any]] = None, [], []

    def map(
        self, work: Callable[[Item], Result], given: Iterable[Item], setting: object = None
    ) -> list[Result]:
        """An item that is equal to the last one in its place is not worked on again.

        `setting` is all else that the results depend on. The list is the caller's to change.
        """
        items, (last_setting, earlier, known) = list(given), self._last
        if setting != last_setting:
            results = []
        elif items[: len(earlier)] == earlier:
            results = known.copy()
        else:
            triples = zip(items, earlier, known, strict=False)
            results = [result if item == old else work(item) for item, old, result in triples]
        results += map(work, items[len(results) :])
        self._last = setting, items, results
        return results.copy()
