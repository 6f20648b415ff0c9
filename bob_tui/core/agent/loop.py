"""The agent loop: ask the model, run its calls, repeat. One instance runs one turn."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass

from bob_tui.core.agent.calls import CallRunner
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.errors import ProviderError, UsageError
from bob_tui.core.history import AssistantMessage
from bob_tui.core.providers.base import (
    Completion,
    Discard,
    ModelRequest,
    Piece,
    Provider,
    Retry,
    ToolSpec,
    Waiting,
)
from bob_tui.core.sanitise import well_formed
from bob_tui.core.state import Ending, TurnResult, Usage
from bob_tui.core.tools.road import Road
from bob_tui.core.wording import count

NO_PRICES = "--max-cost needs prices; set inputPrice and outputPrice in {}."


@dataclass(frozen=True)
class Limits:
    rounds: int
    rounds_setting: str = "maxToolRounds"
    cost: float | None = None


@dataclass(frozen=True)
class Hooks:
    connect: Callable[[], Awaitable[Provider]]
    """Asked at each step, like the prompt, because the user can pick another at any time."""
    system_prompt: Callable[[], str]
    take_prompts: Callable[[], Iterable[str]]
    """What the user has sent since the last step."""
    report: Callable[[Waiting | Retry | Completion], None]


class Agent:
    def __init__(
        self, conversation: Conversation, road: Road, limits: Limits, hooks: Hooks
    ) -> None:
        self._conversation = conversation
        self._road = road
        self._limits = limits
        self._hooks = hooks
        self._calls = CallRunner(road, conversation)
        self._usage = Usage()
        self._cost = 0.0
        self._answer = ""

    async def run(self) -> TurnResult:
        limits = self._limits
        for _ in range(limits.rounds):
            for text in self._hooks.take_prompts():
                self._conversation.add_prompt(text)
            completion = await self._ask()
            if not completion.calls:
                return self._conclude(completion)
            await self._calls.run(completion.calls, cut_off=completion.stop != "finished")
            if limits.cost is not None and completion.cost is None:
                raise UsageError(NO_PRICES.format("the profile"))
            if limits.cost is not None and self._cost >= limits.cost:
                return self.result("limit", f"Stopped at ${self._cost:.4f}, past --max-cost.")
        rounds = count(limits.rounds, "tool round")
        return self.result(
            "limit", f"Stopped after {rounds}, the limit of {limits.rounds_setting}."
        )

    def result(self, ending: Ending, problem: str = "") -> TurnResult:
        return TurnResult(ending, problem, self._answer, self._usage, self._calls.calls_made)

    async def _ask(self) -> Completion:
        provider = await self._hooks.connect()
        tools = [ToolSpec(t.name, t.description, t.parameters) for t in self._road.offered()]
        messages = tuple(self._conversation.messages)
        request = ModelRequest(self._hooks.system_prompt(), messages, tools)
        pieces: dict[str, list[str]] = {"answer": [], "reasoning": []}
        end = None
        try:
            async with aclosing(provider.stream(request)) as stream:
                async for item in stream:
                    if isinstance(item, Piece):
                        # Blank lines before the first word would open an empty entry.
                        if item.text and (pieces[item.kind] or not item.text.isspace()):
                            pieces[item.kind].append(item.text)
                            self._conversation.stream(item.kind, item.text)
                    elif isinstance(item, Discard):
                        pieces = {kind: [] for kind in pieces}
                        self._conversation.discard_stream()
                    else:
                        end = item if isinstance(item, Completion) else None
                        self._hooks.report(item)
        finally:
            # What the user saw stays in the history, even when the stream was cut.
            self._conversation.end_stream()
            self._keep(*(well_formed("".join(part)) for part in pieces.values()), end=end)
        if end is None:
            raise ProviderError("The answer ended early; try again.")
        self._usage += end.usage or Usage()
        self._cost += end.cost or 0
        if not (pieces["answer"] or end.calls) and end.stop == "finished":
            self._conversation.notify("warning", "The model ended its turn without an answer.")
        return end

    def _keep(self, text: str, reasoning: str, *, end: Completion | None) -> None:
        answer = AssistantMessage(text, reasoning=reasoning)
        if end:
            answer = AssistantMessage(text, end.calls, reasoning, end.model, end.origin, end.replay)
        if text or answer.calls:
            self._answer = text or self._answer
            self._conversation.remember(answer)

    def _conclude(self, completion: Completion) -> TurnResult:
        if completion.stop == "length":
            return self.result(
                "limit", "The answer was cut off; raise maxOutputTokens or the server's window."
            )
        if completion.stop == "filtered":
            return self.result(
                "failed", "The provider's content filter stopped the answer; reword the request."
            )
        return self.result("completed")
