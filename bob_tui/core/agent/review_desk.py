"""Takes a session's commands and queries about reviews. The rest loads with the first review."""

import asyncio
import importlib
from typing import TYPE_CHECKING, Any

from bob_tui.core import events, review_queries
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.queue import literal
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.agent.turns import Turns
from bob_tui.core.bus import Publish
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.findings.keeper import Findings
from bob_tui.core.reviews import ReviewProgress, ReviewReport, ReviewRequest
from bob_tui.core.state import ToolDetail, TurnResult
from bob_tui.core.tools.road import Road

if TYPE_CHECKING:
    from bob_tui.core.agent.courier import Courier
    from bob_tui.core.agent.reviews import Reviews

NO_REPORT = "No review has ended in this chat. /review starts one."
NEEDS_AGENT_MODE = "A fix changes files, so it needs agent mode. Use /mode agent."


class ReviewState:
    def __init__(self, publish: Publish) -> None:
        self.progress: ReviewProgress | None = None
        self.report: ReviewReport | None = None
        self.unsaved: dict[int, ToolDetail] = {}
        """The details of steps in a chat that is not stored yet, as it has no message."""
        self._publish = publish

    def show(self, progress: ReviewProgress | None) -> None:
        if progress != self.progress:
            self.progress = progress
            self._publish(events.ReviewProgressed(progress))


class ReviewDesk:
    def __init__(
        self,
        model: ModelLink,
        road: Road,
        conversation: Conversation,
        status: StatusKeeper,
        findings: Findings,
        turns: Turns,
    ) -> None:
        self.state = ReviewState(road.publish)
        self._parts = model, road, conversation, status, findings
        self._model = model
        self._status = status
        self._findings = findings
        self._turns = turns
        self._reviews: Reviews | None = None

    def start(self, request: ReviewRequest) -> None:
        async def work() -> TurnResult:
            return await (await self._loaded()).run(request)

        self.state.report = None
        self._turns.aside(work, self._end)
        self.state.show(ReviewProgress(""))

    async def answer(
        self, request: review_queries.ReviewQuery[Any] | review_queries.FindingQuery[Any]
    ) -> object:
        match request:
            case review_queries.SizeReview(asked):
                return await (await self._loaded()).size(asked)
            case review_queries.ReviewQuery():
                if self.state.report is None:
                    raise UsageError(NO_REPORT)
                return self.state.report
            case review_queries.FixFinding(branch, finding):
                if self._status.now.mode != "agent":
                    raise BobError(NEEDS_AGENT_MODE)
                prompt = await self._findings.fix_prompt(branch, finding)
                self._turns.submit(literal(prompt))
                return None
            case review_queries.PreviewFinding():
                return await (await self._loaded_courier()).preview(request)
            case review_queries.SendFinding():
                return await (await self._loaded_courier()).send(request)
        return await self._findings.answer(request)

    def _end(self, result: TurnResult) -> None:
        if result.ending == "interrupted" and self.state.report is None:
            self.state.report = ReviewReport("", was_interrupted=True)
        self.state.show(None)

    async def _loaded(self) -> "Reviews":
        await asyncio.to_thread(importlib.import_module, "bob_tui.core.agent.reviews")
        from bob_tui.core.agent.reviews import Reviews

        self._reviews = self._reviews or Reviews(*self._parts, self.state)
        return self._reviews

    async def _loaded_courier(self) -> "Courier":
        await asyncio.to_thread(importlib.import_module, "bob_tui.core.agent.courier")
        from bob_tui.core.agent.courier import Courier

        return Courier(self._model, self._findings)
