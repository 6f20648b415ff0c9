"""A plan of work items, as the user sees it and as a backlog gets it."""

from collections.abc import Iterator
from typing import Literal

from bob_tui.core.wire import record

ItemKind = Literal["epic", "story", "task", "bug"]


@record
class PlanItem:
    key: str
    """Hexadecimal, and empty until it is sent. A backlog gets each key only once."""
    title: str
    kind: ItemKind = "task"
    description: str = ""
    priority: str = ""
    labels: tuple[str, ...] = ()
    acceptance_criteria: tuple[str, ...] = ()
    children: tuple["PlanItem", ...] = ()


@record
class Plan:
    title: str
    summary: str
    items: tuple[PlanItem, ...]
    first_title: str = ""
    """What its versions have in common."""


Lineage = tuple[PlanItem, ...]


def walk(items: tuple[PlanItem, ...], above: Lineage = ()) -> Iterator[tuple[PlanItem, Lineage]]:
    """Each item with its ancestors, parents before their children."""
    for item in items:
        yield item, above
        yield from walk(item.children, (*above, item))


def facts_of(item: PlanItem) -> list[str]:
    priority = [f"priority {item.priority}"] * bool(item.priority)
    return [item.kind, *priority, *(f"#{label}" for label in item.labels)]


def as_text(plan: Plan) -> str:
    """An indented list, for where no tree can be drawn."""
    lines = [plan.title, *plan.summary.splitlines()]
    for item, above in walk(plan.items):
        indent = "  " * len(above)
        criteria = (f"Done when: {criterion}" for criterion in item.acceptance_criteria)
        lines.append(f"{indent}- {item.title} ({', '.join(facts_of(item))})")
        lines += (f"{indent}  {line}" for line in (*item.description.splitlines(), *criteria))
    return "\n".join(lines)
