"""Sets a turn's review gate up, when the first change meets it."""

import asyncio
import importlib
from collections.abc import Callable

from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.line import Budget
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.tools.gating import Gate
from bob_tui.core.tools.road import Road

# The newest alone may be no more than "yes, do that".
_PROMPTS_IN_TASK = 3


class Gatekeeper:
    def __init__(
        self,
        model: ModelLink,
        road: Road,
        conversation: Conversation,
        budget: Budget,
        halt: Callable[[str], None] | None,
    ) -> None:
        self._model = model
        self._road = road
        self._conversation = conversation
        self._budget = budget
        self._halt = halt
        self._gate: Gate | None = None

    async def gate(self) -> Gate | None:
        if not (self._road.status().gate and self._road.status().reviewers):
            return None
        for name in ("agent.consulting", "review.gate") * (self._gate is None):
            await asyncio.to_thread(importlib.import_module, f"bob_tui.core.{name}")
        from bob_tui.core.agent.consulting import Consulting
        from bob_tui.core.review.gate import ReviewGate

        if self._gate is None:
            panel = Consulting(self._model, self._road, self._budget)
            self._gate = ReviewGate(panel, self._road, self._task, self._halt)
        return self._gate

    def _task(self) -> str:
        conversation = self._conversation
        recent = conversation.checkpoints[-_PROMPTS_IN_TASK:]
        prompts = {point.message: conversation.prompt_at(point) for point in recent}
        prompts |= conversation.newest_requests()
        return "\n\nThen: ".join(prompts[place] for place in sorted(prompts))
