"""The tool that hands a task to a sub-agent."""

import re
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from bob_tui.core.tools.base import Arguments, Context, Proposal, Tool


def _as_names(given: object) -> object:
    """Small models write a list as one string."""
    return re.findall(r"[\w-]+", given) if isinstance(given, str) else given


class SpawnSubagent(Arguments):
    task: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        description="Complete in itself; it sees nothing of this chat"
    )
    tools: Annotated[list[str], BeforeValidator(_as_names)] = Field(
        default=[], description="Tool names; by default it only reads"
    )
    timeout: float | None = Field(default=None, gt=0, description="Seconds without progress")

    def subject(self) -> str:
        return self.task


def spawn_subagent(arguments: SpawnSubagent, context: Context) -> Proposal:
    return Proposal(partial(context.spawn, arguments.task, arguments.tools, arguments.timeout))


TOOLS = (
    Tool(
        "spawn_subagent",
        "Agent",
        "subagent",
        "Hand a large search or side task to a sub-agent, and get its answer. Several run at once.",
        SpawnSubagent,
        spawn_subagent,
    ),
)
