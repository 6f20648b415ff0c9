"""Undo, rewind and redo of files and conversation together, and the list of changes."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from itertools import count as count_from
from typing import Any

from bob_tui.core import queries
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.changes import reversal
from bob_tui.core.changes.content import Content
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.versions import compare
from bob_tui.core.errors import STILL_WORKING, BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.overviews import GAPS_IN_PREVIEW, EarlierPrompt, FileDiff, Preview, Scope
from bob_tui.core.storage.records import Checkpoint, Reversal, Step
from bob_tui.core.wording import abridged, count, listed

_PROMPT_CHARS = 200
_SUBJECT_CHARS = 50


@frozen
class _Plan:
    preview: Preview
    writes: dict[str, reversal.Write]
    source: Checkpoint | Reversal


class Rewinder:
    """Only the newest preview can be carried out, once, and not after another prompt."""

    def __init__(
        self,
        tracker: Tracker,
        conversation: Conversation,
        is_busy: Callable[[], bool],
        on_cut: Callable[[], None],
    ) -> None:
        self._tracker = tracker
        self._journal = tracker.journal
        self._conversation = conversation
        self._is_busy = is_busy
        self._on_cut = on_cut
        self._plan: _Plan | None = None
        self._ids = count_from()
        self._writing: asyncio.Task[str] | None = None

    @property
    def is_writing(self) -> bool:
        return self._writing is not None and not self._writing.done()

    async def settled(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])

    def forget_preview(self) -> None:
        self._plan = None

    async def answer(self, request: queries.ChangeQuery[Any]) -> object:
        tracker = self._tracker
        match request:
            case queries.ListChanges():
                return await asyncio.to_thread(tracker.refresh)
            case queries.GetChange(path):
                return await asyncio.to_thread(tracker.diff, path)
            case queries.AcceptChange(path, hunk, stamp):
                await asyncio.to_thread(tracker.accept, path, hunk, stamp)
                return None
            case queries.AcceptAllChanges():
                await asyncio.to_thread(tracker.accept_all)
                return None
        if self._is_busy() or self.is_writing:
            raise BobError(STILL_WORKING)
        match request:
            case queries.RevertChange(path, hunk, stamp):
                await asyncio.to_thread(tracker.revert, path, hunk, stamp)
                what = "your changes" if hunk is None else "part of your changes"
                self._conversation.tell_model(f"The user reverted {what} to {path}.")
                return None
            case queries.ListPrompts():
                return await asyncio.to_thread(self._earlier_prompts)
            case queries.PreviewRewind(prompt_id):
                self._plan = await asyncio.to_thread(self._plan_rewind, prompt_id)
                return self._plan.preview
            case queries.PreviewRedo():
                self._plan = await asyncio.to_thread(self._plan_redo)
                return self._plan.preview
            case queries.GetPreviewDiff(preview_id, path):
                write = self._planned(preview_id).writes[path]
                return FileDiff(await asyncio.to_thread(compare, path, write.now, write.wanted))
            case queries.ApplyPreview(preview_id, scope, unticked):
                work = self._apply(self._planned(preview_id), scope, set(unticked))
                self._writing = asyncio.create_task(work)
                return await asyncio.shield(self._writing)  # once begun, it goes to its end
        raise TypeError(f"unknown query {request!r}")

    def _planned(self, preview_id: int) -> _Plan:
        if self._plan is None or self._plan.preview.id != preview_id:
            raise BobError("This preview is out of date. Open it again.")
        return self._plan

    def _steps_since(self, prompt_id: int) -> list[Step]:
        steps = sorted(self._journal.steps.values(), key=lambda step: step.key)
        return [step for step in steps if step.prompt >= prompt_id and not step.is_undone]

    def _earlier_prompts(self) -> tuple[EarlierPrompt, ...]:
        """The newest first."""
        with self._tracker.working():
            steps = sorted(self._steps_since(0), key=lambda step: step.prompt)
        paths, prompts = set(), []
        for point in reversed(self._conversation.checkpoints):
            while steps and steps[-1].prompt >= point.key:
                paths.add(steps.pop().path)
            text = self._conversation.typed_at(point)[:_PROMPT_CHARS]
            prompts.append(EarlierPrompt(point.key, text, len(paths)))
        return tuple(prompts)

    def _plan_rewind(self, prompt_id: int | None) -> _Plan:
        points = self._conversation.checkpoints
        fitting = [
            p for p in points if (p.starts_turn if prompt_id is None else p.key == prompt_id)
        ]
        if not fitting:
            raise BobError("There is no turn to take back.")
        point = fitting[-1]
        with self._tracker.working():
            writes = reversal.plan_undo(self._tracker, self._steps_since(point.key))
            gaps = dict.fromkeys(
                g.text for g in self._journal.gaps.values() if g.prompt >= point.key
            )
        subject = abridged(self._conversation.typed_at(point), _SUBJECT_CHARS)
        files = tuple(write.summary for write in writes.values())
        prompts = len(points) - points.index(point)
        preview = Preview(next(self._ids), False, f"“{subject}”", files, prompts, tuple(gaps))
        return _Plan(preview, writes, point)

    def _plan_redo(self) -> _Plan:
        with self._tracker.working():
            if not self._journal.reversals:
                raise BobError("There is nothing to redo.")
            undone = self._journal.reversals[max(self._journal.reversals)]
            writes = reversal.plan_redo(self._tracker, undone.writes)
        prompts = self._conversation.restorable_prompts(undone.cut)
        is_lost = undone.cut is not None and not prompts
        gaps = ("The conversation cannot come back, as it has gone on since.",) * is_lost
        files = tuple(write.summary for write in writes.values())
        preview = Preview(next(self._ids), True, undone.subject, files, prompts, gaps)
        return _Plan(preview, writes, undone)

    async def _apply(self, plan: _Plan, scope: Scope, unticked: set[str]) -> str:
        """Return the prompt that left the conversation, for the user to send again."""
        conversation, source, preview = self._conversation, plan.source, plan.preview
        left_alone = set(plan.writes) if scope == "conversation" else unticked & set(plan.writes)
        writes = [write for path, write in plan.writes.items() if path not in left_alone]
        if isinstance(source, Checkpoint):
            done, source = await asyncio.to_thread(self._undo, plan, source, writes, scope)
        else:
            done = await asyncio.to_thread(self._redo, plan, source, writes)
        self._plan = None
        # After a failed write the conversation stays, so that the same command can be repeated.
        moves_chat = scope != "files" and preview.prompts > 0 and not done.failures
        prompt = ""
        if isinstance(plan.source, Checkpoint):
            cut = conversation.cut_at(plan.source) if moves_chat else None
            prompt = conversation.typed_at(plan.source) if moves_chat else ""
            await asyncio.to_thread(self._keep_for_redo, replace(source, cut=cut))
        elif moves_chat and source.cut is not None:
            conversation.restore(source.cut)
        if moves_chat:
            self._on_cut()
        self._report(preview, done, left_alone, moves_chat)
        return prompt

    def _undo(
        self, plan: _Plan, point: Checkpoint, writes: Collection[reversal.Write], scope: Scope
    ) -> tuple[reversal.Done, Reversal]:
        tracker = self._tracker
        with tracker.working():
            # Saved first, so that a redo is possible even if BOB dies halfway.
            undone = self._journal.add_reversal(
                plan.preview.subject, reversal.prepare(tracker, writes)
            )
            done = reversal.carry_out(tracker, writes, partial(reversal.note_undo, tracker))
            # Unticked files count as dealt with, so that the next undo does not offer them again.
            steps = self._steps_since(point.key) if scope != "conversation" else []
            keys = tuple(step.key for step in steps if step.path not in done.failures)
            return done, replace(undone, writes=tuple(done.steps), undone_steps=keys)

    def _keep_for_redo(self, undone: Reversal) -> None:
        with self._tracker.working():
            if undone.writes or undone.cut is not None:
                self._mark(undone.undone_steps, is_undone=True)
                self._journal.put(undone)
            else:
                self._journal.forget(undone)

    def _redo(
        self, plan: _Plan, undone: Reversal, writes: Collection[reversal.Write]
    ) -> reversal.Done:
        tracker = self._tracker
        # Without their prompts, the changes count towards the newest, where undo can reach them.
        is_orphan = undone.cut is not None and not plan.preview.prompts

        def note(step: Step, before: Content | None, after: Content | None) -> None:
            if is_orphan:
                tracker.record(step.path, before, after, by_command=step.by_command)
            else:
                tracker.add(step, before, after)

        with tracker.working():
            reversal.prepare(tracker, writes)
            done = reversal.carry_out(tracker, writes, note)
            self._mark(() if is_orphan else undone.undone_steps, is_undone=False)
            if not done.failures:
                self._journal.forget(undone)
            return done

    def _mark(self, keys: Collection[int], *, is_undone: bool) -> None:
        for key in keys:
            self._journal.put(replace(self._journal.steps[key], is_undone=is_undone))

    def _report(
        self, preview: Preview, done: reversal.Done, left_alone: set[str], moved_chat: bool
    ) -> None:
        conversation, paths = self._conversation, [step.path for step in done.steps]
        parts = [count(len(paths), "file")] * bool(paths) + ["the conversation"] * moved_chat
        verb, advice = ("Redid", "") if preview.is_redo else ("Took back", " /redo restores it.")
        left = f" Left alone: {listed(sorted(left_alone))}." if left_alone else ""
        if parts:
            conversation.notify(
                "info", f"{verb} {preview.subject}: {' and '.join(parts)}.{left}{advice}"
            )
        elif not done.failures:
            conversation.notify("info", "Nothing was changed.")
        if parts and len(preview.gaps) > GAPS_IN_PREVIEW:
            conversation.notify("warning", "\n".join(f"Not covered: {gap}" for gap in preview.gaps))
        if done.failures:
            failed = listed([f"{path} ({reason})" for path, reason in done.failures.items()])
            conversation.notify(
                "error", f"Could not write {failed}. {done.way_out}, and try again."
            )
        if paths and not moved_chat:
            did = "restored" if preview.is_redo else "took back"
            conversation.tell_model(f"The user {did} your changes to {listed(paths, 20)}.")
        elif left_alone and moved_chat:
            names = listed(sorted(left_alone), 20)
            conversation.tell_model(f"These files may differ from what you last saw: {names}.")
