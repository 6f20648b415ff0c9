"""What a front end can tell a session to do."""

from bob_tui.core.state import Choice, Mode
from bob_tui.core.wire import record


@record
class SubmitPrompt:
    """Start a turn. During one, deliver the text at its next step, or after it."""

    text: str
    after_turn: bool = False


@record
class WithdrawPrompt:
    queued_id: int


@record
class Continue:
    """Go on with a turn that stopped early, or else with the queue."""


@record
class Interrupt:
    pass


@record
class ResolveApproval:
    approval_id: int
    choice: Choice
    note: str = ""


@record
class SetMode:
    mode: Mode


@record
class NextMode:
    """Relative, like the toggle below: a front end's copy of the state lags behind fast keys."""


@record
class SetAutoApprove:
    enabled: bool


@record
class ToggleAutoApprove:
    pass


@record
class SetTrust:
    trusted: bool


@record
class PickModel:
    """For this chat, from its next request on. So is the prompt below."""

    profile: str


@record
class PickPrompt:
    name: str


Command = (
    SubmitPrompt
    | WithdrawPrompt
    | Continue
    | Interrupt
    | ResolveApproval
    | SetMode
    | NextMode
    | SetAutoApprove
    | ToggleAutoApprove
    | SetTrust
    | PickModel
    | PickPrompt
)
