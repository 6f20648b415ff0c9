"""Gathers every reviewer's verdict on a change, in parallel."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.review.answers import Judgement, read_verdict
from bob_tui.core.review.gate_brief import briefs
from bob_tui.core.review.panel import Panel, Question, TooLarge
from bob_tui.core.review.rules import GATE_RULES, VERDICT_FORM
from bob_tui.core.settings.reviewers import Reviewer
from bob_tui.core.state import FileChange, Verdict
from bob_tui.core.tools.base import Tool

_SMALLER_TRIES = 3


@frozen
class Hearing:
    panel: Panel
    tools: Mapping[str, Tool[Any]]
    task: str
    changes: Sequence[FileChange]
    command: str = ""
    """The one that has already made the changes, if one has."""

    async def verdicts(
        self, reviewers: Sequence[Reviewer], show: Callable[[tuple[Verdict, ...]], None]
    ) -> tuple[Verdict, ...]:
        verdicts = {reviewer.name: Verdict(reviewer.name) for reviewer in reviewers}

        def note(verdict: Verdict) -> None:
            verdicts[verdict.reviewer] = verdict
            show(tuple(verdicts.values()))

        async def hear(reviewer: Reviewer) -> None:
            name, verdict = reviewer.name, Verdict(reviewer.name, "none", "It was interrupted.")
            try:
                said = await self._judge(reviewer, lambda why: note(Verdict(name, "waiting", why)))
                verdict = Verdict(
                    name,
                    "approved" if said.approved else "rejected",
                    said.reasoning,
                    said.suggestions,
                )
            except BobError as error:
                verdict = Verdict(name, "none", str(error))
            finally:
                note(verdict)

        show(tuple(verdicts.values()))
        async with asyncio.TaskGroup() as group:
            for reviewer in reviewers:
                group.create_task(hear(reviewer))
        return tuple(verdicts.values())

    async def _judge(self, reviewer: Reviewer, on_wait: Callable[[str], None]) -> Judgement:
        room = self.panel.room(reviewer)
        for _ in range(_SMALLER_TRIES):
            try:
                return await self._judge_parts(reviewer, room, on_wait)
            except TooLarge:
                room = min(self.panel.room(reviewer), room * 2 // 3)
        return await self._judge_parts(reviewer, room, on_wait)

    async def _judge_parts(
        self, reviewer: Reviewer, room: int, on_wait: Callable[[str], None]
    ) -> Judgement:
        for text in await asyncio.to_thread(briefs, self.task, self.command, self.changes, room):
            question = Question(GATE_RULES, text, read_verdict, VERDICT_FORM, self.tools, on_wait)
            if not (said := await self.panel.ask(reviewer, question)).approved:
                break
        return said
