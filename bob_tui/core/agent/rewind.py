"""Undo, rewind and redo of files and conversation together, and the list of changes."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import count as count_from
from typing import Any

from bob_tui.core import queries
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.changes import reversal
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.versions import compare
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import GAPS_IN_PREVIEW, EarlierPrompt, FileDiff, Preview, Scope
from bob_tui.core.storage.records import Checkpoint, Reversal, Step
from bob_tui.core.wording import count, listed

_PROMPT_CHARS = 200
_SUBJECT_CHARS = 50


@dataclass(frozen=True)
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
        on_cut: Callable[[int], None],
    ) -> None:
        self._tracker = tracker
        self._journal = tracker.journal
        self._conversation = conversation
        self._is_busy = is_busy
        self._on_cut = on_cut
        self._plan: _Plan | None = None
        self._ids = count_from()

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
        if self._is_busy():
            raise BobError("BOB is still working. Wait for it, or stop it with Esc in the chat.")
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
                return await self._apply(self._planned(preview_id), scope, set(unticked))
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
            text = self._conversation.prompt_at(point)[:_PROMPT_CHARS]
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
            writes = reversal.plan(self._tracker, self._steps_since(point.key))
            gaps = dict.fromkeys(
                g.text for g in self._journal.gaps.values() if g.prompt >= point.key
            )
        words = " ".join(self._conversation.prompt_at(point)[:_PROMPT_CHARS].split())
        subject = words if len(words) <= _SUBJECT_CHARS else f"{words[: _SUBJECT_CHARS - 1]}…"
        files = tuple(write.summary for write in writes.values())
        prompts = len(points) - points.index(point)
        preview = Preview(next(self._ids), False, f"“{subject}”", files, prompts, tuple(gaps))
        return _Plan(preview, writes, point)

    def _plan_redo(self) -> _Plan:
        with self._tracker.working():
            if not self._journal.reversals:
                raise BobError("There is nothing to redo.")
            undone = self._journal.reversals[max(self._journal.reversals)]
            writes = reversal.plan(self._tracker, undone.writes)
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
        done = await asyncio.to_thread(self._write, writes, is_redo=preview.is_redo)
        self._plan = None
        # After a failed write the conversation stays, so that the same command can be repeated.
        moves_chat = scope != "files" and preview.prompts > 0 and not done.failures
        size, prompt = conversation.size(), ""
        if isinstance(source, Checkpoint):
            cut = conversation.cut_at(source) if moves_chat else None
            undone = Reversal(0, preview.subject, tuple(done.steps), cut=cut)
            await asyncio.to_thread(self._note_undo, undone, source, scope, done.failures)
            prompt = conversation.prompt_at(source) if moves_chat else ""
        else:
            if moves_chat and source.cut is not None:
                conversation.restore(source.cut)
            await asyncio.to_thread(self._note_redo, source, done.failures)
        if moves_chat:
            self._on_cut(conversation.size() - size)
        self._report(preview, done, left_alone, moves_chat)
        return prompt

    def _write(self, writes: Collection[reversal.Write], *, is_redo: bool) -> reversal.Done:
        with self._tracker.working():
            prompt = self._conversation.last_prompt_id
            return reversal.carry_out(self._tracker, writes, prompt, is_redo=is_redo)

    def _note_undo(
        self, undone: Reversal, point: Checkpoint, scope: Scope, failed: Collection[str]
    ) -> None:
        """Unticked files count as dealt with, so that the next undo does not offer them again."""
        with self._tracker.working():
            steps = self._steps_since(point.key) if scope != "conversation" else []
            keys = tuple(step.key for step in steps if step.path not in failed)
            if undone.writes or undone.cut is not None:
                self._mark(keys, is_undone=True)
                key = max(self._journal.reversals, default=0) + 1
                self._journal.put(replace(undone, key=key, undone_steps=keys))

    def _note_redo(self, undone: Reversal, failed: Collection[str]) -> None:
        with self._tracker.working():
            self._mark(undone.undone_steps, is_undone=False)
            if not failed:
                self._journal.forget(undone)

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
            conversation.notify("error", f"Could not write {failed}. Fix that, and try again.")
        if paths and not moved_chat:
            did = "restored" if preview.is_redo else "took back"
            conversation.tell_model(f"The user {did} your changes to {listed(paths, 20)}.")
        elif left_alone and moved_chat:
            names = listed(sorted(left_alone), 20)
            conversation.tell_model(f"These files may differ from what you last saw: {names}.")
