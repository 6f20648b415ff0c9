"""What the loop needs from a model API, whichever protocol it speaks."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any, Literal, Protocol

from bob_tui.core.frozen import frozen
from bob_tui.core.history import Message, ToolCall
from bob_tui.core.state import Usage

StopReason = Literal["finished", "length", "filtered"]


@frozen
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@frozen
class ModelRequest:
    system_prompt: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]


@frozen
class Piece:
    kind: Literal["answer", "reasoning"]
    text: str


@frozen
class Discard:
    """The pieces so far do not count."""


@frozen
class Retry:
    attempt: int
    seconds: float
    reason: str


@frozen
class Waiting:
    """What holds the answer up, and for how long if that is known. Empty once it flows."""

    text: str = ""
    seconds: float = 0


@frozen
class Completion:
    stop: StopReason
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    model: str = ""
    """As the server names it, which on Azure is not the deployment's name."""
    replay: str = ""
    origin: str = ""
    cost: float | None = None


Item = Piece | Discard | Retry | Waiting | Completion


class Provider(Protocol):
    def stream(self, request: ModelRequest) -> AsyncGenerator[Item, None]:
        """End with exactly one completion, or raise a `BobError`."""
