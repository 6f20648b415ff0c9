"""The gate: what follows from the reviewers' verdicts on a change, or on what a command wrote."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from bob_tui.core.changes.content import Unreadable
from bob_tui.core.changes.reversal import take_back
from bob_tui.core.changes.versions import compare
from bob_tui.core.history import NOTE
from bob_tui.core.limits import TOOL_RESULT_CHARS
from bob_tui.core.permissions.approvals import APPROVAL_IDS
from bob_tui.core.review.panel import Panel
from bob_tui.core.review.reading import reading_tools
from bob_tui.core.review.verdicts import Hearing
from bob_tui.core.settings.reviewers import enabled_reviewers
from bob_tui.core.sources.screen import Screen, holds_private_key, is_generated
from bob_tui.core.sources.trees import WorkTree
from bob_tui.core.state import Approval, FileChange, Verdict
from bob_tui.core.storage.records import Step
from bob_tui.core.tools.base import Outcome, Progress, to_the_end
from bob_tui.core.tools.gating import objections, sent_back
from bob_tui.core.tools.road import Road
from bob_tui.core.wording import abridged, listed
from bob_tui.core.workspace.diffs import unified

_COMMAND_CHARS = 36


class ReviewGate:
    def __init__(
        self, panel: Panel, road: Road, task: Callable[[], str], halt: Callable[[str], None] | None
    ) -> None:
        """`halt` ends the turn. It is given where no one is there to decide."""
        self._panel = panel
        self._road = road
        self._task = task
        self._halt = halt
        self._retries: Counter[str] = Counter()

    async def check(
        self, approval: Approval, errand: str, progress: Progress, *, will_ask: bool
    ) -> Approval | Outcome:
        change, settings = approval.change, self._road.settings().control_agents
        if change is None or (will_ask and self._halt):  # it will be rejected, whatever they say
            return approval
        if await asyncio.to_thread(_holds_key, change):
            reason = "This holds a private key, so the reviewers have not seen it."
            return replace(approval, reason=reason, always_asks=True, choices=("once", "reject"))
        verdicts = await self._hear([change], errand, progress)
        if all(verdict.state == "approved" for verdict in verdicts):
            del self._retries[change.path]
            return replace(approval, verdicts=verdicts)
        is_rejected = any(verdict.state == "rejected" for verdict in verdicts)
        if is_rejected and settings.auto_fix and self._retries[change.path] < settings.max_retries:
            self._retries[change.path] += 1
            tries = f"{self._retries[change.path]} of {settings.max_retries}"
            return sent_back(verdicts, f"sent back, {tries}")
        if self._halt:
            problem = f"{change.path} was left alone, as the reviewers did not approve the change."
            self._halt(f"{problem}\n{objections(verdicts)}\nDecide on it in bob chat.")
            return Outcome(f"{problem}\n{objections(verdicts)}", "not approved", "rejected")
        disputed = replace(approval, verdicts=verdicts, is_disputed=True)
        return replace(disputed, always_asks=True, choices=("once", "reject"))

    async def look_back(
        self, command: str, steps: Sequence[Step], errand: str, progress: Progress
    ) -> str:
        changes, unseen = await asyncio.to_thread(self._changes_of, steps)
        notes = [f"The reviewers were not shown {listed(unseen)}."] * bool(unseen)
        if notes:
            self._road.memory.folder.notify("warning", notes[0])
        verdicts = await self._hear(changes, errand, progress, command) if changes else ()
        if all(verdict.state == "approved" for verdict in verdicts):
            return "\n".join(notes)
        names = listed([step.path for step in steps])
        problem = f"The reviewers did not approve what the command changed in {names}."
        notes += (problem, objections(verdicts))
        if self._halt:
            undo = "The changes are on disk. /undo in bob --resume latest takes them back."
            self._halt(f"{problem}\n{objections(verdicts)}\n{undo}")
            return "\n".join(notes)
        question = Approval(
            next(APPROVAL_IDS),
            "Run",
            names,
            "execute",
            ("once", "revert"),
            always_asks=True,
            command=command,
            asker=errand and f"Sub-agent: {abridged(errand, 120)}",
            verdicts=verdicts,
            is_disputed=True,
            written=await asyncio.to_thread(_diff_of, changes, unseen),
        )
        progress("asking")
        decision = await self._road.approvals.ask(question)
        if decision.choice == "revert":
            notes.append(await self._revert(command, steps))
        else:
            notes.append("The user keeps the changes.")
        return "\n".join(notes) + (NOTE + decision.note if decision.note else "")

    async def _hear(
        self, changes: Sequence[FileChange], errand: str, progress: Progress, command: str = ""
    ) -> tuple[Verdict, ...]:
        screen = await asyncio.to_thread(self._screen)
        task = self._task() + f"\n\nThis part of it went to a sub-agent:\n{errand}" * bool(errand)
        tools = reading_tools(screen, WorkTree(screen))
        hearing = Hearing(self._panel, tools, task, changes, command)
        reviewers = enabled_reviewers(self._road.settings())
        return await hearing.verdicts(reviewers, lambda now: progress("reviewing", verdicts=now))

    def _screen(self) -> Screen:
        return Screen(self._road.workspace, self._road.memory.folder.name)

    def _changes_of(self, steps: Sequence[Step]) -> tuple[list[FileChange], list[str]]:
        """Those for the reviewers, and the paths that they must not or need not see."""
        changes, unseen, tracker, screen = [], [], self._road.tracker, self._screen()
        for step in steps:
            change = None
            if not (step.moved_in or screen.withholds(step.path) or is_generated(step.path)):
                with suppress(Unreadable), tracker.working():
                    versions = map(tracker.journal.load, (step.before, step.after))
                    change = compare(step.path, *versions)
            if change and not _holds_key(change):
                changes.append(change)
            else:
                unseen.append(step.path)
        return changes, unseen

    async def _revert(self, command: str, steps: Sequence[Step]) -> str:
        road, subject = self._road, f"the changes of {abridged(command, _COMMAND_CHARS)}"
        async with road.writing:
            left = await to_the_end(lambda _: take_back(road.tracker, steps, subject))
        if not left:
            names = listed([step.path for step in steps])
            road.memory.folder.notify("info", f"Reverted {names}. /redo takes that back.")
            return "The user reverted those changes. Change files only with the edit tools."
        kept = listed([f"{path} ({why})" for path, why in left.items()])
        road.memory.folder.notify("warning", f"Could not revert {kept}. /changes shows them.")
        return f"The user reverted those changes, except in {listed(list(left))}."


def _holds_key(change: FileChange) -> bool:
    return holds_private_key(change.before) or holds_private_key(change.after)


def _diff_of(changes: Sequence[FileChange], unseen: Sequence[str]) -> str:
    diff = "\n".join(f"## {change.path}\n{unified(change)}" for change in changes)
    if len(diff) > TOOL_RESULT_CHARS:
        diff = f"{diff[:TOOL_RESULT_CHARS]}\n## Cut here. /changes shows the rest."
    return diff + f"\n## Also changed, but not reviewed: {listed(unseen)}" * bool(unseen)
