"""What the user switches in a chat: the mode, auto-approve, the gate, the model and the prompt."""

from bob_tui.core import commands
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import UsageError
from bob_tui.core.permissions.approvals import Approvals
from bob_tui.core.settings.reviewers import NO_REVIEWERS, enabled_reviewers
from bob_tui.core.state import MODES
from bob_tui.core.wording import listed

UNTRUSTED = "Auto-approve has no effect in a folder that is not trusted; use --trust or /trust."


class Switches:
    def __init__(
        self,
        model: ModelLink,
        status: StatusKeeper,
        conversation: Conversation,
        approvals: Approvals,
    ) -> None:
        self._model = model
        self._status = status
        self._notify = conversation.notify
        self._approvals = approvals

    def next_mode(self) -> None:
        self._status.update(mode=MODES[(MODES.index(self._status.now.mode) + 1) % len(MODES)])

    def set_auto_approve(self, enabled: bool) -> None:
        if enabled and not self._status.now.trusted:
            self._notify("warning", UNTRUSTED)
        elif enabled != self._status.now.auto_approve:
            self._status.update(auto_approve=enabled)
            self._notify("info", f"Auto-approve is {'on' if enabled else 'off'}.")
            self._approvals.release_granted()

    def set_gate(self, enabled: bool) -> None:
        names = [reviewer.name for reviewer in enabled_reviewers(self._model.settings)]
        if enabled and not names:
            self._notify("warning", NO_REVIEWERS)
            return
        self._status.set_gate(enabled)
        checks = f"on. Before a change lands, it goes to {listed(names, 6)}."
        self._notify("info", f"The gate is {checks if enabled else 'off.'}")

    def pick(self, command: commands.PickModel | commands.PickPrompt) -> bool:
        """Return whether the model is picked anew."""
        before = self._model.profile
        try:
            if isinstance(command, commands.PickPrompt):
                self._model.pick_prompt(command.name)
                return False
            self._model.pick_profile(command.profile)
        except UsageError as error:
            self._notify("error", str(error))
            return False
        # Its key is still locked, and a moment without the remedy would let a message through.
        if self._model.profile != before or self._status.now.remedy != "passphrase":
            self._status.update(remedy="")
        return True
