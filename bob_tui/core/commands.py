"""What a front end can tell a session to do."""

from bob_tui.core.reviews import ReviewRequest
from bob_tui.core.state import Choice, Mode
from bob_tui.core.wire import record


@record
class SubmitPrompt:
    """Start a turn. During one, deliver the text at its next step, or after it.

    The session looks after mentions, the user's own commands, skills and a leading "!".
    """

    text: str
    after_turn: bool = False
    piped: str = ""
    """It follows the text, and nothing in it has a special meaning."""


@record
class WithdrawPrompt:
    queued_id: int


@record
class HoldPrompt:
    """The queue drains past it until `EditPrompt` or `Continue`."""

    queued_id: int


@record
class EditPrompt:
    """It ends a hold. None leaves the text as it was, and an empty one withdraws the prompt."""

    queued_id: int
    text: str | None = None


@record
class MovePrompt:
    queued_id: int
    places: int
    """Negative towards the front."""


@record
class SendPromptNow:
    """At the agent's next step, or at once if it is idle."""

    queued_id: int


@record
class AnswerPlan:
    """Carry out the plan of `Status.plan` in agent mode, or stay in plan mode."""

    carry_out: bool


@record
class Continue:
    """Go on with a turn that stopped early, or else with the queue."""

    with_tasks: bool = False
    """Take up the open todos and the lines of TASKS.md too."""


@record
class Compact:
    keep: str = ""
    """What the summary must not leave out."""


@record
class ClearConversation:
    pass


@record
class InitMemory:
    """Start a turn that explores the project and writes its memory files."""


@record
class CancelSubAgent:
    key: int


@record
class SetAgentSocket:
    """The SSH_AUTH_SOCK of the login that has just attached."""

    path: str


@record
class Interrupt:
    pass


@record
class ResolveApproval:
    approval_id: int
    choice: Choice
    note: str = ""


@record
class ChooseHunks:
    """It holds however the approval is then given, by a grant or auto-approve too."""

    approval_id: int
    left_out: tuple[int, ...]


@record
class EditProposal:
    """The approval is asked again, for this content."""

    approval_id: int
    text: str


@record
class FinishHandOver:
    approval_id: int
    exit_code: int
    output: str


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
class SetGate:
    """For this chat. None switches it over."""

    enabled: bool | None = None


@record
class StartReview:
    """It runs like a turn: `Interrupt` ends it, and `TurnEnded` comes last."""

    request: ReviewRequest = ReviewRequest()


@record
class SetTrust:
    trusted: bool


@record
class PostponeQuestion:
    """The one about the folder. The next start asks again."""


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
    | HoldPrompt
    | EditPrompt
    | MovePrompt
    | SendPromptNow
    | AnswerPlan
    | Continue
    | Compact
    | ClearConversation
    | InitMemory
    | CancelSubAgent
    | SetAgentSocket
    | Interrupt
    | ResolveApproval
    | ChooseHunks
    | EditProposal
    | FinishHandOver
    | SetMode
    | NextMode
    | SetAutoApprove
    | ToggleAutoApprove
    | SetGate
    | StartReview
    | SetTrust
    | PostponeQuestion
    | PickModel
    | PickPrompt
)
