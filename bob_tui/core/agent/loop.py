"""The agent loop: ask the model, run its calls, repeat. One instance runs one turn."""

from collections.abc import Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass

from bob_tui.core.agent.calls import CallRunner
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.errors import ProviderError
from bob_tui.core.history import AssistantMessage
from bob_tui.core.limits import CHARS_PER_TOKEN
from bob_tui.core.providers.base import Completion, ModelRequest, Provider, ToolSpec
from bob_tui.core.sanitise import well_formed
from bob_tui.core.settings.model import Profile
from bob_tui.core.state import Ending, TurnResult, Usage
from bob_tui.core.tools.road import Road
from bob_tui.core.wording import count


@dataclass(frozen=True)
class Limits:
    rounds: int
    rounds_setting: str = "maxToolRounds"
    cost: float | None = None


@dataclass(frozen=True)
class Hooks:
    system_prompt: Callable[[], str]
    take_prompts: Callable[[], Iterable[str]]
    """What the user has sent since the last step."""
    count_usage: Callable[[Usage], None]


class Agent:
    def __init__(
        self,
        provider: Provider,
        profile: Profile,
        conversation: Conversation,
        road: Road,
        limits: Limits,
        hooks: Hooks,
    ) -> None:
        self._provider = provider
        self._profile = profile
        self._conversation = conversation
        self._road = road
        self._limits = limits
        self._hooks = hooks
        self._calls = CallRunner(road, conversation)
        self._usage = Usage()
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
            cost = self._profile.cost(self._usage.input_tokens, self._usage.output_tokens)
            if limits.cost is not None and cost is not None and cost >= limits.cost:
                return self.result("limit", f"Stopped at ${cost:.4f}, past --max-cost.")
        rounds = count(limits.rounds, "tool round")
        return self.result(
            "limit", f"Stopped after {rounds}, the limit of {limits.rounds_setting}."
        )

    def result(self, ending: Ending, problem: str = "") -> TurnResult:
        return TurnResult(ending, problem, self._answer, self._usage, self._calls.calls_made)

    async def _ask(self) -> Completion:
        tools = [ToolSpec(t.name, t.description, t.parameters) for t in self._road.offered()]
        messages = tuple(self._conversation.messages)
        request = ModelRequest(self._hooks.system_prompt(), messages, tools)
        pieces: dict[str, list[str]] = {"answer": [], "reasoning": []}
        completion = None
        try:
            async with aclosing(self._provider.stream(request)) as stream:
                async for item in stream:
                    if isinstance(item, Completion):
                        completion = item
                    # Blank lines before the first word would open an empty entry.
                    elif item.text and (pieces[item.kind] or not item.text.isspace()):
                        pieces[item.kind].append(item.text)
                        self._conversation.stream(item.kind, item.text)
        finally:
            # What the user saw stays in the history, even when the stream was cut.
            self._conversation.end_stream()
            text, reasoning = (well_formed("".join(part)) for part in pieces.values())
            calls = completion.calls if completion else ()
            answer = AssistantMessage(text, calls, reasoning, self._profile.model)
            if text or calls:
                self._answer = text or self._answer
                self._conversation.remember(answer)
        if completion is None:
            raise ProviderError("The answer ended early; try again.")
        usage = completion.usage or _estimate(request, answer)
        self._usage += usage
        self._hooks.count_usage(usage)
        if not (text or calls) and completion.stop == "finished":
            self._conversation.notify("warning", "The model ended its turn without an answer.")
        return completion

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


def _estimate(request: ModelRequest, answer: AssistantMessage) -> Usage:
    """For servers that report no usage."""
    sent = len(request.system_prompt) + len(str(request.tools))
    for message in request.messages:
        calls = message.calls if isinstance(message, AssistantMessage) else ()
        sent += len(message.text) + sum(len(call.arguments) for call in calls)
    received = len(answer.text + answer.reasoning) + sum(len(c.arguments) for c in answer.calls)
    return Usage(sent // CHARS_PER_TOKEN, received // CHARS_PER_TOKEN)
