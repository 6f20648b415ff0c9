"""Pending approvals, and what the user has granted for this task. Grants are never saved."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from bob_tui.core.bus import Publish
from bob_tui.core.events import ApprovalRequested, ApprovalResolved, HandOverRequested
from bob_tui.core.frozen import frozen
from bob_tui.core.overviews import Permission
from bob_tui.core.state import Approval, Choice

# One count for all agents and sessions, so that a late answer cannot meet another approval.
APPROVAL_IDS = count()


@frozen
class Decision:
    choice: Choice = "once"
    note: str = ""
    left_out: tuple[int, ...] = ()
    edited: str | None = None
    """Not an answer yet: the user wants to be asked about this content instead."""


class Approvals:
    def __init__(self, publish: Publish, auto_approve: Callable[[], bool]) -> None:
        self.grants: list[Permission] = []
        self.was_rejected = False
        """Whether the user has rejected something in this turn."""
        self._publish = publish
        self._auto_approve = auto_approve
        self._pending: dict[int, tuple[Approval, asyncio.Future[Decision]]] = {}
        self._hand_overs: dict[int, asyncio.Future[tuple[int, str]]] = {}

    @property
    def pending(self) -> tuple[Approval, ...]:
        return tuple(approval for approval, _ in self._pending.values())

    def is_granted(self, approval: Approval) -> bool:
        if approval.host and Permission("private host", approval.host) in self.grants:
            return True
        is_covered = any(grant in self.grants for grant in _grants_for(approval).values())
        return not approval.always_asks and (self._auto_approve() or is_covered)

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
        approval = self._find(approval_id)
        if approval is None or choice not in approval.choices:
            return
        self.was_rejected |= choice in ("reject", "revert") or bool(approval.left_out)
        if grant := _grants_for(approval).get(choice):
            self.grants.append(grant)
        self._answer(approval_id, Decision(choice, note.strip(), approval.left_out))
        self.release_granted()

    def choose_hunks(self, approval_id: int, left_out: Sequence[int]) -> None:
        if (approval := self._find(approval_id)) and approval.change:
            known = set(left_out).intersection(range(len(approval.change.hunks)))
            _, answer = self._pending[approval_id]
            self._pending[approval_id] = replace(approval, left_out=tuple(sorted(known))), answer

    def edit(self, approval_id: int, text: str) -> None:
        approval = self._find(approval_id)
        if approval and approval.change and approval.change.kind != "delete":
            self._answer(approval_id, Decision(edited=text))

    def release_granted(self) -> None:
        for approval in filter(self.is_granted, self.pending):
            self._answer(approval.id, Decision(left_out=approval.left_out))

    async def hand_over(self, number: int, command: str, argv: Sequence[str]) -> tuple[int, str]:
        self._hand_overs[number] = asyncio.get_running_loop().create_future()
        self._publish(HandOverRequested(number, command, tuple(argv)))
        try:
            return await self._hand_overs[number]
        finally:
            del self._hand_overs[number]

    def finish_hand_over(self, number: int, exit_code: int, output: str) -> None:
        if (ended := self._hand_overs.get(number)) and not ended.done():
            ended.set_result((exit_code, output))

    def _find(self, approval_id: int) -> Approval | None:
        return self._pending[approval_id][0] if approval_id in self._pending else None

    def _answer(self, approval_id: int, decision: Decision) -> None:
        _, answer = self._pending[approval_id]
        if not answer.cancelled():
            answer.set_result(decision)
        self._withdraw(approval_id)

    def _withdraw(self, approval_id: int) -> None:
        if self._pending.pop(approval_id, None):
            self._publish(ApprovalResolved(approval_id))


def _grants_for(approval: Approval) -> dict[Choice, Permission]:
    group = Permission("group", approval.group)
    if approval.host:
        host = Permission("private host" if approval.always_asks else "host", approval.host)
        return {"group": group, "once": host}
    if approval.mcp_tool:
        return {"command": Permission("mcp tool", approval.mcp_tool)}
    # The same command does something else in another folder.
    return {"group": group, "command": Permission("command", approval.command, approval.folder)}
