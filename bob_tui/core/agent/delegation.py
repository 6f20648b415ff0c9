"""Runs sub-agents: the same loop with a context of its own, and never more rights."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from bob_tui.core import crash_log
from bob_tui.core.agent.context.gauge import Frame, as_sent
from bob_tui.core.agent.context.keeper import ContextKeeper
from bob_tui.core.agent.conversation import Conversation, after_crash
from bob_tui.core.agent.line import Budget, Line
from bob_tui.core.agent.loop import Agent, Hooks, Limits
from bob_tui.core.agent.prompts import sub_agent_prompt
from bob_tui.core.agent.roster import Roster
from bob_tui.core.agent.sub_agent import SubAgentRun
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import BobError, NeedsUser, Stalled, ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.history import AssistantMessage
from bob_tui.core.library.nested import Briefing
from bob_tui.core.limits import tool_result_chars
from bob_tui.core.progress import SubAgentState
from bob_tui.core.providers.base import ToolSpec
from bob_tui.core.settings.model import Profile
from bob_tui.core.state import Entry
from bob_tui.core.storage.store import PAST_NEWEST, SessionStore
from bob_tui.core.tools.base import Outcome, Tool
from bob_tui.core.tools.catalogue import is_for_mcp, named
from bob_tui.core.tools.road import Road
from bob_tui.core.watchdog import Watchdog
from bob_tui.core.wording import abridged, listed

Offer = Callable[[], Sequence[Tool[Any]]]

_TASK_CHARS = 120


@frozen
class Parent:
    road: Road
    budget: Budget
    slots: asyncio.Semaphore
    limits: Limits | None
    """Those of the command line. Otherwise each agent has its profile's."""
    depth: int = 0
    run: SubAgentRun | None = None


def tool_specs(road: Road, tools: Offer | None = None) -> list[ToolSpec]:
    offered = (tools or road.offered)()
    return [ToolSpec(tool.name, tool.description, tool.parameters) for tool in offered]


def memory_for(road: Road, tools: Offer | None = None) -> str:
    offered = {tool.name for tool in (tools or road.offered)()}
    return road.memory.prompt(road.caller.window(), offered.__contains__)


def library_for(road: Road) -> str:
    with_skills = any(tool.group == "skill" for tool in road.offered())
    return road.library.prompt(road.caller.window(), with_skills=with_skills)


class Delegation:
    def __init__(
        self, model: ModelLink, store: SessionStore, roster: Roster, conversation: Conversation
    ) -> None:
        self.roster = roster
        self._model = model
        self._store = store
        self._conversation = conversation
        self._running: dict[int, tuple[SubAgentRun, asyncio.Task[tuple[SubAgentState, str]]]] = {}

    def cancel(self, key: int) -> None:
        if key in self._running:
            run, work = self._running[key]
            if not work.cancelling():
                run.was_cancelled = True
                work.cancel()

    async def entries(self, key: int) -> tuple[Entry, ...]:
        if key in self._running:
            return self._running[key][0].conversation.newest_page()
        return tuple(map(after_crash, await self._store.entries_before(PAST_NEWEST, key)))

    async def spawn(
        self, parent: Parent, task: str, wanted: Sequence[str], seconds: float | None
    ) -> Outcome:
        settings, above = self._model.settings.sub_agent, parent.road.caller
        tools, withheld = self._tools(parent, wanted or settings.tools)
        profile = self._profile()
        key = self.roster.add(
            parent.run.key if parent.run else 0,
            self._conversation.last_prompt_id,
            abridged(task, _TASK_CHARS),
        )
        setting = "the call's timeout" if seconds else "subAgent.timeoutSeconds"
        watchdog = Watchdog(seconds or settings.timeout_seconds, setting)
        run = SubAgentRun(key, self.roster, self._store, parent.slots, watchdog)
        run.conversation.add_prompt(task, starts_turn=True)
        work = asyncio.create_task(self._work(parent, run, profile, tools))
        self._running[key] = run, work
        with above.watchdog.paused(), parent.run.delegating() if parent.run else nullcontext():
            try:
                await asyncio.wait([work])
            except asyncio.CancelledError:  # the parent still gets what was found
                if not work.cancelling():
                    work.cancel()
                await asyncio.wait([work])
        del self._running[key]
        why = "The user cancelled it." if run.was_cancelled else "The turn was interrupted."
        state: SubAgentState
        state, text = ("cancelled", why) if work.cancelled() else work.result()
        outcome = run.finish(state, text, tool_result_chars(above.window()))
        note = f"\n\n[It was not given {listed(withheld)}.]" if withheld and wanted else ""
        return replace(outcome, text=outcome.text + note)

    def _profile(self) -> Profile:
        settings = self._model.settings
        name = settings.sub_agent.model
        if profile := settings.find_profile(name) if name else self._model.profile:
            return profile
        raise NeedsUser(f'subAgent.model names no profile: "{name}". The user must correct it.')

    def _tools(self, parent: Parent, wanted: Sequence[str]) -> tuple[frozenset[str], list[str]]:
        """Those that it gets, and the wishes that come to nothing."""
        catalogue = parent.road.caller.catalogue
        if unknown := [name[:64] for name in wanted if not (named(name) or is_for_mcp(name))]:
            groups = ", ".join(dict.fromkeys(tool.group for tool in catalogue.values()))
            raise ToolError(f"No tool is named {listed(unknown)}. Name tools, or groups: {groups}.")
        # The todo list and the plan are the main agent's.
        allowed = {
            tool.name for tool in parent.road.offered() if tool.group not in ("todo", "planning")
        }
        if parent.depth + 1 >= self._model.settings.sub_agent.max_depth:
            allowed -= set(named("subagent"))
        asked = {tool for name in (*wanted, "subagent", "skill") for tool in named(name, catalogue)}
        withheld = [name for name in wanted if allowed.isdisjoint(named(name, catalogue))]
        return frozenset(allowed & asked), withheld

    async def _work(
        self, parent: Parent, run: SubAgentRun, profile: Profile, tools: frozenset[str]
    ) -> tuple[SubAgentState, str]:
        name = f"sub-agent {run.key}"
        try:
            result = await self._agent(parent, run, profile, tools, name).run()
        except BobError as error:
            return "timed out" if isinstance(error, Stalled) else "failed", str(error)
        except Exception as error:
            return "failed", await asyncio.to_thread(crash_log.report, error)
        finally:
            terminals = parent.road.terminals
            if any(t.name == name and not t.running for t in terminals.overview()):
                with suppress(ToolError):  # the user may just have closed it
                    await asyncio.to_thread(terminals.close, name)
        has_answered = isinstance(run.conversation.last_message, AssistantMessage)
        if result.ending == "completed" and has_answered:
            return "done", result.answer
        return "failed", result.problem or "It ended without an answer."

    def _agent(
        self, parent: Parent, run: SubAgentRun, profile: Profile, tools: frozenset[str], name: str
    ) -> Agent:
        model, window = self._model, partial(self._model.window_of, profile)
        caller = replace(
            parent.road.caller,
            window=lambda: window()[0],
            watchdog=run.watchdog,
            spawn=lambda *call: self.spawn(as_parent, *call),
            tools=tools,
            name=name,
            briefing=Briefing(partial(as_sent, run.conversation)),
            errand=run.conversation.first_request()[0],
            title=f"{name.capitalize()}: {self.roster.get(run.key).task}",
        )
        road = replace(parent.road, caller=caller)
        as_parent = replace(parent, road=road, depth=parent.depth + 1, run=run)
        can_write = any(caller.catalogue[tool].writes_files for tool in tools)
        frame = Frame(
            window,
            partial(sub_agent_prompt, road.workspace.root, can_write=can_write),
            lambda: memory_for(road) if can_write else "",
            partial(tool_specs, road),
            partial(library_for, road),
        )
        context = ContextKeeper(run.conversation, frame, lambda: model.settings.context_window)
        line = Line(partial(model.client_for, profile), run.report, run.watchdog, parent.budget)

        async def before_step() -> None:
            await run.take_slot()
            if problem := parent.budget.why_to_stop():  # others spend while it waits
                raise BobError(problem)

        limits = parent.limits or Limits(profile.max_tool_rounds)
        return Agent(run.conversation, context, line, road, limits, Hooks(before_step))
