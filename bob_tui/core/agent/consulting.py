"""Runs reviewers: the same loop, with tools that only read and no way to ask the user."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bob_tui.core import crash_log
from bob_tui.core.agent.context.gauge import Frame
from bob_tui.core.agent.context.whole import BYTES_A_TOKEN, WholeContext
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.delegation import tool_specs
from bob_tui.core.agent.line import Budget, Line
from bob_tui.core.agent.loop import Agent, Hooks, Limits
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.history import AssistantMessage, ToolResult, UserMessage
from bob_tui.core.providers.base import Completion, Retry, Waiting
from bob_tui.core.review.panel import Question, UnreadableAnswer
from bob_tui.core.settings.model import Profile
from bob_tui.core.settings.reviewers import Reviewer
from bob_tui.core.state import TurnResult
from bob_tui.core.storage.schema import SessionInfo
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.tools.road import Caller, Road
from bob_tui.core.watchdog import Watchdog

T = TypeVar("T")

TOOL_ROUNDS = 6
# The rest of the window is for what the reviewer reads, and for its answer.
_QUESTION_SHARE = 0.6
_RULES_AND_TOOLS_BYTES = 2600
_LEAST_ROOM = 600
_AGAIN = "Your answer {}. Call no tools. Answer with only this JSON object:\n{}"


class Consulting:
    """A `Panel` whose requests are paid from one budget."""

    def __init__(self, model: ModelLink, road: Road, budget: Budget) -> None:
        self._model = model
        self._road = road
        self._budget = budget

    def profile(self, reviewer: Reviewer) -> Profile:
        name = reviewer.profile
        if profile := self._model.settings.find_profile(name) if name else self._model.profile:
            return profile
        raise UsageError(
            f'The reviewer {reviewer.name} is set to the model profile "{name}", which does not '
            "exist. Correct its modelProfileName in the settings."
        )

    def room(self, reviewer: Reviewer) -> int:
        window, _ = self._model.window_of(self.profile(reviewer))
        taken = _RULES_AND_TOOLS_BYTES + len(reviewer.prompt.encode())
        return max(int(window * BYTES_A_TOKEN * _QUESTION_SHARE) - taken, _LEAST_ROOM)

    async def ask(self, reviewer: Reviewer, question: Question[T]) -> T:
        try:
            return await self._ask(reviewer, question)
        except BobError:
            raise
        except Exception as error:
            raise BobError(await asyncio.to_thread(crash_log.report, error)) from None

    async def _ask(self, reviewer: Reviewer, question: Question[T]) -> T:
        model, profile = self._model, self.profile(reviewer)
        window = partial(model.window_of, profile)
        watchdog = Watchdog(model.settings.agent.timeout_seconds, "agent.timeoutSeconds")
        # Where the user wants to be asked before each read, reviewers get none.
        tools = {} if model.settings.workspace.confirm_reads else question.tools
        caller = Caller(lambda: window()[0], watchdog, catalogue=tools, may_ask=False)
        road = replace(self._road, caller=caller)
        # A store that never gets a message never writes.
        blank = SavedSession(SessionInfo("", ""))
        conversation = Conversation(SessionStore(None), lambda _: None, blank, sub_agent=1)
        rules = f"{reviewer.prompt}\n\n{question.rules}"
        context = WholeContext(
            conversation, Frame(window, lambda: rules, str, partial(tool_specs, road))
        )

        def report(item: Waiting | Retry | Completion) -> None:
            if isinstance(item, Retry):
                question.on_wait(item.reason)

        async def before_step() -> None:
            if problem := self._budget.why_to_stop():
                raise BobError(problem)

        line = Line(partial(model.client_for, profile), report, watchdog, self._budget)

        async def answer_to(text: str, rounds: int) -> T:
            conversation.remember(UserMessage(text))
            agent = Agent(conversation, context, line, road, Limits(rounds), Hooks(before_step))
            result = await agent.run()
            context.require_fit()
            read = (m.text for _, m in conversation.unsummarised() if isinstance(m, ToolResult))
            material = "\n".join((question.text, *read))
            return await asyncio.to_thread(
                question.read, _final_text(conversation, result), material
            )

        try:
            return await answer_to(question.text, TOOL_ROUNDS)
        except UnreadableAnswer as fault:
            again = _AGAIN.format(fault, question.form)
        try:
            return await answer_to(again, 1)
        except UnreadableAnswer as fault:
            raise BobError(f"It was asked twice, and its answer {fault}.") from None


def _final_text(conversation: Conversation, result: TurnResult) -> str:
    last = conversation.last_message
    if result.ending == "failed":
        raise BobError(result.problem)
    if not isinstance(last, AssistantMessage):
        raise UnreadableAnswer("is missing")
    if result.ending == "limit":
        raise UnreadableAnswer("was cut off at the output limit (maxOutputTokens)")
    return last.text
