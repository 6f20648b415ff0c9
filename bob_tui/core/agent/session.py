"""A session: takes commands and queries, and publishes what happens."""

import asyncio
import importlib
from collections.abc import AsyncGenerator, Coroutine
from typing import TYPE_CHECKING, Any, assert_never, cast

from bob_tui.core import (
    commands,
    crash_log,
    draft_queries,
    events,
    library_queries,
    mcp_queries,
    queries,
    review_queries,
)
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.delegation import Delegation
from bob_tui.core.agent.lead import Lead
from bob_tui.core.agent.mcp_desk import McpDesk
from bob_tui.core.agent.queue import PromptQueue, literal
from bob_tui.core.agent.review_desk import ReviewDesk
from bob_tui.core.agent.rewind import Rewinder
from bob_tui.core.agent.rights import Rights
from bob_tui.core.agent.roster import Roster
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.agent.switches import Switches
from bob_tui.core.agent.turns import Turns
from bob_tui.core.agent.workbench import Workbench
from bob_tui.core.bus import Bus
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import STILL_WORKING, BobError, UsageError
from bob_tui.core.integrations.mcp.on_demand import PoolOnDemand
from bob_tui.core.options import SessionOptions
from bob_tui.core.permissions.approvals import Approvals
from bob_tui.core.state import QueuedPrompt, Status, ToolDetail, is_own_command
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.wording import home_relative
from bob_tui.core.workspace.git import current_branch
from bob_tui.core.workspace.paths import Workspace

if TYPE_CHECKING:
    from bob_tui.core.drafts.desk import DraftDesk

NO_DETAIL = ToolDetail("No output was saved.")
CLEARED = (
    "The conversation and its todos are cleared. Your files, the list of changes, terminals, "
    "grants and memory stay. /undo no longer reaches the earlier turns."
)


class Session:
    def __init__(
        self,
        options: SessionOptions,
        workspace: Workspace,
        model: ModelLink,
        store: SessionStore,
        saved: SavedSession,
        servers: PoolOnDemand,
        *,
        trust: bool | None,
    ) -> None:
        self._options = options
        self._workspace = workspace
        self._model = model
        self._store = store
        info = saved.info
        self.bus = Bus(self.snapshot)
        publish = self.bus.publish
        conversation = self.conversation = Conversation(store, publish, saved)
        # A script must not send what someone once queued in the chat.
        self._queue = PromptQueue(publish, store, saved.records if options.can_ask else ())
        self._approvals = Approvals(publish, lambda: self._status.now.auto_approve)
        self.rights = Rights(workspace, model, self._approvals, trust)
        self._drafts: DraftDesk | None = None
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
            instance=options.instance,
        )
        status = self._status = StatusKeeper(first, info, model, store, publish)
        bench = self._bench = Workbench(
            workspace, model, store, saved, conversation, status, publish
        )
        bench.library.built_in = options.built_in_commands
        self._rewinder = Rewinder(
            bench.tracker, conversation, lambda: self._turns.running is not None, self._after_cut
        )
        mcp = self.mcp = McpDesk(servers, model, conversation, status, can_ask=options.can_ask)
        road = bench.road(self.rights.project, self._approvals, mcp.catalogue)
        self._delegation = Delegation(model, store, Roster(store, saved, publish), conversation)
        self._lead = Lead(
            options, model, road, conversation, status, self._queue, self._delegation, mcp
        )
        self._turns = Turns(
            *(self._lead, road, model, conversation, status, self._queue, self._rewinder),
            before=self._before_turn,
            after=lambda: self._in_background(self._look_outside()),
        )
        self._switches = Switches(model, status, conversation, self._approvals)
        self._reviews = ReviewDesk(model, road, conversation, status, bench.findings, self._turns)
        store.on_failure = lambda problem: self.conversation.notify("warning", problem)
        model.on_change, model.on_notice = self._status.show_model, self.conversation.notify
        self.rights.on_change = mcp.on_question = self._show_rights
        self._status.show_model()
        self._in_background(self._look_outside())
        self._in_background(self._show_lock())

    @property
    def status(self) -> Status:
        return self._status.now

    @property
    def is_busy(self) -> bool:
        return self._turns.is_busy

    @property
    def gate_was_turned_on(self) -> bool:
        return self._status.info.gate_was_turned_on

    def rename(self, title: str) -> None:
        self._status.rename(title)

    def subscribe(self) -> AsyncGenerator[events.Event, None]:
        return self.bus.subscribe()

    def send(self, command: commands.Command) -> None:
        match command:
            case commands.SubmitPrompt(text, after_turn, piped):
                is_shell = is_own_command(text) and not self._options.is_unattended
                self._turns.submit(
                    QueuedPrompt(0, text, after_turn, piped=piped, is_shell=is_shell)
                )
            case commands.HoldPrompt(queued_id):
                self._queue.hold(queued_id)
            case commands.EditPrompt(queued_id, edited):
                self._turns.edit_queued(queued_id, edited)
            case commands.MovePrompt(queued_id, places):
                self._queue.move(queued_id, places)
            case commands.SendPromptNow(queued_id):
                self._turns.send_now(queued_id)
            case commands.AnswerPlan(carry_out):
                self._turns.answer_plan(carry_out=carry_out)
            case commands.WithdrawPrompt(queued_id):
                self._queue.withdraw(queued_id)
            case commands.Continue(with_tasks=True):
                self._in_background(self._take_tasks_up())
            case commands.Continue():
                self._turns.go_on()
            case commands.Interrupt():
                self._turns.interrupt()
            case (
                commands.Compact()
                | commands.ClearConversation()
                | commands.InitMemory()
                | commands.StartReview()
            ):
                self._between_turns(command)
            case commands.CancelSubAgent(key):
                self._delegation.cancel(key)
            case commands.SetAgentSocket(path):
                self._bench.set_agent_socket(path)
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
                self._switches.set_auto_approve(enabled)
            case commands.NextMode():
                self._switches.next_mode()
            case commands.ToggleAutoApprove():
                self._switches.set_auto_approve(not self.status.auto_approve)
            case commands.SetGate(enabled):
                self._switches.set_gate(not self.status.gate if enabled is None else enabled)
            case commands.SetTrust(trusted):
                self._in_background(self._set_trust(trusted))
            case commands.PostponeQuestion():
                self._in_background(self.look_around(will_ask=False))
            case commands.PickModel() | commands.PickPrompt():
                self._pick(command)
            case _:
                assert_never(command)

    async def query(self, request: queries.Query[queries.Reply]) -> queries.Reply:
        with crash_log.reporting():
            return cast(queries.Reply, await self._answer(request))

    async def recover(self) -> None:
        """Call before the first prompt of a resumed session."""
        await asyncio.to_thread(self._bench.tracker.recover)

    async def look_around(self, *, will_ask: bool) -> None:
        for text in await self.rights.look_around(will_ask=will_ask):
            self.conversation.notify("warning", text)
        await self._load_library()
        await self.mcp.look_around(will_ask=will_ask)

    async def close(self) -> None:
        """End whatever runs."""
        while self._turns.running or self._chores:
            self._turns.interrupt()
            await asyncio.wait([self._turns.running] if self._turns.running else self._chores)
        await self._rewinder.settled()
        await self._bench.close()

    async def _answer(self, request: queries.Query[Any]) -> object:
        match request:
            case queries.GetOlderEntries(before_id, sub_agent):
                return await self._store.entries_before(before_id, sub_agent)
            case queries.GetToolDetail(entry_id, sub_agent):
                saved = await self._store.tool_detail(entry_id, sub_agent)
                return saved or self._reviews.state.unsaved.get(entry_id, NO_DETAIL)
            case queries.GetSubAgentEntries(sub_agent):
                return await self._delegation.entries(sub_agent)
            case queries.GetContextUse():
                await asyncio.to_thread(self._bench.memory.load)
                await self._load_library()
                if not self.is_busy:
                    self.mcp.take_tools()
                return self._lead.context.describe()
            case queries.ListTodos():
                await self._bench.findings.refresh()
                return await self._bench.todos.refresh()
            case review_queries.ReviewQuery() | review_queries.FindingQuery():
                return await self._reviews.answer(request)
            case library_queries.LibraryQuery():
                return self.mcp.with_prompts(await self._bench.library.answer(request))
            case mcp_queries.McpQuery():
                return await self.mcp.answer(request)
            case draft_queries.FindFiles(letters):
                files = await (await self._draft_desk()).files.find(letters)
                return self.mcp.with_resources(files, letters)
            case draft_queries.DraftQuery():
                return await (await self._draft_desk()).answer(request)
            case queries.MemoryQuery():
                return await self._bench.memory.answer(request)
            case queries.ChangeQuery():
                return await self._rewinder.answer(request)
            case queries.TerminalQuery():
                return await self._bench.answer(request)
            case queries.PermissionQuery():
                return await self.rights.answer(request)
        await asyncio.to_thread(importlib.import_module, "bob_tui.core.configuration.desk")
        from bob_tui.core.configuration.desk import answer

        reply = await answer(self._model, self._workspace.root, request)
        if isinstance(request, queries.SaveKey | queries.Unlock | queries.AddProfile):
            self._status.update(remedy="")
        return reply

    async def _draft_desk(self) -> "DraftDesk":
        await asyncio.to_thread(importlib.import_module, "bob_tui.core.drafts.desk")
        from bob_tui.core.drafts.desk import DraftDesk

        self._drafts = self._drafts or DraftDesk(self._workspace, lambda: self._model.settings)
        return self._drafts

    def _between_turns(
        self,
        command: commands.Compact
        | commands.ClearConversation
        | commands.InitMemory
        | commands.StartReview,
    ) -> None:
        try:
            if self.is_busy:
                raise BobError(STILL_WORKING)
            if isinstance(command, commands.Compact):
                self._turns.compact(command.keep.strip())
            elif isinstance(command, commands.StartReview):
                self._reviews.start(command.request)
            elif isinstance(command, commands.ClearConversation):
                self._rewinder.forget_preview()
                self.conversation.clear()
                self._bench.todos.keep_ticks()
                self._after_cut()
                self.conversation.notify("info", CLEARED)
            elif self.status.mode != "agent":
                raise BobError("/init writes files, so it needs agent mode. Use /mode agent.")
            else:
                self._turns.submit(literal(self._bench.memory.init_prompt()))
        except BobError as error:
            self.conversation.notify("warning", str(error))

    async def _take_tasks_up(self) -> None:
        if not self.is_busy:
            self._turns.go_on(await self._bench.todos.take_up())

    async def _before_turn(self) -> None:
        if await self.rights.was_withdrawn():
            await self._set_trust(False)
        await asyncio.to_thread(self._bench.memory.load)
        await self._load_library()
        await self._bench.findings.refresh()
        await self._bench.todos.refresh()

    async def _load_library(self) -> None:
        await asyncio.to_thread(self._bench.library.load, quietly=not self._options.can_ask)

    async def _set_trust(self, trusted: bool) -> None:
        try:
            await self.rights.set_trust(trusted)
        except UsageError as error:
            self.conversation.notify("error", str(error))
            return
        if not (self.conversation.last_message or self._options.model or self._model.was_picked):
            self._pick(commands.PickModel(""))  # the project may name another
        self.conversation.notify("info", f"This folder is {'now' if trusted else 'not'} trusted.")
        for warning in self._model.layers.project_warnings:
            self.conversation.notify("warning", warning)
        await self.look_around(will_ask=self._options.can_ask)
        await self._bench.todos.refresh()

    def _show_rights(self) -> None:
        trusted = self.rights.trusted
        auto_approve = trusted and self._status.now.auto_approve
        question = self.rights.question or ("servers" if self.mcp.has_question else "")
        self._status.update(trusted=trusted, auto_approve=auto_approve, question=question)

    def _after_cut(self) -> None:
        self._lead.context.show_use()
        self._status.update(can_continue=False, plan="")
        self._status.save_info(turn_finished=True)
        self._in_background(self._bench.todos.follow_conversation())

    def _pick(self, command: commands.PickModel | commands.PickPrompt) -> None:
        if self._switches.pick(command):
            self._in_background(self._show_lock())

    async def _show_lock(self) -> None:
        if await asyncio.to_thread(self._model.is_locked) and not self._turns.running:
            self._status.update(remedy="passphrase")

    async def _look_outside(self) -> None:
        self._status.update(branch=await asyncio.to_thread(current_branch, self._workspace.root))
        await self._bench.findings.refresh()
        await self._bench.todos.refresh()

    def _in_background(self, chore: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    def snapshot(self) -> events.Snapshot:
        return events.Snapshot(
            self._status.now,
            self.conversation.newest_page(),
            self._approvals.pending,
            self._queue.prompts,
            self._turns.last,
            self.conversation.first_new_id,
            self._bench.tracker.files,
            self.conversation.taken_back,
            self._bench.todos.now,
            self._delegation.roster.listed,
            self._bench.findings.now,
            self._reviews.state.progress,
        )
