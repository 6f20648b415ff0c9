"""Pending approvals, and what the user has granted for this task. Grants are never saved."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from bob_tui.core.bus import Publish
from bob_tui.core.events import ApprovalRequested, ApprovalResolved
from bob_tui.core.state import Approval, Choice, Group


@dataclass(frozen=True)
class Decision:
    approved: bool
    note: str = ""


class Approvals:
    def __init__(self, publish: Publish, auto_approve: Callable[[], bool]) -> None:
        self._publish = publish
        self._auto_approve = auto_approve
        self._pending: dict[int, tuple[Approval, asyncio.Future[Decision]]] = {}
        self._granted_groups: set[Group] = set()
        self._granted_commands: set[str] = set()

    @property
    def pending(self) -> tuple[Approval, ...]:
        return tuple(approval for approval, _ in self._pending.values())

    def is_granted(self, approval: Approval) -> bool:
        return not approval.always_asks and (
            self._auto_approve()
            or approval.group in self._granted_groups
            or approval.command in self._granted_commands
        )

    async def ask(self, approval: Approval) -> Decision:
        answer: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        self._pending[approval.id] = approval, answer
        self._publish(ApprovalRequested(approval))
        try:
            return await answer
        finally:
            self._withdraw(approval.id)

    def resolve(self, approval_id: int, choice: Choice, note: str) -> None:
        """A late or second answer, or a choice that was not offered, does nothing."""
        if approval_id not in self._pending:
            return
        approval, _ = self._pending[approval_id]
        if choice not in approval.choices:
            return
        if choice == "group":
            self._granted_groups.add(approval.group)
        elif choice == "command":
            self._granted_commands.add(approval.command)
        self._answer(approval_id, Decision(choice != "reject", note.strip()))
        self.release_granted()

    def release_granted(self) -> None:
        for approval in filter(self.is_granted, self.pending):
            self._answer(approval.id, Decision(approved=True))

    def _answer(self, approval_id: int, decision: Decision) -> None:
        _, answer = self._pending[approval_id]
        if not answer.cancelled():
            answer.set_result(decision)
        self._withdraw(approval_id)

    def _withdraw(self, approval_id: int) -> None:
        if self._pending.pop(approval_id, None):
            self._publish(ApprovalResolved(approval_id))
