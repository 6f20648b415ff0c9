"""The one road of a valid call: mode, rules, proposal, review gate, approval, apply, record.

No tool decides its own permission, and no failure of a tool escapes as an exception.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from bob_tui.core import crash_log
from bob_tui.core.bus import Publish
from bob_tui.core.changes.tracker import Tracker
from bob_tui.core.changes.watch import CommandWatch
from bob_tui.core.disk_faults import require_workspace
from bob_tui.core.errors import BobError, NeedsUser
from bob_tui.core.frozen import frozen
from bob_tui.core.history import NOTE
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.plans import Plans
from bob_tui.core.library.keeper import Library
from bob_tui.core.library.nested import Briefing
from bob_tui.core.library.shelf import Instructions
from bob_tui.core.limits import tool_result_chars
from bob_tui.core.memory.keeper import Memory
from bob_tui.core.permissions.approvals import APPROVAL_IDS, Approvals, Decision
from bob_tui.core.permissions.policy import Project, Reach, rule_on
from bob_tui.core.reuse import Reuse
from bob_tui.core.sanitise import well_formed
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Approval, Status
from bob_tui.core.storage.records import Step
from bob_tui.core.todos.keeper import TodoList
from bob_tui.core.tools.asking import REJECTED, approval_for, ask, rejection
from bob_tui.core.tools.base import Context, Outcome, Progress, Proposal, Spawn, Tool
from bob_tui.core.tools.catalogue import TOOLS, unavailable
from bob_tui.core.tools.gating import Gate
from bob_tui.core.tools.memory import InMemory
from bob_tui.core.tools.validation import ValidCall
from bob_tui.core.tools.visiting import VisitRejected, Visits
from bob_tui.core.tools.watched import is_harmless, watched
from bob_tui.core.watchdog import Watchdog
from bob_tui.core.wording import abridged, cause_of, listed
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.terminals import Terminals

_OUTSIDE = ("web", "backlog", "mcp")
_ALSO_IN_WORKSPACE = ("run_command", "open_terminal", "plan_submit", "use_skill")
_CAUSE_CHARS = 400


class _Refused(Exception):
    pass


async def _no_spawn(*_: object) -> Outcome:
    raise _Refused("This agent cannot start sub-agents.")


async def _no_gate() -> None:
    return None


@frozen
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
    gate: Callable[[], Awaitable[Gate | None]] = _no_gate
    errand: str = ""
    """A sub-agent's task."""
    halted_by: Callable[[], str] = str
    briefing: Briefing | None = None
    """Without one, it gets no subfolder's instructions."""
    is_coached: Callable[[], bool] = bool


@frozen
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
    library: Library
    access: Access
    plans: Plans
    writing: asyncio.Lock
    """Agents write one at a time, or a command's survey would take another's edit for its own."""
    caller: Caller

    def offered(self) -> list[Tool[Any]]:
        tools = list(self.caller.catalogue.values())
        facts = self.status().mode, self.settings(), self.library.has_skills
        reasons = self._reasons.map(self._unavailable, tools, facts)
        return [tool for tool, reason in zip(tools, reasons, strict=True) if not reason]

    @cached_property
    def _reasons(self) -> Reuse:
        """Each round asks seven times what is offered."""
        return Reuse()

    async def take(self, call: ValidCall, progress: Progress) -> Outcome:
        decision, number = Decision(), next(APPROVAL_IDS)
        call = replace(call, arguments=call.arguments.in_terminal(self.caller.name))
        visits = Visits(self.approvals, self.caller.title, self.caller.watchdog, progress)
        try:
            self._require_available(call)
            loop = asyncio.get_running_loop()
            prepare = partial(self._prepare, call, number, loop, progress, visits)
            reach, proposal, approval, asks = await asyncio.to_thread(prepare)
            nested = await self._instructions_for(call, reach)
            with self.caller.watchdog.paused():
                checked = await self._past_gate(approval, reach, progress, asks=asks)
                if isinstance(checked, Outcome):
                    return checked
                if (asks or checked.always_asks) and not self.approvals.is_granted(checked):
                    checked = replace(checked, asker=self.caller.title)
                    decision, proposal = await ask(self.approvals, checked, proposal, progress)
            if decision.choice == "reject":
                outcome = rejection(checked, decision)
            else:
                progress("running")
                outcome, steps = await self._apply(call, proposal, reach, number, decision)
                outcome = await self._looked_back(outcome, _deed(call, reach), steps, progress)
                outcome = self._briefed(outcome, nested)
        except VisitRejected:
            outcome = REJECTED
        except _Refused as refusal:
            outcome = Outcome(f"Refused: {refusal}", "refused", "rejected")
        except (BobError, OSError, ValueError) as error:
            # A key, a setting or a service is the user's to put right, not the model's.
            cause = self._cause(error)
            is_for_user = call.tool.group in _OUTSIDE or isinstance(error, NeedsUser)
            shown = abridged(cause, _CAUSE_CHARS) * is_for_user
            outcome = Outcome(f"Error: {cause}", "failed", "error", shown=well_formed(shown))
        except Exception as error:
            outcome = Outcome(await asyncio.to_thread(crash_log.report, error), "failed", "error")
        notes = "".join(NOTE + note for note in (decision.note, *visits.notes) if note)
        return replace(outcome, text=well_formed(outcome.text + notes))

    def _cause(self, error: Exception) -> str:
        if isinstance(error, OSError) and isinstance(error.filename, str):
            return f"{self.workspace.show(Path(error.filename))}: {cause_of(error)}."
        return cause_of(error)

    def _unavailable(self, tool: Tool[Any]) -> str:
        if self.caller.catalogue.get(tool.name) is not tool:
            return f"A reviewer only reads, and was not given {tool.name}."
        if tool.group == "skill" and not self.library.has_skills:
            return "There are no skills."
        is_given = self.caller.tools is None or tool.name in self.caller.tools
        reason = unavailable(tool, self.status().mode, self.settings())
        return reason or ("" if is_given else f"This sub-agent was not given {tool.name}.")

    def _require_available(self, call: ValidCall) -> None:
        if self.caller.halted_by():
            raise _Refused("The turn has been stopped.")
        if reason := self._unavailable(call.tool):
            raise _Refused(reason)

    def _require_workspace(self, call: ValidCall) -> None:
        """Blocks. What does not touch files goes on, so that commands can be read and ended."""
        tool = call.tool
        if tool.group in ("read", "edit", "memory") or tool.name in _ALSO_IN_WORKSPACE:
            require_workspace(self.workspace.root)

    def _reach(self, call: ValidCall) -> Reach:
        if isinstance(call.arguments, InMemory):
            return Reach(call.arguments.place_in(self.memory.folder), only_reads=call.tool.reads)
        if call.tool.group in _OUTSIDE:
            return Reach(self.workspace.locate("."), only_reads=call.tool.reads)
        reach = call.arguments.reach(self.workspace, self.terminals)
        # Git would show the whole repository that a skill lies in.
        in_skill = call.tool.name != "git_read" and self.library.is_in_skill(reach.place)
        return replace(reach, in_skill=in_skill)

    def _prepare(
        self,
        call: ValidCall,
        number: int,
        loop: asyncio.AbstractEventLoop,
        progress: Progress,
        visits: Visits,
    ) -> tuple[Reach, Proposal, Approval, bool]:
        """The last says whether the rules want the approval to be asked."""
        self._require_workspace(call)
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
            library=self.library,
            access=self.access,
            plans=self.plans,
            permit=visits.permit,
            checks_syntax=self.caller.is_coached(),
        )
        proposal = call.tool.propose(call.arguments, context)
        approval = approval_for(number, call, reach, ruling, proposal, settings, project)
        return reach, proposal, approval, ruling.verdict != "runs"

    async def _instructions_for(self, call: ValidCall, reach: Reach) -> list[Instructions]:
        if not (self.caller.briefing and call.tool.group in ("read", "edit", "execute")):
            return []
        return await asyncio.to_thread(self.library.instructions_above, reach.place)

    def _briefed(self, outcome: Outcome, files: Sequence[Instructions]) -> Outcome:
        briefing = self.caller.briefing
        if not (files and briefing and (news := briefing.news(files, self.caller.window()))):
            return outcome
        for source, part in news.items():
            self.library.note_given(source, part)
        text = "\n\n".join((outcome.text, *(part.text for part in news.values())))
        summary = ", ".join(filter(None, (outcome.summary, f"with {listed(list(news), 2)}")))
        return replace(outcome, text=text, summary=summary)

    async def _past_gate(
        self, approval: Approval, reach: Reach, progress: Progress, *, asks: bool
    ) -> Approval | Outcome:
        is_for_reviewers = approval.group == "edit" and not reach.place.secret
        if not (gate := is_for_reviewers and await self.caller.gate()):
            return approval
        will_ask = asks and not self.approvals.is_granted(approval)
        return await gate.check(approval, self.caller.errand, progress, will_ask=will_ask)

    async def _looked_back(
        self, outcome: Outcome, command: str, steps: Sequence[Step], progress: Progress
    ) -> Outcome:
        task, remarks = asyncio.current_task(), ""
        if not (command and steps) or (task and task.cancelling()):
            return outcome
        # The command has run, so an interrupt must not cost its result.
        with suppress(asyncio.CancelledError), self.caller.watchdog.paused():
            if gate := await self.caller.gate():
                remarks = await gate.look_back(command, steps, self.caller.errand, progress)
        return replace(outcome, text=f"{outcome.text}\n\n{remarks}") if remarks else outcome

    async def _apply(
        self, call: ValidCall, proposal: Proposal, reach: Reach, number: int, decision: Decision
    ) -> tuple[Outcome, list[Step]]:
        """Also gives the changes to files that it has made."""
        run, watchdog, writes = proposal.apply, self.caller.watchdog, call.tool.writes_files
        is_attended = decision.choice == "terminal"
        if is_attended and proposal.attended:
            run = partial(
                proposal.attended, partial(self.approvals.hand_over, number, reach.command)
            )
        if call.tool.group == "execute":
            writes = not await asyncio.to_thread(is_harmless, reach.command, self.terminals)
        if writes and (deed := _deed(call, reach)):
            run = partial(watched, run, deed, reach, self.watch, self.tracker)
        async with AsyncExitStack() as held:
            if writes:
                with watchdog.paused():
                    await held.enter_async_context(self.writing)
            if call.tool.has_effects:
                await asyncio.to_thread(self._require_workspace, call)
            self._require_available(call)  # the mode may have changed meanwhile
            if is_attended or call.arguments.times_itself(watchdog.seconds):
                held.enter_context(watchdog.paused())
            steps = self.tracker.journal.steps
            first, outcome = len(steps), await run()
            return outcome, [steps[key] for key in range(first, len(steps))] if writes else []


def _deed(call: ValidCall, reach: Reach) -> str:
    """What could change files behind BOB's back."""
    return call.tool.name if call.tool.group == "mcp" else reach.command
