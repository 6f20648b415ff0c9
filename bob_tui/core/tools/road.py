"""The one road of a valid call: mode, rules, proposal, approval, apply, record.

No tool decides its own permission, and no failure of a tool escapes as an exception.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

from bob_tui.core import crash_log
from bob_tui.core.bus import Publish
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.watch import CommandWatch
from bob_tui.core.errors import BobError
from bob_tui.core.history import NOTE
from bob_tui.core.hunks import without_hunks
from bob_tui.core.limits import tool_result_chars
from bob_tui.core.memory.keeper import Memory
from bob_tui.core.permissions.approvals import APPROVAL_IDS, Approvals, Decision
from bob_tui.core.permissions.policy import Project, Reach, rule_on
from bob_tui.core.sanitise import well_formed
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Approval, Status, ToolState
from bob_tui.core.todos.keeper import TodoList
from bob_tui.core.tools.asking import approval_for
from bob_tui.core.tools.base import Context, Outcome, Proposal, Spawn, Tool
from bob_tui.core.tools.catalogue import TOOLS, unavailable
from bob_tui.core.tools.memory import InMemory
from bob_tui.core.tools.validation import ValidCall
from bob_tui.core.tools.watched import is_harmless, watched
from bob_tui.core.watchdog import Watchdog
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.terminals import Terminals

_REJECTED = Outcome(
    "The call was rejected and did not run. Do not try it another way.", "rejected", "rejected"
)


class Progress(Protocol):
    def __call__(self, state: ToolState, tail: str = "") -> None: ...


class _Refused(Exception):
    pass


async def _no_spawn(*_: object) -> Outcome:
    raise _Refused("This agent cannot start sub-agents.")


@dataclass(frozen=True)
class Caller:
    """What differs from one agent to another."""

    window: Callable[[], int]
    watchdog: Watchdog = field(default_factory=Watchdog)
    spawn: Spawn = _no_spawn
    tools: frozenset[str] | None = None
    """All that a sub-agent may use. The mode and the settings can withhold those too."""
    name: str = ""
    """A sub-agent's, and that of its default terminal."""
    title: str = ""
    catalogue: Mapping[str, Tool[Any]] = field(default_factory=lambda: TOOLS)
    """A reviewer has its own tools, under the usual names."""
    may_ask: bool = True


@dataclass(frozen=True)
class Road:
    workspace: Workspace
    terminals: Terminals
    tracker: Tracker
    watch: CommandWatch
    settings: Callable[[], Settings]
    project: Callable[[], Project]
    approvals: Approvals
    status: Callable[[], Status]
    publish: Publish
    memory: Memory
    todos: TodoList
    writing: asyncio.Lock
    """Agents write one at a time, or a command's survey would take another's edit for its own."""
    caller: Caller

    def offered(self) -> list[Tool[Any]]:
        return [tool for tool in self.caller.catalogue.values() if not self._unavailable(tool)]

    async def take(self, call: ValidCall, progress: Progress) -> Outcome:
        decision, call_number = Decision(), next(APPROVAL_IDS)
        call = replace(call, arguments=call.arguments.in_terminal(self.caller.name))
        try:
            self._require_available(call)
            loop = asyncio.get_running_loop()
            prepare = partial(self._prepare, call, call_number, loop, progress)
            reach, proposal, approval = await asyncio.to_thread(prepare)
            if approval and not self.approvals.is_granted(approval):
                progress("asking")
                with self.caller.watchdog.paused():
                    approval = replace(approval, asker=self.caller.title)
                    decision, proposal = await self._ask(approval, proposal)
            outcome = _REJECTED
            if decision.choice != "reject":
                progress("running")
                outcome = await self._apply(call, proposal, reach, call_number, decision)
        except _Refused as refusal:
            outcome = Outcome(f"Refused: {refusal}", "refused", "rejected")
        except (BobError, OSError, ValueError) as error:
            outcome = Outcome(f"Error: {error}", "failed", "error")
        except Exception as error:
            outcome = Outcome(await asyncio.to_thread(crash_log.report, error), "failed", "error")
        note = NOTE + decision.note if decision.note else ""
        return replace(outcome, text=well_formed(outcome.text + note))

    def _unavailable(self, tool: Tool[Any]) -> str:
        if self.caller.catalogue.get(tool.name) is not tool:
            return f"A reviewer only reads, and was not given {tool.name}."
        is_given = self.caller.tools is None or tool.name in self.caller.tools
        reason = unavailable(tool, self.status().mode, self.settings())
        return reason or ("" if is_given else f"This sub-agent was not given {tool.name}.")

    def _require_available(self, call: ValidCall) -> None:
        if reason := self._unavailable(call.tool):
            raise _Refused(reason)

    def _reach(self, call: ValidCall) -> Reach:
        if isinstance(call.arguments, InMemory):
            return Reach(call.arguments.place_in(self.memory.folder), only_reads=call.tool.reads)
        return call.arguments.reach(self.workspace, self.terminals)

    def _prepare(
        self, call: ValidCall, number: int, loop: asyncio.AbstractEventLoop, progress: Progress
    ) -> tuple[Reach, Proposal, Approval | None]:
        reach, settings = self._reach(call), self.settings()
        project = (
            self.project() if reach.command else Project(self.workspace, self.status().trusted)
        )
        ruling = rule_on(call.tool.group, reach, settings, project)
        if ruling.verdict == "refused" or not (ruling.verdict == "runs" or self.caller.may_ask):
            raise _Refused(ruling.reason)

        def on_loop(function: Callable[..., None], *arguments: object) -> None:
            loop.call_soon_threadsafe(function, *arguments)

        context = Context(
            self.workspace,
            self.terminals,
            self.tracker,
            settings,
            reach.place,
            may_quote=rule_on("read", Reach(reach.place), settings, project).verdict == "runs",
            result_chars=tool_result_chars(self.caller.window()),
            show_output=lambda tail: on_loop(progress, "running", tail),
            publish=lambda event: on_loop(self.publish, event),
            memory=self.memory,
            todos=self.todos,
            spawn=self.caller.spawn,
        )
        proposal = call.tool.propose(call.arguments, context)
        if ruling.verdict == "runs":
            return reach, proposal, None
        approval = approval_for(number, call, reach, ruling, proposal, settings, project)
        return reach, proposal, approval

    async def _ask(self, approval: Approval, proposal: Proposal) -> tuple[Decision, Proposal]:
        """Return the answer, and the proposal as the user has left it."""
        while True:
            decision, change = await self.approvals.ask(approval), proposal.change
            is_altered = decision.left_out or decision.edited is not None
            if not (change and is_altered) or decision.choice == "reject":
                return decision, proposal
            text = decision.edited
            if text is None:
                text = await asyncio.to_thread(without_hunks, change, set(decision.left_out))
            is_nothing = text == change.before and (
                change.kind == "edit" or decision.edited is None
            )
            if is_nothing or not proposal.amend:
                return replace(decision, choice="reject"), proposal
            proposal = await asyncio.to_thread(proposal.amend, text)
            if decision.edited is None:
                return decision, proposal
            approval = replace(approval, change=proposal.change, is_edited=True)

    async def _apply(
        self, call: ValidCall, proposal: Proposal, reach: Reach, number: int, decision: Decision
    ) -> Outcome:
        run, watchdog, writes = proposal.apply, self.caller.watchdog, call.tool.writes_files
        is_attended = decision.choice == "terminal"
        if is_attended and proposal.attended:
            run = partial(
                proposal.attended, partial(self.approvals.hand_over, number, reach.command)
            )
        if call.tool.group == "execute":
            writes = not await asyncio.to_thread(is_harmless, reach.command, self.terminals)
        if writes and reach.command:
            run = partial(watched, run, reach, self.watch, self.tracker)
        async with AsyncExitStack() as held:
            if writes:
                with watchdog.paused():
                    await held.enter_async_context(self.writing)
            self._require_available(call)  # the mode may have changed meanwhile
            if is_attended or call.arguments.times_itself(watchdog.seconds):
                held.enter_context(watchdog.paused())
            return await run()
