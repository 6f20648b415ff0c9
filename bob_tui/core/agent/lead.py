"""The main agent: what it keeps between turns, and how it is set up for each."""

import asyncio
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from bob_tui.core.agent.calls import CallRunner
from bob_tui.core.agent.context.gauge import Frame, as_sent
from bob_tui.core.agent.context.keeper import ContextKeeper
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.delegation import Delegation, Parent, library_for, memory_for, tool_specs
from bob_tui.core.agent.delivery import Delivery
from bob_tui.core.agent.gatekeeper import Gatekeeper
from bob_tui.core.agent.line import Budget, Line
from bob_tui.core.agent.loop import Agent, Hooks, Limits
from bob_tui.core.agent.mcp_desk import McpDesk
from bob_tui.core.agent.own_command import run_own_command
from bob_tui.core.agent.prompts import coached_prompt, open_todos, system_prompt
from bob_tui.core.agent.queue import PromptQueue
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.limits import tool_result_chars
from bob_tui.core.options import SessionOptions
from bob_tui.core.tools.base import Tool
from bob_tui.core.tools.road import Road
from bob_tui.core.watchdog import Watchdog

if TYPE_CHECKING:
    from bob_tui.core.agent.coaching.coach import Coach


class Lead:
    def __init__(
        self,
        options: SessionOptions,
        model: ModelLink,
        road: Road,
        conversation: Conversation,
        status: StatusKeeper,
        queue: PromptQueue,
        delegation: Delegation,
        mcp: McpDesk,
    ) -> None:
        self._options = options
        self._model = model
        self._road = road
        self._conversation = conversation
        self._status = status
        self._queue = queue
        self._delegation = delegation
        self._mcp = mcp
        self._continuations = 0
        self._coach: Coach | None = None
        self._coachs_tools: dict[str, Tool[Any]] = {}
        self.delivery = Delivery(model, road, conversation, mcp)
        frame = Frame(
            lambda: model.window,
            self._rules,
            partial(memory_for, road, self._tools),
            partial(tool_specs, road, self._tools),
            partial(library_for, road),
        )
        self.context = ContextKeeper(
            conversation,
            frame,
            lambda: model.settings.context_window,
            road.todos.checklist,
            status.now.context_tokens,
        )
        self.context.on_use = lambda tokens: status.show_model(context_tokens=tokens)

    async def agent(self) -> Agent:
        profile, line = await self._model.require_profile(), self._line()
        await self._mcp.get_ready()
        rounds = self._options.max_rounds
        given = Limits(rounds, "--max-turns") if rounds else None
        limits = given or Limits(profile.max_tool_rounds)
        halt = line.budget.halt if self._options.is_unattended else None
        caller = replace(
            self._road.caller,
            watchdog=line.watchdog,
            gate=Gatekeeper(self._model, self._road, self._conversation, line.budget, halt).gate,
            halted_by=lambda: line.budget.halted_by,
            spawn=lambda *call: self._delegation.spawn(parent, *call),
            catalogue=ChainMap(self._coachs_tools, cast(Any, self._road.caller.catalogue)),
            is_coached=self._is_coached,
        )
        slots = asyncio.Semaphore(self._model.settings.sub_agent.max_concurrent)
        parent = Parent(replace(self._road, caller=caller), line.budget, slots, given)
        self._continuations = 0
        if self._coach:
            self._coach.begin_turn()
        before_step = partial(self._before_step, line.watchdog)
        hooks = Hooks(before_step, self._reason_to_go_on, self._save_blocks, self._is_runaway)
        return Agent(self._conversation, self.context, line, parent.road, limits, hooks)

    async def compact(self, keep: str) -> None:
        await self._model.require_profile()
        line = self._line()
        async with line.watchdog.watching():
            await self.context.compact(line, keep)

    def _line(self) -> Line:
        watchdog = Watchdog(self._model.settings.agent.timeout_seconds, "agent.timeoutSeconds")
        budget = Budget(self._options.max_cost, self._status.add_cost)
        return Line(self._model.connect, self._status.show_progress, watchdog, budget)

    def _is_coached(self) -> bool:
        profile = self._model.profile
        return bool(profile and profile.is_coached(self._model.window[0]))

    def _rules(self) -> str:
        role, mode = self._model.prompt[1], self._status.now.mode
        if self._is_coached() and self._coach and self._coach.wants_blocks:
            return coached_prompt(role)
        return system_prompt(role, mode, self._road.workspace.root)

    def _tools(self) -> list[Tool[Any]]:
        if not self._is_coached():
            return self._road.offered()
        from bob_tui.core.agent.coaching.toolbox import shortlist

        return shortlist(self._road.offered(), as_sent(self._conversation))

    async def _before_step(self, watchdog: Watchdog) -> None:
        with watchdog.paused():
            await self._take_prompts()
            if coach := await self._coach_if_due():
                await coach.brief()

    async def _take_prompts(self) -> None:
        await self.delivery.complete()
        while prompts := self._queue.take_for_next_step():
            if prompts[0].is_shell:
                await run_own_command(prompts[0].text, self._road, self._conversation)
                continue
            for prompt in prompts:
                self.delivery.add(prompt)
            await self.delivery.complete()

    async def _coach_if_due(self) -> "Coach | None":
        """Asked each time: the user may pick another model, or an answer reveal its window."""
        self._coachs_tools.clear()
        if not self._is_coached():
            return None
        if not self._coach:
            await asyncio.to_thread(import_module, "bob_tui.core.agent.coaching.coach")
        from bob_tui.core.agent.coaching.coach import Coach
        from bob_tui.core.agent.coaching.toolbox import MORE_TOOLS

        self._coachs_tools[MORE_TOOLS.name] = MORE_TOOLS
        self._coach = self._coach or Coach(self._road, self._conversation, self.delivery)
        return self._coach

    async def _save_blocks(self, runner: CallRunner) -> str:
        coach = await self._coach_if_due()
        return await coach.save_blocks(runner) if coach else ""

    def _is_runaway(self, pieces: Sequence[str]) -> bool:
        return self._coach is not None and self._is_coached() and self._coach.is_runaway(pieces)

    async def _reason_to_go_on(self) -> str:
        coach = await self._coach_if_due()
        nudge = coach.nudge() if coach and not self._queue.ready else ""
        return nudge or await self._todos_to_go_on_with()

    async def _todos_to_go_on_with(self) -> str:
        todos, most = self._road.todos, self._model.settings.agent.max_todo_continuations
        if todos.has_open:
            await todos.refresh()  # a person may have ticked the rest
        user_goes_first = any(not prompt.after_turn for prompt in self._queue.ready)
        if self._road.approvals.was_rejected or user_goes_first or todos.is_parked:
            return ""
        if not todos.has_open or self._status.now.mode != "agent":
            return ""
        if self._continuations >= most:
            self._conversation.notify("info", "Todos are still open. /continue takes them up.")
            return ""
        self._continuations += 1
        self._conversation.notify(
            "info", f"Todos are still open, so BOB goes on ({self._continuations} of {most})."
        )
        return open_todos(todos.checklist(tool_result_chars(self._model.window[0]) // 2))
