"""The one road of a valid call: mode, rules, proposal, approval, apply.

No tool decides its own permission, and no failure of a tool escapes as an exception.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from bob_tui.core import crash_log
from bob_tui.core.bus import Publish
from bob_tui.core.errors import ToolError
from bob_tui.core.limits import tool_result_chars
from bob_tui.core.permissions.approvals import Approvals, Decision
from bob_tui.core.permissions.policy import Project, Reach, Ruling, rule_on
from bob_tui.core.sanitise import well_formed
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Approval, Choice, Status, ToolState
from bob_tui.core.tools.base import Context, Outcome, Proposal, Tool
from bob_tui.core.tools.catalogue import offered, unavailable
from bob_tui.core.tools.validation import ValidCall
from bob_tui.core.wording import home_relative
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.terminals import Terminals


class Progress(Protocol):
    def __call__(self, state: ToolState, tail: str = "") -> None: ...


class _Refused(Exception):
    pass


@dataclass(frozen=True)
class Road:
    workspace: Workspace
    terminals: Terminals
    settings: Callable[[], Settings]
    approvals: Approvals
    status: Callable[[], Status]
    publish: Publish

    def offered(self) -> list[Tool[Any]]:
        return offered(self.status().mode, self.settings())

    async def take(self, call: ValidCall, call_number: int, progress: Progress) -> Outcome:
        decision = Decision(approved=True)
        try:
            self._require_available(call)
            loop = asyncio.get_running_loop()
            reach, ruling, proposal = await asyncio.to_thread(self._prepare, call, loop, progress)
            if ruling.verdict != "runs":
                approval = _approval(call_number, call, reach, ruling, proposal)
                if not self.approvals.is_granted(approval):
                    progress("asking")
                    decision = await self.approvals.ask(approval)
            if decision.approved:
                self._require_available(call)  # the mode may have changed meanwhile
                progress("running")
                outcome = await proposal.apply()
            else:
                text = "The call was rejected and did not run. Do not try it another way."
                outcome = Outcome(text, "rejected", "rejected")
        except _Refused as refusal:
            outcome = Outcome(f"Refused: {refusal}", "refused", "rejected")
        except (ToolError, OSError, ValueError) as error:
            outcome = Outcome(f"Error: {error}", "failed", "error")
        except Exception as error:
            outcome = Outcome(await asyncio.to_thread(crash_log.report, error), "failed", "error")
        note = f"\n\nNote from the user: {decision.note}" if decision.note else ""
        return replace(outcome, text=well_formed(outcome.text + note))

    def _require_available(self, call: ValidCall) -> None:
        if reason := unavailable(call.tool, self.status().mode, self.settings()):
            raise _Refused(reason)

    def _prepare(
        self, call: ValidCall, loop: asyncio.AbstractEventLoop, progress: Progress
    ) -> tuple[Reach, Ruling, Proposal]:
        reach = call.arguments.reach(self.workspace, self.terminals)
        ruling = rule_on(
            call.tool.group, reach, self.settings(), Project(self.workspace, self.status().trusted)
        )
        if ruling.verdict == "refused":
            raise _Refused(ruling.reason)

        def on_loop(function: Callable[..., None], *arguments: object) -> None:
            loop.call_soon_threadsafe(function, *arguments)

        context = Context(
            self.workspace,
            self.terminals,
            self.settings(),
            reach.place,
            result_chars=tool_result_chars(self.status().context_window),
            show_output=lambda tail: on_loop(progress, "running", tail),
            publish=lambda event: on_loop(self.publish, event),
        )
        return reach, ruling, call.tool.propose(call.arguments, context)


def _approval(
    number: int, call: ValidCall, reach: Reach, ruling: Ruling, proposal: Proposal
) -> Approval:
    always_asks = ruling.verdict == "always asks"
    grants: tuple[Choice, ...] = ("group", "command") if reach.command else ("group",)
    subject, path = call.arguments.subject(), reach.place.shown
    if proposal.change:
        subject = path
    elif not reach.command and path != "." and path not in subject:
        subject += f" → {path}"  # the user judges where a link leads, not its name
    return Approval(
        number,
        call.tool.label,
        subject,
        call.tool.group,
        choices=("once", *(() if always_asks else grants), "reject"),
        reason=ruling.reason,
        always_asks=always_asks,
        change=proposal.change,
        command=reach.command,
        folder=home_relative(reach.place.path) if reach.command else "",
    )
