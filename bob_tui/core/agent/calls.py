"""Runs the calls of one answer. Each gets exactly one result, even on an interrupt."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.history import ToolCall, parse_arguments
from bob_tui.core.state import ToolEntry, ToolState, Verdict
from bob_tui.core.tools.base import INTERRUPTED, Outcome
from bob_tui.core.tools.plan import SubmittedPlan
from bob_tui.core.tools.road import Road
from bob_tui.core.tools.validation import InvalidCall, ValidCall, validate

REPEATS_BEFORE_NUDGE = 3
NUDGE = "You have made this same call {} times in a row. Use its result or try something else."
PARALLEL_READS = 8
NOT_RUN = Outcome("Not run: the turn was interrupted.", "not run", "interrupted")


@dataclass(eq=False)
class _Job:
    entry: ToolEntry
    call: ValidCall | InvalidCall
    repeats: int
    task: asyncio.Task[Outcome] | None = None
    is_running: bool = False
    news: str = ""

    @property
    def only_reads(self) -> bool:
        return isinstance(self.call, InvalidCall) or self.call.tool.only_reads

    @property
    def delegates(self) -> bool:
        return isinstance(self.call, ValidCall) and self.call.tool.group == "subagent"


class CallRunner:
    def __init__(self, road: Road, conversation: Conversation) -> None:
        self.calls_made = 0
        self.plan: SubmittedPlan | None = None
        self._road = road
        self._conversation = conversation
        self._last_call: tuple[str, object] | None = None
        self._repeats = 0
        self._starting = asyncio.Lock()

    async def run(self, calls: Sequence[ToolCall], *, cut_off: bool, news: str = "") -> None:
        """`news` goes before the first result."""
        jobs = deque(self._announce(call, cut_off) for call in calls)
        jobs[0].news = news
        try:
            while jobs:
                for job in list(_side_by_side(jobs)) or [jobs[0]]:
                    job.task = job.task or asyncio.create_task(self._outcome(job))
                # A sub-agent's answer is too costly to leave unsaved behind a slower one.
                due = {
                    job.task: job for job in jobs if job.task and (job.delegates or job is jobs[0])
                }
                await asyncio.wait(due, return_when=asyncio.FIRST_COMPLETED)
                for job in [job for task, job in due.items() if task.done()]:
                    jobs.remove(job)
                    self._finish(job)
        finally:
            if begun := [job.task for job in jobs if job.task]:
                for task in begun:
                    task.cancel()
                await asyncio.wait(begun)
            for job in jobs:
                self._finish(job)

    def _announce(self, call: ToolCall, cut_off: bool) -> _Job:
        self.calls_made += 1
        identity = call.name, parse_arguments(call.arguments) or call.arguments
        self._repeats = self._repeats + 1 if identity == self._last_call else 1
        self._last_call = identity
        checked = validate(call, self._road.offered(), cut_off=cut_off)
        if isinstance(checked, ValidCall):
            label, subject = checked.tool.label, checked.arguments.subject()
        else:
            label, subject = checked.label, call.name
        return _Job(self._conversation.add_call(call, label, subject), checked, self._repeats)

    async def _outcome(self, job: _Job) -> Outcome:
        if isinstance(job.call, InvalidCall):
            return Outcome(f"Error: {job.call.problem}", job.call.summary, "error")

        def progress(state: ToolState, tail: str = "", verdicts: Sequence[Verdict] = ()) -> None:
            in_line.close()
            job.is_running = state == "running"
            if verdicts:
                job.entry = replace(job.entry, verdicts=tuple(verdicts))
            self._road.caller.watchdog.note_progress()
            self._conversation.show_progress(job.entry, state, tail)

        with ExitStack() as in_line:
            if job.delegates:  # they get their numbers and slots in the order of the calls
                await self._starting.acquire()
                in_line.callback(self._starting.release)
            if not job.only_reads:
                await self._conversation.saved()  # a resumed chat must know what may have happened
            return await self._road.take(job.call, progress)

    def _finish(self, job: _Job) -> None:
        cut_short = INTERRUPTED if job.is_running else NOT_RUN
        outcome = job.task.result() if job.task and not job.task.cancelled() else cut_short
        if job.news:
            outcome = replace(outcome, text=f"[{job.news}]\n\n{outcome.text}")
        if job.repeats >= REPEATS_BEFORE_NUDGE:
            outcome = replace(outcome, text=f"{outcome.text}\n\n{NUDGE.format(job.repeats)}")
        self._road.caller.watchdog.note_progress()
        self._conversation.finish_call(job.entry, outcome)
        if isinstance(outcome, SubmittedPlan):
            self.plan = outcome


def _side_by_side(jobs: Iterable[_Job]) -> Iterator[_Job]:
    """Reads and sub-agents may overtake each other, but never an edit or a command."""
    reads = 0
    for job in jobs:
        reads += job.only_reads
        if reads > PARALLEL_READS or not (job.only_reads or job.delegates):
            return
        yield job
