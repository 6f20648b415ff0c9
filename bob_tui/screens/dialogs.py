"""The chat's dialogs: one at a time, and the one that puts a missing model or key right."""

from collections.abc import Callable

from bob_tui.core import commands, events
from bob_tui.core.bus import Client
from bob_tui.core.state import NoticeEntry, Status
from bob_tui.screens.dialog import Dialog, Flow, ToDraft
from bob_tui.screens.flows import keys, permissions, pickers, plan

_REMEDIES = {"": "", "key": "set a new key", "passphrase": "unlock your keys"}


class Dialogs:
    def __init__(self, client: Client, status: Callable[[], Status], to_draft: ToDraft) -> None:
        self.remedy_is_due = False
        """It should open by itself, once."""
        self._question_is_due = False
        self._client = client
        self._status = status
        self._to_draft = to_draft
        self._dialog: Dialog | None = None
        self._known = Status()
        self._has_failed_turn = False

    @property
    def is_due(self) -> bool:
        return self._question_is_due or self.remedy_is_due

    @property
    def remedy(self) -> str:
        status = self._status()
        if status.busy or not status.task_id:
            return ""
        if not status.profile:
            return "set up a model"
        return _REMEDIES[status.remedy] or "carry out the plan in Agent mode" * bool(status.plan)

    def apply(self, event: events.Event) -> None:
        before, now = self._known, self._status()
        self._known = now
        match event:
            case events.EntryAdded(NoticeEntry(_, level, text)) if self._dialog:
                # Such as a device code, which the dialog would hide.
                if level != "info" and not self._dialog.box.question.is_guarded:
                    self._dialog.remark(level, text)
            case events.TurnEnded(result):
                self._has_failed_turn = result.ending in ("failed", "misconfigured")
                self.remedy_is_due |= not now.profile
            case events.Snapshot() if not before.task_id:
                self.remedy_is_due = not now.profile
        self.remedy_is_due |= now.remedy == "passphrase" != before.remedy
        self.remedy_is_due &= bool(self.remedy)
        if now.question != before.question:
            self._question_is_due = bool(now.question)

    async def open_due(self) -> None:
        if self._dialog and not self._dialog.is_over:
            return
        if self._question_is_due:
            self._question_is_due = False
            await self.open(permissions.settle_folder)
        elif self.remedy_is_due:
            self.remedy_is_due = False
            await self.open_remedy()

    async def open(self, flow: Flow) -> None:
        if not self._dialog or self._dialog.is_over:
            self._dialog = Dialog(self._client, self._status, self._to_draft)
            await self._dialog.open(flow)

    async def open_key(self) -> None:
        await self.open(self._take_key)

    async def open_remedy(self) -> None:
        status = self._status()
        is_plan = status.plan and status.profile and not status.remedy
        await self.open(plan.answer_plan if is_plan else self._put_right)

    async def _take_key(self, dialog: Dialog) -> None:
        profile = self._status().profile
        await (keys.replace_key(dialog, profile) if profile else pickers.pick_model(dialog))

    async def _put_right(self, dialog: Dialog) -> None:
        is_locked = self._status().remedy == "passphrase"
        await (keys.unlock(dialog) if is_locked else self._take_key(dialog))
        if self._has_failed_turn and self._status().can_continue:
            self._client.send(commands.Continue())
