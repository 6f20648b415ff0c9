"""A session: takes commands, runs one turn at a time, and publishes what happens."""

import asyncio
import importlib
from collections.abc import AsyncGenerator, Coroutine
from dataclasses import replace
from logging import ERROR, INFO
from typing import Any, assert_never, cast

from bob_tui.core import commands, crash_log, events, queries
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.loop import Agent, Hooks, Limits
from bob_tui.core.agent.prompts import system_prompt
from bob_tui.core.agent.queue import PromptQueue
from bob_tui.core.agent.rewind import Rewinder
from bob_tui.core.agent.rights import Rights
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.agent.workbench import Workbench
from bob_tui.core.bus import Bus
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.history import AssistantMessage, UserMessage
from bob_tui.core.limits import CHARS_PER_TOKEN, PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.logs import log
from bob_tui.core.options import SessionOptions
from bob_tui.core.permissions.approvals import Approvals
from bob_tui.core.state import MODES, Ending, Remedy, Status, ToolDetail, TurnResult
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.tools.road import Road
from bob_tui.core.wording import abridged, home_relative
from bob_tui.core.workspace.git import current_branch
from bob_tui.core.workspace.paths import Workspace

TITLE_CHARS = 80
GO_ON = "Continue from where you stopped."
NO_DETAIL = ToolDetail("No output was saved.")
UNTRUSTED = "Auto-approve has no effect in a folder that is not trusted; use --trust or /trust."


class Session:
    def __init__(
        self,
        options: SessionOptions,
        workspace: Workspace,
        model: ModelLink,
        store: SessionStore,
        saved: SavedSession,
        *,
        trust: bool | None,
    ) -> None:
        self._options = options
        self._workspace = workspace
        self._model = model
        self._store = store
        info = saved.info
        self._bus = Bus(self._snapshot)
        self.conversation = Conversation(store, self._bus.publish, saved)
        self._queue = PromptQueue(self._bus.publish)
        self._approvals = Approvals(self._bus.publish, lambda: self._status.now.auto_approve)
        self.rights = Rights(workspace, model, self._approvals, trust)
        self._bench = Workbench(workspace, store, saved, self.conversation, self._bus.publish)
        self._rewinder = Rewinder(
            self._bench.tracker, self.conversation, lambda: self._turn is not None, self._after_cut
        )
        self._turn: asyncio.Task[TurnResult] | None = None
        self._last_turn: TurnResult | None = None
        self._chores: set[asyncio.Task[None]] = set()
        first = Status(
            task_id=info.id,
            title=info.title,
            workspace=home_relative(workspace.root),
            mode=options.mode or info.mode,
            is_saved=model.settings.sessions.enabled,
            trusted=bool(trust),
            question=self.rights.question,
            can_continue=not info.turn_finished,
            context_tokens=info.context_tokens,
            cost=info.cost,
        )
        self._status = StatusKeeper(first, info, model, store, self._bus.publish)
        store.on_failure = lambda problem: self.conversation.notify("warning", problem)
        model.on_change, model.on_notice = self._status.show_model, self.conversation.notify
        self.rights.on_change = self._show_rights
        self._bench.on_running = lambda running: self._status.update(running_terminals=running)
        self._status.show_model()
        self._in_background(self._show_branch())
        self._in_background(self._show_lock())

    def subscribe(self) -> AsyncGenerator[events.Event, None]:
        return self._bus.subscribe()

    def send(self, command: commands.Command) -> None:
        match command:
            case commands.SubmitPrompt(text, after_turn):
                self._submit(text, after_turn)
            case commands.WithdrawPrompt(queued_id):
                self._queue.withdraw(queued_id)
            case commands.Continue():
                self._continue()
            case commands.Interrupt():
                # A second cancellation would cut short the clean-up after the first.
                if self._turn and not self._turn.cancelling():
                    self._turn.cancel()
            case commands.ResolveApproval(approval_id, choice, note):
                self._approvals.resolve(approval_id, choice, note)
            case commands.ChooseHunks(approval_id, left_out):
                self._approvals.choose_hunks(approval_id, left_out)
            case commands.EditProposal(approval_id, text):
                self._approvals.edit(approval_id, text)
            case commands.FinishHandOver(approval_id, exit_code, output):
                self._approvals.finish_hand_over(approval_id, exit_code, output)
            case commands.SetMode(mode):
                self._status.update(mode=mode)
            case commands.SetAutoApprove(enabled):
                self._set_auto_approve(enabled)
            case commands.NextMode():
                self._status.update(
                    mode=MODES[(MODES.index(self._status.now.mode) + 1) % len(MODES)]
                )
            case commands.ToggleAutoApprove():
                self._set_auto_approve(not self._status.now.auto_approve)
            case commands.SetTrust(trusted):
                self._in_background(self._set_trust(trusted))
            case commands.PostponeQuestion():
                self._in_background(self.look_around(will_ask=False))
            case commands.PickModel() | commands.PickPrompt():
                self._pick(command)
            case _:
                assert_never(command)

    async def query(self, request: queries.Query[queries.Reply]) -> queries.Reply:
        try:
            return cast(queries.Reply, await self._answer(request))
        except BobError:
            raise
        except Exception as error:
            raise BobError(crash_log.report(error)) from None

    async def look_around(self, *, will_ask: bool) -> None:
        for text in await self.rights.look_around(will_ask=will_ask):
            self.conversation.notify("warning", text)

    async def close(self) -> None:
        """End whatever runs."""
        while self._turn:
            self.send(commands.Interrupt())
            await asyncio.wait([self._turn])
        await asyncio.gather(*self._chores)
        await self._rewinder.settled()
        await self._bench.close()
        await self._model.close()

    async def _answer(self, request: queries.Query[Any]) -> object:
        match request:
            case queries.GetOlderEntries(before_id):
                return await self._store.entries_before(before_id)
            case queries.GetToolDetail(entry_id):
                return await self._store.tool_detail(entry_id) or NO_DETAIL
            case queries.ChangeQuery():
                return await self._rewinder.answer(request)
            case queries.TerminalQuery():
                return await self._bench.answer(request)
            case queries.PermissionQuery():
                return await self.rights.answer(request)
        await asyncio.to_thread(importlib.import_module, "bob_tui.core.configuration.desk")
        from bob_tui.core.configuration.desk import answer

        reply = await answer(self._model, request)
        if isinstance(request, queries.SaveKey | queries.Unlock | queries.AddProfile):
            self._status.update(remedy="")
        return reply

    def _submit(self, text: str, after_turn: bool) -> None:
        if not prompt_fits(text):
            self.conversation.notify("error", PROMPT_TOO_LARGE)
        elif text.strip() and (self._turn or self._rewinder.is_writing):
            self._queue.add(text, after_turn=after_turn)
        elif text.strip():
            # Whatever was sent for the next step of a turn that stopped came first.
            self._start_turn([*self._queue.take_for_next_step(), text])

    def _continue(self) -> None:
        if self._turn or self._rewinder.is_writing:
            return
        was_interrupted = not self._status.info.turn_finished
        if self._status.now.can_continue or (was_interrupted and not self._queue.prompts):
            # A chat of format 1 has no prompt that the new changes could be taken back to.
            prompts = [] if self.conversation.checkpoints else [GO_ON]
            if not prompts and isinstance(self.conversation.messages[-1], AssistantMessage):
                self.conversation.remember(UserMessage(GO_ON))
            self._start_turn(prompts)
        elif self._queue.prompts:
            self._start_turn(self._queue.take_for_next_turn())
        else:
            self.conversation.notify("info", "There is nothing to continue.")

    def _start_turn(self, prompts: list[str]) -> None:
        self._rewinder.forget_preview()
        for index, text in enumerate(prompts):
            self.conversation.add_prompt(text, starts_turn=index == 0)
        title = self._status.now.title or abridged(" ".join(prompts), TITLE_CHARS)
        self._status.update(busy=True, can_continue=False, title=title, remedy="")
        self._status.save_info(turn_finished=False)
        self._turn = asyncio.create_task(self._run_turn())
        self._turn.add_done_callback(self._end_turn)

    async def _run_turn(self) -> TurnResult:
        agent = None
        ending: Ending
        remedy: Remedy = ""
        try:
            agent = await self._create_agent()
            return await agent.run()
        except asyncio.CancelledError:
            ending, problem = "interrupted", "Interrupted."
        except BobError as error:
            ending = "misconfigured" if isinstance(error, UsageError) else "failed"
            problem, remedy, self._model.is_stale = str(error), error.remedy, True
        except Exception as error:
            ending, problem = "failed", crash_log.report(error)
        result = agent.result(ending, problem) if agent else TurnResult(ending, problem)
        return replace(result, remedy=remedy)

    async def _create_agent(self) -> Agent:
        if await self.rights.was_withdrawn():
            await self._set_trust(False)
        model = self._model
        profile = await model.require_profile()
        options, publish = self._options, self._bus.publish
        limits = Limits(profile.max_tool_rounds, cost=options.max_cost)
        if options.max_rounds:
            limits = replace(limits, rounds=options.max_rounds, rounds_setting="--max-turns")
        workspace, bench = self._workspace, self._bench
        road = Road(
            workspace,
            bench.terminals,
            bench.tracker,
            bench.watch,
            settings=lambda: model.settings,
            project=self.rights.project,
            approvals=self._approvals,
            status=lambda: self._status.now,
            publish=publish,
        )
        hooks = Hooks(
            connect=model.connect,
            system_prompt=lambda: system_prompt(
                model.prompt[1], self._status.now.mode, workspace.root
            ),
            take_prompts=self._queue.take_for_next_step,
            report=self._status.show_progress,
        )
        return Agent(self.conversation, road, limits, hooks)

    def _end_turn(self, turn: asyncio.Task[TurnResult]) -> None:
        result = TurnResult("interrupted", "Interrupted.") if turn.cancelled() else turn.result()
        completed = result.ending == "completed"
        self._turn, self._last_turn = None, result
        if result.problem:
            is_error = result.ending in ("failed", "misconfigured")
            self.conversation.notify("error" if is_error else "warning", result.problem)
        # After an interrupt, a stray Enter must not restart what the user has just stopped.
        can_continue = not completed and result.ending != "interrupted"
        self._status.show_model(
            busy=False, can_continue=can_continue, waiting="", remedy=result.remedy
        )
        log.log(ERROR if result.problem else INFO, "turn %s. %s", result.ending, result.problem)
        self._status.save_info(turn_finished=completed)
        self._bus.publish(events.TurnEnded(result))
        self._in_background(self._show_branch())
        if completed and self._queue.prompts:
            self._start_turn(self._queue.take_for_next_turn())

    def _set_auto_approve(self, enabled: bool) -> None:
        if enabled and not self._status.now.trusted:
            self.conversation.notify("warning", UNTRUSTED)
        elif enabled != self._status.now.auto_approve:
            self._status.update(auto_approve=enabled)
            self.conversation.notify("info", f"Auto-approve is {'on' if enabled else 'off'}.")
            self._approvals.release_granted()

    async def _set_trust(self, trusted: bool) -> None:
        try:
            await self.rights.set_trust(trusted)
        except UsageError as error:
            self.conversation.notify("error", str(error))
            return
        if not (self.conversation.messages or self._options.model or self._model.was_picked):
            self._pick(commands.PickModel(""))  # the project may name another
        self.conversation.notify("info", f"This folder is {'now' if trusted else 'not'} trusted.")
        for warning in self._model.layers.project_warnings:
            self.conversation.notify("warning", warning)
        await self.look_around(will_ask=self._options.can_ask)

    def _show_rights(self) -> None:
        trusted = self.rights.trusted
        auto_approve = trusted and self._status.now.auto_approve
        self._status.update(
            trusted=trusted, auto_approve=auto_approve, question=self.rights.question
        )

    def _after_cut(self, added_chars: int) -> None:
        tokens = max(self._status.now.context_tokens + added_chars // CHARS_PER_TOKEN, 0)
        self._status.update(
            can_continue=False, context_tokens=tokens if self.conversation.messages else 0
        )
        self._status.save_info(turn_finished=True)

    def _pick(self, command: commands.PickModel | commands.PickPrompt) -> None:
        try:
            if isinstance(command, commands.PickModel):
                self._model.pick_profile(command.profile)
                self._status.update(remedy="")
                self._in_background(self._show_lock())
            else:
                self._model.pick_prompt(command.name)
        except UsageError as error:
            self.conversation.notify("error", str(error))

    async def _show_lock(self) -> None:
        if await asyncio.to_thread(self._model.is_locked) and not self._turn:
            self._status.update(remedy="passphrase")

    async def _show_branch(self) -> None:
        self._status.update(branch=await asyncio.to_thread(current_branch, self._workspace.root))

    def _in_background(self, chore: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    def _snapshot(self) -> events.Snapshot:
        return events.Snapshot(
            self._status.now,
            self.conversation.newest_page(),
            self._approvals.pending,
            self._queue.prompts,
            self._last_turn,
            self.conversation.first_new_id,
            self._bench.tracker.files,
            self.conversation.taken_back,
        )
