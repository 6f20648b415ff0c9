"""Draws a plan of work items as a tree."""

from collections.abc import Iterator
from functools import partial

from rich.text import Text

from bob_tui.core.plans import Plan, PlanItem, facts_of
from bob_tui.core.sanitise import clean, one_line
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import Block, hang, wrap

_INDENT = "    "


def plan_blocks(plan: Plan, *, with_descriptions: bool) -> Iterator[Block]:
    if plan.summary:
        yield _block(Text(clean(plan.summary), theme.muted), _INDENT, _INDENT)
    yield from _branches(plan.items, _INDENT, with_descriptions)


def _branches(items: tuple[PlanItem, ...], stem: str, with_descriptions: bool) -> Iterator[Block]:
    for index, item in enumerate(items, 1):
        fork, below = ("└ ", "  ") if index == len(items) else ("├ ", "│ ")
        title = Text(one_line(item.title), theme.strong if item.children else "")
        facts = Text(one_line(" · ".join(facts_of(item))), theme.faint)
        yield _block(Text("  ").join((title, facts)), stem + fork, stem + below)
        inner = stem + below + ("│ " if item.children else "  ")
        if with_descriptions and item.description:
            yield _block(Text(clean(item.description), theme.muted), inner, inner)
        for criterion in item.acceptance_criteria:
            yield _block(Text(one_line(criterion), theme.muted), inner + "○ ", inner + "  ")
        yield from _branches(item.children, stem + below, with_descriptions)


def _block(text: Text, first: str, others: str) -> Block:
    return Block(partial(_draw, text, first, others))


def _draw(text: Text, first: str, others: str, width: int) -> list[Text]:
    rows = wrap(text, max(width - len(first), 1))
    return hang(rows, Text(first, theme.faint), Text(others, theme.faint))
