"""What the loop needs from a model API, whichever protocol it speaks."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from bob_tui.core.history import Message, ToolCall
from bob_tui.core.state import Usage

StopReason = Literal["finished", "length", "filtered"]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ModelRequest:
    system_prompt: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]


@dataclass(frozen=True)
class Piece:
    kind: Literal["answer", "reasoning"]
    text: str


@dataclass(frozen=True)
class Completion:
    stop: StopReason
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None


class Provider(Protocol):
    def stream(self, request: ModelRequest) -> AsyncGenerator[Piece | Completion, None]:
        """Yield pieces and then exactly one completion, or raise `ProviderError`."""

    async def aclose(self) -> None: ...
