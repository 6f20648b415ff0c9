"""The tools that keep a plan of work items. Nothing leaves the machine until a backlog gets it."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bob_tui.core.errors import ToolError
from bob_tui.core.plans import ItemKind, Plan, PlanItem, as_text, walk
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import clean
from bob_tui.core.settings.ui import fold
from bob_tui.core.state import ToolDetail
from bob_tui.core.tools.base import Arguments, Context, Outcome, Proposal, Tool
from bob_tui.core.wording import count

MOST_ITEMS, MOST_LEVELS = 200, 6

_BULLET = re.compile(r"^(?:[-*] )?(?:\[[ x]\] )?")


def as_labels(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _as_lines(value: Any) -> Any:
    return value.splitlines() if isinstance(value, str) else value


def _as_item(value: Any) -> Any:
    """Models give a bare title for a small item, and null for a field that they leave out."""
    if isinstance(value, dict):
        names = {fold(name): name for name in Item.model_fields}
        return {names.get(fold(k), k): inner for k, inner in value.items() if inner is not None}
    return {"title": value} if isinstance(value, str) else value


def _tidy(value: Any) -> Any:
    return redact(clean(value)).strip() if isinstance(value, str) else value


def _one_line(value: Any) -> Any:
    return " ".join(_tidy(value).split()) if isinstance(value, str) else value


def _as_kind(value: Any) -> str:
    kind = fold(str(value))
    return {"userstory": "story", "feature": "story", "subtask": "task"}.get(kind, kind)


def _as_criterion(value: Any) -> Any:
    return _BULLET.sub("", _one_line(value)) if isinstance(value, str) else value


Title = Annotated[str, Field(min_length=1, max_length=250), BeforeValidator(_one_line)]
Prose = Annotated[str, Field(max_length=20_000), BeforeValidator(_tidy)]
Criterion = Annotated[str, Field(max_length=2000), BeforeValidator(_as_criterion)]
Word = Annotated[str, Field(max_length=50, coerce_numbers_to_str=True), BeforeValidator(_one_line)]
Kind = Annotated[ItemKind, BeforeValidator(_as_kind)]
Items = list[Annotated["Item", BeforeValidator(_as_item)]]


class Item(Arguments):
    title: Title
    description: Prose = ""
    type: Kind = "task"
    priority: Word = ""
    labels: Annotated[list[Word], BeforeValidator(as_labels)] = Field([], max_length=20)
    acceptance_criteria: Annotated[list[Criterion], BeforeValidator(_as_lines)] = Field(
        [], max_length=50
    )
    children: Items = Field([], description="Items like this one")


class Outline(Arguments):
    title: Title
    summary: Prose = ""
    items: Items = Field(min_length=1)

    def subject(self) -> str:
        return self.title


def propose(arguments: Outline, context: Context, *, is_update: bool) -> Proposal:
    items = tuple(_items(arguments.items, 1))
    plan = Plan(arguments.title, arguments.summary, items)
    if (size := sum(1 for _ in walk(items))) > MOST_ITEMS:
        raise ToolError(f"A plan takes {MOST_ITEMS} items, not {size}. Split it.")

    async def apply() -> Outcome:
        context.plans.keep(plan, is_update=is_update)
        told = f"The user sees the plan, with {count(size, 'item')}; do not repeat it."
        if context.settings.planning.connections:
            told += " create_backlog_items creates them, when the user wants that."
        return Outcome(told, count(size, "item"), detail=ToolDetail(as_text(plan)), plan=plan)

    return Proposal(apply)


def _items(given: list[Item], level: int) -> Iterator[PlanItem]:
    if given and level > MOST_LEVELS:
        raise ToolError(f"A plan nests {MOST_LEVELS} levels deep at most. Flatten it.")
    for item in given:
        yield PlanItem(
            "",
            item.title,
            item.type,
            item.description,
            item.priority,
            tuple(dict.fromkeys(filter(None, item.labels))),
            tuple(filter(None, item.acceptance_criteria)),
            tuple(_items(item.children, level + 1)),
        )


TOOLS = (
    Tool(
        "preview_plan",
        "Plan",
        "planning",
        "Show the user a plan of work items for a backlog.",
        Outline,
        partial(propose, is_update=False),
    ),
    Tool(
        "update_plan",
        "Plan",
        "planning",
        "Replace that plan. Give all its items.",
        Outline,
        partial(propose, is_update=True),
    ),
)
