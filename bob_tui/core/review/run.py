"""Runs a workspace review: a bounded number of batches at a time, as the files are read."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from bob_tui.core.errors import BobError, ProviderError, UsageError
from bob_tui.core.providers.faults import Fault
from bob_tui.core.review.batches import Background, Batch, Job, Lane, repacked
from bob_tui.core.review.claims import Claims, read_claims
from bob_tui.core.review.panel import Panel, Question, TooLarge
from bob_tui.core.review.reading import reading_tools
from bob_tui.core.review.rules import FINDINGS_FORM, REVIEW_RULES
from bob_tui.core.review.sweep import Listing, Sweep
from bob_tui.core.review.tally import Tally
from bob_tui.core.reviews import ReviewReport
from bob_tui.core.sources.screen import Screen
from bob_tui.core.sources.selection import DELETED
from bob_tui.core.tools.base import Tool

T = TypeVar("T")

LEAST_ROOM = 600
# So many batches in a row may fail before a reviewer is given up: by the server, or in any way.
MOST_OUTAGES, MOST_FAILURES = 3, 8
_LASTING = ("key", "credit", "missing", "unreachable")
_STEPS_AT_ONCE = 200


class ReviewRun:
    """Files and books are on one thread of its own, so they need no lock and keep their order."""

    def __init__(
        self, sweep: Sweep, screen: Screen, panel: Panel, on_wait: Callable[[str], None]
    ) -> None:
        self.tally = Tally(sweep, screen.workspace.root)
        self.errors: dict[Lane, BobError] = {}
        """The newest of each reviewer."""
        self._sweep = sweep
        self._panel = panel
        self._on_wait = on_wait
        self._tools: Mapping[str, Tool[Any]] = reading_tools(screen, sweep.selection.tree)
        self._background = Background()
        self._thread = ThreadPoolExecutor(1, "review")

    async def run(self, listing: Listing | None) -> ReviewReport:
        """An interrupt ends it with a report too. `listing` is that of a recent pass."""
        was_interrupted = False
        try:
            await self._review(listing)
        except asyncio.CancelledError:
            was_interrupted = True
        except BobError as error:
            self.tally.failures[str(error)] = None
        finally:
            self._sweep.stop.set()
            report = self._thread.submit(self.tally.report, was_interrupted=was_interrupted)
            self._thread.shutdown(wait=False)
        ending = asyncio.wrap_future(report)
        try:
            return await asyncio.shield(ending)
        except asyncio.CancelledError:  # too late to stop anything
            return await ending

    async def _review(self, listing: Listing | None) -> None:
        sweep = self._sweep
        listing = self.tally.listing = listing or await self._blocking(sweep.listing)
        deleted = [path for path, reason in listing.skipped.items() if reason == DELETED]
        self._background = Background(sweep.selection.messages, deleted)
        steps = sweep.steps(listing, self._background)
        parallel = {lane.profile.name: lane.profile.max_parallel_requests for lane in sweep.lanes}
        slots = asyncio.Semaphore(max(sum(parallel.values()), len(sweep.lanes)))
        try:
            async with asyncio.TaskGroup() as group:
                while (batches := await self._blocking(self._advance, steps)) is not None:
                    for batch in batches:
                        await slots.acquire()
                        sending = group.create_task(self._send(batch))
                        sending.add_done_callback(lambda _: slots.release())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        self.tally.is_through = True

    def _advance(self, steps: Iterator[Job | Batch]) -> list[Batch] | None:
        """Go on to the next batch, or for a while. None at the end."""
        jobs, batches = [], []
        for step in islice(steps, _STEPS_AT_ONCE):
            if isinstance(step, Batch):
                batches.append(step)
                break
            jobs.append(step)
        self._sweep.selection.require_same_branch()
        self.tally.open(jobs)
        return batches if jobs or batches else None

    async def _send(self, batch: Batch) -> None:
        """Each repacking needs less room than the last, so it cannot go on for ever."""
        lane, problem = batch.lane, batch.lane.given_up
        room = lane.room = min(lane.room, self._panel.room(lane.reviewer))
        if not problem and room < min(batch.size, batch.room):
            for smaller in await self._blocking(lambda: list(repacked(batch, self._background))):
                await self._send(smaller)
            return
        if not problem:
            try:
                claims = await self._ask(batch)
            except BobError as error:
                if isinstance(error, TooLarge) and self._make_smaller(batch):
                    await self._send(batch)
                    return
                problem = self._note_failure(lane, error)
            else:
                lane.failures_in_a_row = 0
                await self._blocking(self.tally.answered, batch, claims)
                return
        await self._blocking(self.tally.failed, batch, problem)

    async def _ask(self, batch: Batch) -> Claims:
        text = await self._blocking(batch.text)
        first, *others = {part.job.path for part in batch.parts}
        read = partial(read_claims, only_file="" if others else first)
        question = Question(REVIEW_RULES, text, read, FINDINGS_FORM, self._tools, self._on_wait)
        return await self._panel.ask(batch.lane.reviewer, question)

    def _make_smaller(self, batch: Batch) -> bool:
        lane = batch.lane
        room = min(lane.room, self._panel.room(lane.reviewer))
        if room >= batch.size:  # the server has not said how much fits
            room = batch.size // 2
        if room < LEAST_ROOM or batch.room <= room:
            return False
        lane.room = room
        return True

    def _note_failure(self, lane: Lane, error: BobError) -> str:
        self.errors[lane] = error
        lane.failures_in_a_row += 1
        is_lasting = isinstance(error, UsageError) or (
            isinstance(error, Fault) and error.kind in _LASTING
        )
        most = MOST_OUTAGES if isinstance(error, ProviderError | TooLarge) else MOST_FAILURES
        if is_lasting or lane.failures_in_a_row >= most:
            lane.given_up = str(error)
        return str(error)

    async def _blocking(self, work: Callable[..., T], *arguments: object) -> T:
        """Once asked for, it is done: an interrupt must not lose an answer that was paid for."""
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(work, *arguments)))
