"""What each side pane holds, and which of its rows matter most."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rich.text import Text

from bob_tui.core.frozen import frozen
from bob_tui.core.overviews import ChangedFile
from bob_tui.core.progress import FINDING_ID, SubAgent, Todo, Todos
from bob_tui.core.reviews import FindingsSummary, Severity
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import count
from bob_tui.widgets import theme
from bob_tui.widgets.render import findings as finding_text
from bob_tui.widgets.render import sub_agents as agent_text
from bob_tui.widgets.render import todos as todo_text
from bob_tui.widgets.render.files import KINDS, file_line, totals
from bob_tui.widgets.render.layout import shorten, spread

URGENT, NEXT, LATER, LAST = range(4)

_MOST_ROWS = 200
_ROOMY_COLUMNS = 32
_BRANCH_COLUMNS = 14
_NO_FINDINGS = FindingsSummary()


class Row(NamedTuple):
    draw: Callable[[int], Text]
    rank: int = NEXT
    is_item: bool = True
    """Whether it counts in "and 3 more"."""
    needs_next: bool = False
    id: str = ""
    """Rows that have one can be chosen, together."""


@frozen
class Pane:
    action: str
    """Opens it full screen."""
    heading: Text
    folded: str
    """Its count in the status line."""
    rows: Sequence[Row]
    items: int
    has_clock: bool = False
    short_heading: Text | None = None

    def title(self, width: int) -> Text:
        fits = self.heading.cell_len <= width
        return shorten(self.heading if fits else self.short_heading or self.heading, width)

    @property
    def urgent_rows(self) -> int:
        return sum(row.rank == URGENT for row in self.rows)

    def lines(self, height: int, width: int) -> list[Text]:
        """The rows that matter most, in their own order. Of the least, the newest stay."""
        rows = self.rows
        ranked = sorted(
            range(len(rows)), key=lambda at: (rows[at].rank, -at * (rows[at].rank == LAST))
        )
        kept = ranked[:height]
        is_cut = height > self.urgent_rows and self._left_out(kept) > 0
        kept = kept[: height - is_cut]
        kept = sorted(at for at in kept if not rows[at].needs_next or at + 1 in kept)
        more = [Text(f"and {self._left_out(kept):,} more", theme.faint)] * is_cut
        return [rows[at].draw(width) for at in kept] + more

    def window(self, top: int, height: int, width: int) -> list[Text]:
        """Its rows in order, as the pane with the focus shows them."""
        lines = [row.draw(width) for row in self.rows[top : top + height]]
        unlisted = self._left_out(range(len(self.rows)))
        if unlisted and len(lines) < height:
            lines.append(Text(f"and {unlisted:,} more", theme.faint))
        return lines

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(row.id for row in self.rows if row.id))

    @property
    def length(self) -> int:
        return len(self.rows) + bool(self._left_out(range(len(self.rows))))

    def _left_out(self, kept: Sequence[int]) -> int:
        return self.items - sum(self.rows[at].is_item for at in kept)


def panes(
    agents: Sequence[SubAgent],
    todos: Todos,
    files: Sequence[ChangedFile],
    findings: FindingsSummary = _NO_FINDINGS,
) -> list[Pane]:
    """Those that have something to show."""
    every = (
        _sub_agents_pane(agents),
        _todos_pane(todos),
        _findings_pane(findings),
        _changes_pane(files),
    )
    return [pane for pane in every if pane.items]


def _sub_agents_pane(agents: Sequence[SubAgent]) -> Pane:
    done = agent_text.progress(agents)
    heading = Text.assemble(("Sub-agents  ", theme.strong), (done, theme.muted))
    rows = [row for pair in agent_text.tree(agents) for row in _agent_rows(*pair)]
    return Pane("agents", heading, f"Agents {done}", rows, len(agents), agent_text.any_runs(agents))


def _agent_rows(agent: SubAgent, depth: int) -> Iterator[Row]:
    def draw_task(width: int) -> Text:
        has_tokens = agent.finished and width >= _ROOMY_COLUMNS
        figures = (agent_text.tokens(agent) * has_tokens, agent_text.clock(agent))
        right = Text("  ".join(filter(None, figures)) or agent.state, theme.faint)
        return spread(agent_text.branch(agent, depth), right, width)

    def draw_work(width: int) -> Text:
        is_calling = agent.state == "running" and agent.tool
        work = agent_text.tool(agent) if is_calling else agent_text.state(agent)
        spent = Text(agent_text.tokens(agent) * (not agent.finished), theme.faint)
        return spread(Text.assemble("  " * (depth + 1), work), spent, width)

    if agent.finished:
        yield Row(draw_task, LAST if agent.state == "done" else LATER)
    else:
        yield Row(draw_task, URGENT if agent.started_ms else LATER)
    if agent.started_ms and agent.state != "done":
        yield Row(draw_work, LATER if agent.finished else NEXT, is_item=False)


def _todos_pane(todos: Todos) -> Pane:
    own, others = todos.own, todos.others
    done = todo_text.progress(own) if own else f"{len(others):,} waiting"
    # Findings have a pane of their own, right below, so here one row stands for all.
    lines = tuple(todo for todo in others if not todo.id.startswith(FINDING_ID))
    if findings := len(others) - len(lines):
        others = (Todo("", f"Fix {count(findings, 'finding')}"), *lines)
    ranks = {"in-progress": URGENT, "not-started": NEXT, "completed": LAST}
    rows = [Row(partial(_draw_todo, todo), ranks[todo.status]) for todo in own]
    if others:
        label = Text(todo_text.WAITING, theme.faint)
        rows.append(Row(partial(shorten, label), LATER, is_item=False))
        rows += [Row(partial(_draw_todo, todo), LATER) for todo in others[:_MOST_ROWS]]
    heading = Text.assemble(("Todos  ", theme.strong), (done, theme.muted))
    return Pane("todos", heading, f"Todos {done}", rows, len(own) + len(others))


def _draw_todo(todo: Todo, width: int) -> Text:
    left = Text.assemble(todo_text.symbol(todo), todo_text.title(todo))
    stands_out = todo.priority in ("high", "low") and todo.status != "completed"
    return spread(left, todo_text.priority(todo) if stands_out else Text(), width)


def _findings_pane(findings: FindingsSummary) -> Pane:
    counts: dict[Severity, int] = {
        "error": findings.errors,
        "warning": findings.warnings,
        "info": findings.infos,
    }
    total, rows = sum(counts.values()), []
    folded = f"Findings {total:,}"
    if not findings.is_checked_out:
        branch = Text(f"on {one_line(findings.branch)}", theme.muted)
        rows.append(Row(partial(shorten, branch), URGENT, is_item=False))
        folded += f" {shorten(branch, _BRANCH_COLUMNS)}"
    reviewers = list(dict.fromkeys(finding.agent for finding in findings.first))
    worst_first = enumerate(findings.first)
    for nth, finding in sorted(worst_first, key=lambda pair: reviewers.index(pair[1].agent)):
        rank = LAST + nth if nth else URGENT
        title = partial(finding_text.title_row, finding)
        rows += [
            Row(title, rank, is_item=False, needs_next=True, id=finding.id),
            Row(partial(finding_text.origin_row, finding), rank, id=finding.id),
        ]
    if total > len(findings.first):
        rows.append(Row(lambda _: Text(), LAST + total, is_item=False))  # room for "and 3 more"
    name = Text("Findings  ", theme.strong)
    heading = Text.assemble(name, finding_text.tally(counts, in_words=True))
    short = Text.assemble(name, finding_text.tally(counts))
    return Pane("findings", heading, folded, rows, total, short_heading=short)


def _changes_pane(files: Sequence[ChangedFile]) -> Pane:
    heading = Text.assemble(("Changes  ", theme.strong), totals(files))
    rows = [
        Row(partial(file_line, file, Text(KINDS[file.kind], theme.faint)))
        for file in files[:_MOST_ROWS]
    ]
    return Pane("changes", heading, f"Changes {len(files):,}", rows, len(files))
