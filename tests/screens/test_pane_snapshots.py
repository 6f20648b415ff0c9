"""The side panes and their screens, drawn from events, at a small and a large size."""

from dataclasses import replace

import pytest

from bob_tui.core import events, queries
from bob_tui.core.progress import SubAgent, Todo, Todos
from bob_tui.core.state import EntryRange, NoticeEntry, TextEntry, ToolDetail, ToolEntry, UserEntry
from tests.screens.test_snapshots import ASKS_EDIT, ASKS_RUN, BUSY, FILES, OPENING, Recording
from tests.support.headless import at_both_sizes, looks_as_before, new_app

AGENTS = (
    SubAgent(1, 0, 0, "Find the rounding", "done", "", 4, 5200, 20_000, 26_000),
    SubAgent(
        2,
        0,
        0,
        "Check each caller of total() for list[int]",
        "delegating",
        "Agent Read the tests",
        2,
        2400,
        21_000,
    ),
    SubAgent(3, 0, 0, "Read the invoice export", "timed out", "", 1, 1200, 21_000, 95_000),
    SubAgent(4, 2, 0, "Read the tests", "running", 'Search "voucher"', 3, 14_000, 88_000),
    SubAgent(5, 0, 0, "Read the changelog"),
)
TODOS = Todos(
    (
        Todo("1", "Reproduce", "completed"),
        Todo("2", "Round once, at the end", "in-progress", "high", "Keep Decimal. " * 9),
        Todo("3", "Add a test for [/tmp/x]", priority="medium"),
    ),
    (Todo("", "Update the changelog", priority="low", note="Mention the invoice export."),),
)
SPAWNS = (
    ToolEntry(5, "c", "spawn_subagent", "Agent", AGENTS[0].task, "success", "4 tools"),
    ToolEntry(6, "d", "spawn_subagent", "Agent", AGENTS[1].task, "running"),
)
ITS_PAGE = (UserEntry(0, AGENTS[1].task), *OPENING[1:4], TextEntry(4, "answer", "Two call", True))
SUMMARY = "The user wants totals that are right to the cent, also with vouchers. " * 3
STEPS = (
    ToolEntry(5, "", "", "Prune", "6 old tool results", "success", "150k → 96k tokens"),
    ToolEntry(6, "", "", "Compact", "older turns", "success", "141k → 31k tokens"),
)
WORKING = events.Snapshot(BUSY, OPENING + SPAWNS, changes=FILES, todos=TODOS, sub_agents=AGENTS)
ALL_ON = replace(
    BUSY, auto_approve=True, cost=1.25, route="proxy", running_terminals=1, instance="night"
)
LONG_LIST = tuple(
    Todo(str(n), f"Step {n}", "completed" if n < 30 else "not-started" if n > 30 else "in-progress")
    for n in range(1, 50)
)
SCENES = {
    "panes": (WORKING, []),
    "crowded": (
        replace(
            WORKING,
            status=ALL_ON,
            todos=Todos(LONG_LIST),
            sub_agents=(*AGENTS, *(replace(AGENTS[0], key=key) for key in range(6, 30))),
            changes=tuple(replace(FILES[0], path=f"cart/part_{n}.py") for n in range(120)),
        ),
        [],
    ),
    "todos": (WORKING, ["f3"]),
    "agents": (WORKING, ["f4"]),
    "agent-transcript": (WORKING, ["f4", "enter"]),
    "asker": (
        replace(
            WORKING,
            approvals=(replace(ASKS_EDIT, asker="Sub-agent 4: Read the tests"), ASKS_RUN),
            sub_agents=(*AGENTS[:3], replace(AGENTS[3], state="asking")),
        ),
        [],
    ),
    "summarising": (
        events.Snapshot(
            replace(BUSY, waiting="Waiting for the model"),
            (*OPENING, STEPS[0], replace(STEPS[1], state="running", summary="")),
        ),
        [],
    ),
    "summary": (events.Snapshot(BUSY, OPENING + STEPS), ["ctrl+o"]),
    "cleared": (
        replace(
            WORKING,
            status=replace(BUSY, busy=False),
            entries=(*WORKING.entries, NoticeEntry(7, "info", "The conversation is cleared.")),
            taken_back=(EntryRange(0, 7),),
            todos=Todos(),
            changes=(),
        ),
        [],
    ),
}


class LongWork(Recording):
    async def query(self, request):
        match request:
            case queries.ListTodos():
                return TODOS
            case queries.GetSubAgentEntries(2):
                return ITS_PAGE
        return ToolDetail(SUMMARY)


@at_both_sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, scene, size):
    snapshot, keys = SCENES[scene]
    assert looks_as_before(snap_compare, new_app(LongWork([snapshot])), keys, size)
