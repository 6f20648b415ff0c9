"""The agent loop: ask the model, run its calls, repeat. One instance runs one turn."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Protocol

from bob_tui.core.agent.calls import CallRunner
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.line import Line
from bob_tui.core.errors import ProviderError
from bob_tui.core.frozen import frozen
from bob_tui.core.history import AssistantMessage, UserMessage
from bob_tui.core.providers.base import Completion, Discard, ModelRequest, Piece
from bob_tui.core.providers.faults import Fault
from bob_tui.core.sanitise import well_formed
from bob_tui.core.state import Ending, TurnResult, Usage
from bob_tui.core.tools.plan import SubmittedPlan
from bob_tui.core.tools.road import Road
from bob_tui.core.wording import count

OVERFLOWS_IN_A_ROW = 3


@frozen
class Limits:
    rounds: int
    rounds_setting: str = "maxToolRounds"


async def _no_reason() -> str:
    return ""


async def _nothing_saved(_: CallRunner) -> str:
    return ""


@frozen
class Hooks:
    before_step: Callable[[], Awaitable[None]]
    reason_to_go_on: Callable[[], Awaitable[str]] = _no_reason
    """Asked when the model stops. The model is told any answer, and goes on."""
    save_blocks: Callable[[CallRunner], Awaitable[str]] = _nothing_saved
    """May make calls of an answer's code blocks. The model is told any answer, and goes on."""
    is_runaway: Callable[[Sequence[str]], bool] = lambda _: False
    """Asked of an answer's pieces as they come."""


class Context(Protocol):
    """Makes each request from the conversation, within the window."""

    def request(self) -> ModelRequest: ...

    def note_count(self, request: ModelRequest, usage: Usage) -> None: ...

    async def make_room(self, line: Line) -> None: ...

    async def recover(self, line: Line, refused: ModelRequest, fault: Fault) -> None: ...


class Agent:
    def __init__(
        self,
        conversation: Conversation,
        context: Context,
        line: Line,
        road: Road,
        limits: Limits,
        hooks: Hooks,
    ) -> None:
        self._conversation = conversation
        self._context = context
        self._line = line
        self._limits = limits
        self._hooks = hooks
        self._calls = CallRunner(road, conversation)
        self._answer = ""

    async def run(self) -> TurnResult:
        async with self._line.watchdog.watching():
            return await self._work()

    def result(self, ending: Ending, problem: str = "") -> TurnResult:
        usage = self._line.budget.usage
        return TurnResult(ending, problem, self._answer, usage, self._calls.calls_made)

    async def _work(self) -> TurnResult:
        limits, rounds = self._limits, 0
        while rounds < limits.rounds:
            await self._hooks.before_step()
            completion = await self._ask_within_window()
            saved = (
                await self._hooks.save_blocks(self._calls) if completion.stop != "filtered" else ""
            )
            if completion.calls:
                rounds += 1
                cut_off = completion.stop != "finished"
                await self._calls.run(completion.calls, cut_off=cut_off, news=saved)
                if plan := self._calls.plan:
                    return self._present(plan)
            elif saved:
                rounds += 1
                self._conversation.remember(UserMessage(saved, attached=len(saved)))
            elif completion.stop == "finished" and (reason := await self._hooks.reason_to_go_on()):
                self._conversation.remember(UserMessage(reason))
            else:
                return self._conclude(completion)
            if problem := self._line.budget.why_to_stop():
                return self.result("limit", problem)
        done = count(rounds, "tool round")
        return self.result("limit", f"Stopped after {done}, the limit of {limits.rounds_setting}.")

    async def _ask_within_window(self) -> Completion:
        await self._context.make_room(self._line)
        for _ in range(OVERFLOWS_IN_A_ROW):
            request = self._context.request()
            try:
                return await self._ask(request)
            except Fault as fault:
                if fault.kind != "overflow":
                    raise
                await self._context.recover(self._line, request, fault)
        return await self._ask(self._context.request())

    async def _ask(self, request: ModelRequest) -> Completion:
        await self._conversation.saved()  # a crash may lose only the answer that streams
        pieces: dict[str, list[str]] = {"answer": [], "reasoning": []}
        end, is_runaway = None, False
        try:
            async with aclosing(self._line.stream(request)) as stream:
                async for item in stream:
                    if isinstance(item, Piece):
                        # Blank lines before the first word would open an empty entry.
                        if item.text and (pieces[item.kind] or not item.text.isspace()):
                            pieces[item.kind].append(item.text)
                            self._conversation.stream(item.kind, item.text)
                        if is_runaway := self._hooks.is_runaway(pieces["answer"]):
                            end = Completion("finished")
                            break
                    elif isinstance(item, Discard):
                        pieces = {kind: [] for kind in pieces}
                        self._conversation.discard_stream()
                    elif isinstance(item, Completion):
                        end = item
        finally:
            # What the user saw stays in the history, even when the stream was cut.
            self._conversation.end_stream()
            self._keep(*(well_formed("".join(part)) for part in pieces.values()), end=end)
        if end is None:
            raise ProviderError("The answer ended early; try again.")
        if is_runaway:
            self._conversation.notify("warning", "The model repeated itself, so BOB cut it short.")
        if end.usage:
            self._context.note_count(request, end.usage)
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

    def _present(self, plan: SubmittedPlan) -> TurnResult:
        """The history has its text already, in the call."""
        self._answer = plan.markdown
        self._conversation.stream("answer", plan.markdown)
        self._conversation.end_stream()
        return replace(self.result("completed"), plan=plan.path)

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
