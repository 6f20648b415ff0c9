"""How a sub-agent looks in a list."""

from collections.abc import Iterator, Sequence

from rich.style import Style
from rich.text import Text

from bob_tui.core.progress import SubAgent, SubAgentState
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import count, duration, now_ms, token_figure
from bob_tui.widgets import theme

_STATES: dict[SubAgentState, tuple[str, Style]] = {
    "queued": ("○", theme.faint),
    "running": ("●", theme.accent),
    "asking": ("?", theme.warning),
    "delegating": ("◌", theme.accent),
    "done": ("✓", theme.good),
    "failed": ("✗", theme.bad),
    "timed out": ("✗", theme.bad),
    "cancelled": ("■", theme.warning),
}


def tree(agents: Sequence[SubAgent]) -> list[tuple[SubAgent, int]]:
    """Each with its depth, beneath its parent. One whose parent is not listed is a root."""
    children: dict[int, list[SubAgent]] = {0: []} | {agent.key: [] for agent in agents}
    for agent in agents:
        children.get(agent.parent, children[0]).append(agent)

    def walk(key: int, depth: int) -> Iterator[tuple[SubAgent, int]]:
        for child in children[key]:
            yield child, depth
            yield from walk(child.key, depth + 1)

    return list(walk(0, 0))


def any_runs(agents: Sequence[SubAgent]) -> bool:
    return any(agent.state == "running" for agent in agents)


def progress(agents: Sequence[SubAgent]) -> str:
    return f"{sum(agent.finished for agent in agents)}/{len(agents)}"


def branch(agent: SubAgent, depth: int = 0) -> Text:
    """With its number, which is how an approval names it."""
    return Text.assemble(
        ("  " * (depth - 1) + "└ " * bool(depth), theme.faint),
        _STATES[agent.state],
        (f" {agent.key} ", theme.faint),
        (one_line(agent.task), theme.muted if agent.finished else ""),
    )


def state(agent: SubAgent) -> Text:
    return Text(agent.state, _STATES[agent.state][1])


def tool(agent: SubAgent) -> Text:
    """The call that it is making, or else how many it has made."""
    if agent.tool:
        return Text(one_line(agent.tool), theme.muted)
    return Text(count(agent.tool_calls, "tool") * bool(agent.tool_calls), theme.faint)


def tokens(agent: SubAgent) -> str:
    return token_figure(agent.tokens) * bool(agent.tokens)


def clock(agent: SubAgent) -> str:
    elapsed_ms = (agent.ended_ms if agent.finished else now_ms()) - agent.started_ms
    return duration(max(elapsed_ms, 0) / 1000) * bool(agent.started_ms)
