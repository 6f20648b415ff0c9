"""A session's workspace reviews: their size, their place in the transcript, and their report."""

import asyncio
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bob_tui.core.agent.consulting import Consulting
from bob_tui.core.agent.context.whole import BYTES_A_TOKEN
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.line import Budget
from bob_tui.core.agent.review_desk import ReviewState
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.findings.keeper import Findings
from bob_tui.core.frozen import frozen
from bob_tui.core.providers.prices import look_up, own_pricing
from bob_tui.core.review.batches import Lane
from bob_tui.core.review.rules import REVIEW_RULES
from bob_tui.core.review.run import ReviewRun
from bob_tui.core.review.summary import closing_words, outcome_of, problem_of
from bob_tui.core.review.sweep import Listing, Measure, Sweep
from bob_tui.core.reviews import ReviewReport, ReviewRequest, ReviewSize
from bob_tui.core.settings.reviewers import NO_REVIEWERS, enabled_reviewers
from bob_tui.core.sources.scope import parse_words, select
from bob_tui.core.state import Remedy, ToolDetail, ToolEntry, TurnResult, Usage
from bob_tui.core.tools.base import Outcome
from bob_tui.core.tools.road import Road

T = TypeVar("T")

LARGE_REQUESTS, LARGE_TOKENS = 25, 200_000
TICK_SECONDS = 0.1
_LISTING_LASTS_SECONDS = 120
_TOOLS_BYTES, _ANSWER_TOKENS = 1500, 300


@frozen
class _Sized:
    request: ReviewRequest
    listing: Listing
    at: float


class Reviews:
    def __init__(
        self,
        model: ModelLink,
        road: Road,
        conversation: Conversation,
        status: StatusKeeper,
        findings: Findings,
        state: ReviewState,
    ) -> None:
        self._model = model
        self._road = road
        self._conversation = conversation
        self._status = status
        self._findings = findings
        self._state = state
        self._sized: _Sized | None = None

    async def size(self, asked: ReviewRequest | str) -> ReviewSize:
        if isinstance(asked, str):
            request = await asyncio.to_thread(parse_words, asked, self._road.workspace.root)
        else:
            request = asked
        panel = Consulting(self._model, self._road, Budget(None, self._status.add_cost))
        sweep = await self._sweep(request, panel)
        measure = await _until_stopped(sweep.measure, sweep.stop)
        self._sized = _Sized(sweep.selection.request, measure.listing, time.monotonic())
        return await asyncio.to_thread(_size_of, sweep, measure)

    async def run(self, request: ReviewRequest) -> TurnResult:
        cost: float | None = None

        def pay(more: float) -> None:
            nonlocal cost
            cost = (cost or 0) + more
            self._status.add_cost(more)

        budget = Budget(None, pay)
        panel = Consulting(self._model, self._road, budget)
        sweep = await self._sweep(request, panel)
        await self._bring_into_view(sweep)
        entry = self._conversation.add_step("Review", sweep.selection.subject)
        on_wait = partial(self._conversation.show_progress, entry, "running")
        run = ReviewRun(sweep, self._findings.screen(), panel, on_wait)
        showing = asyncio.create_task(self._keep_showing(run))
        try:
            report = await run.run(self._recent_listing(sweep.selection.request))
        except Exception as error:
            self._finish(entry, Outcome(str(error), "failed", "error"))
            raise
        finally:
            showing.cancel()
        self._state.report = report = replace(report, usage=budget.usage, cost=cost)
        self._state.show(run.tally.progress)
        self._finish(entry, outcome_of(report))
        if words := closing_words(report):
            self._conversation.notify("info", words)
        await self._findings.refresh()
        return self._result(report, run)

    async def _sweep(self, request: ReviewRequest, panel: Consulting) -> Sweep:
        await self._model.require_profile()
        reviewers = enabled_reviewers(self._model.settings)
        if not reviewers:
            raise UsageError(NO_REVIEWERS)
        lanes = [Lane(each, panel.profile(each), panel.room(each)) for each in reviewers]
        stop = threading.Event()
        choose = partial(select, self._findings.screen(), request, stop)
        return Sweep(await _until_stopped(choose, stop), self._findings.store, lanes, stop)

    async def _bring_into_view(self, sweep: Sweep) -> None:
        chosen = sweep.selection
        note = partial(sweep.store.note_branch, chosen.branch, is_own=not chosen.head)
        await asyncio.to_thread(note, base=chosen.base, head=chosen.head)
        await self._findings.view(chosen.branch)

    def _recent_listing(self, request: ReviewRequest) -> Listing | None:
        sized, self._sized = self._sized, None
        if sized and time.monotonic() < sized.at + _LISTING_LASTS_SECONDS:
            return sized.listing if sized.request == request else None
        return None

    async def _keep_showing(self, run: ReviewRun) -> None:
        found, next_look = 0, 0.0
        while True:
            progress = run.tally.progress
            self._state.show(progress)
            if progress.found != found and (began := time.monotonic()) > next_look:
                found = progress.found
                await self._findings.refresh()
                # A look takes longer as the findings grow, and must not take over.
                next_look = time.monotonic() + max(0.5, 5 * (time.monotonic() - began))
            await asyncio.sleep(TICK_SECONDS)

    def _finish(self, entry: ToolEntry, outcome: Outcome) -> None:
        self._conversation.finish_step(entry, outcome)
        if not self._conversation.last_message:
            self._state.unsaved[entry.id] = ToolDetail(outcome.text)

    def _result(self, report: ReviewReport, run: ReviewRun) -> TurnResult:
        if report.was_interrupted:
            left = "Interrupted. What was found is kept, and a new review sends only the rest."
            return TurnResult("interrupted", left, usage=report.usage)
        if not report.failures:
            return TurnResult("completed", usage=report.usage)
        self._model.is_stale = True
        return TurnResult(
            "failed", problem_of(report), usage=report.usage, remedy=self._remedy(run.errors)
        )

    def _remedy(self, errors: dict[Lane, BobError]) -> Remedy:
        """A key that the user enters goes to the chat's own profile."""
        for lane, error in errors.items():
            if error.remedy == "passphrase" or (
                error.remedy and lane.profile == self._model.profile
            ):
                return error.remedy
        return ""


async def _until_stopped(work: Callable[[], T], stop: threading.Event) -> T:
    try:
        return await asyncio.to_thread(work)
    except asyncio.CancelledError:
        stop.set()
        raise


def _size_of(sweep: Sweep, measure: Measure) -> ReviewSize:
    """What reviewers read with their tools comes on top."""
    tokens, costs = 0, []
    for lane, requests in measure.requests.items():
        frame = len(lane.reviewer.prompt.encode()) + len(REVIEW_RULES) + _TOOLS_BYTES
        sent = (measure.sizes[lane] + requests * frame) // BYTES_A_TOKEN
        usage, profile = Usage(sent, requests * _ANSWER_TOKENS), lane.profile
        pricing = own_pricing(profile) or look_up(profile.model, profile.endpoint).pricing
        tokens += usage.total_tokens
        if pricing:
            costs.append(pricing(usage))
    requests = measure.requests.total()
    return ReviewSize(
        sweep.selection.request,
        sweep.selection.subject,
        tuple(lane.reviewer.name for lane in sweep.lanes),
        files=len(measure.listing.paths),
        unchanged=measure.unchanged,
        skipped=len(measure.listing.skipped),
        requests=requests,
        tokens=tokens,
        cost=sum(costs) if costs and len(costs) == len(measure.requests) else None,
        is_large=requests >= LARGE_REQUESTS or tokens >= LARGE_TOKENS,
    )
