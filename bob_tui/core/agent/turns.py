"""One turn at a time: how it starts, goes on after a stop, and ends."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from logging import ERROR, INFO

from bob_tui.core import crash_log, events
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.lead import Lead
from bob_tui.core.agent.loop import Agent
from bob_tui.core.agent.own_command import run_own_command
from bob_tui.core.agent.queue import PromptQueue, literal
from bob_tui.core.agent.rewind import Rewinder
from bob_tui.core.agent.status import StatusKeeper
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import BobError, Stalled, UsageError
from bob_tui.core.history import AssistantMessage, UserMessage
from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.logs import log
from bob_tui.core.redaction import redact
from bob_tui.core.state import Ending, QueuedPrompt, TurnResult, is_own_command
from bob_tui.core.storage.catalogue import TITLE_CHARS
from bob_tui.core.tools.base import to_the_end
from bob_tui.core.tools.road import Road
from bob_tui.core.wording import abridged

GO_ON = "Continue from where you stopped."
INTERRUPTED = TurnResult("interrupted", "Interrupted.")


class Turns:
    def __init__(
        self,
        lead: Lead,
        road: Road,
        model: ModelLink,
        conversation: Conversation,
        status: StatusKeeper,
        queue: PromptQueue,
        rewinder: Rewinder,
        *,
        before: Callable[[], Awaitable[None]],
        after: Callable[[], None],
    ) -> None:
        self.running: asyncio.Task[TurnResult] | None = None
        self.last: TurnResult | None = None
        self._lead = lead
        self._road = road
        self._model = model
        self._conversation = conversation
        self._status = status
        self._queue = queue
        self._rewinder = rewinder
        self._before, self._after = before, after
        self._agent: Agent | None = None
        self._is_paused = True
        """The queue is, after a stop and in a resumed chat, until the user sends something."""

    @property
    def is_busy(self) -> bool:
        return self.running is not None or self._rewinder.is_writing

    def submit(self, prompt: QueuedPrompt) -> None:
        if not prompt_fits(prompt.text + prompt.piped):
            self._conversation.notify("error", PROMPT_TOO_LARGE)
        elif not (prompt.text + prompt.piped).strip():
            pass
        elif self.is_busy:
            self._is_paused = False
            self._queue.add(prompt)
        else:
            # Whatever was sent for the next step of a turn that stopped came first.
            earlier = [] if prompt.is_shell else self._queue.take_messages_for_next_step()
            self._start([*earlier, prompt])

    def send_now(self, queued_id: int) -> None:
        if prompt := self._queue.find(queued_id):
            self._queue.put(replace(prompt, after_turn=False, is_held=False))
            self._queue.move(queued_id, -len(self._queue.prompts))
            if not self.is_busy:
                self._start(self._queue.take_for_next_turn())

    def edit_queued(self, queued_id: int, text: str | None) -> None:
        prompt = self._queue.find(queued_id)
        if text and not prompt_fits(text):
            self._conversation.notify("error", PROMPT_TOO_LARGE)
        elif text is not None and not text.strip():
            self._queue.withdraw(queued_id)
        elif prompt and text:
            self._queue.put(
                replace(prompt, text=text, is_held=False, is_shell=is_own_command(text))
            )
        elif prompt:
            self._queue.put(replace(prompt, is_held=False))
        elif text:  # it had gone before the hold came, and what was typed must not be lost
            self._queue.add(QueuedPrompt(0, text, True, is_shell=is_own_command(text)))
        self._drain()

    def _drain(self) -> None:
        if self._queue.ready and not (self.is_busy or self._is_paused):
            self._start(self._queue.take_for_next_turn())

    def answer_plan(self, *, carry_out: bool) -> None:
        plan = self._status.now.plan
        self._status.update(plan="")
        if plan and carry_out:
            self._status.update(mode="agent")
            # As a mention, since the user may have edited the file.
            self.submit(QueuedPrompt(0, f'Carry out the plan @"{plan}"', after_turn=True))

    def go_on(self, tasks: str = "") -> None:
        """`tasks` is a prompt to take the open ones up."""
        if self.is_busy:
            return
        conversation, status, queue = self._conversation, self._status, self._queue
        queue.release_all()
        has_stopped = status.now.can_continue or not (status.info.turn_finished or queue.prompts)
        if queue.prompts and not has_stopped:
            self._is_paused = False
            self._start(queue.take_for_next_turn())
        elif tasks:
            status.update(
                title=status.now.title or abridged(self._road.todos.taken_up[0], TITLE_CHARS)
            )
            self._start([literal(tasks)], logged_as="/continue")
        elif has_stopped:
            # A chat of format 1 has no prompt that the new changes could be taken back to.
            prompts = [] if conversation.checkpoints else [literal(GO_ON)]
            if not prompts and isinstance(conversation.last_message, AssistantMessage):
                conversation.remember(UserMessage(GO_ON))
            self._start(prompts)
        else:
            conversation.notify("info", "There is nothing to continue.")

    def compact(self, keep: str) -> None:
        async def work() -> TurnResult:
            await self._lead.compact(keep)
            return TurnResult("completed")

        self.aside(work)

    def aside(
        self,
        work: Callable[[], Awaitable[TurnResult]],
        on_end: Callable[[TurnResult], None] = lambda _: None,
    ) -> None:
        """Work that is no turn, so one that had stopped early can still go on afterwards."""

        def end(result: TurnResult) -> None:
            on_end(result)
            self._status.show_model(busy=False, waiting="", remedy=result.remedy)

        self._run(work, end)

    def interrupt(self) -> None:
        # A second cancellation would cut short the clean-up after the first.
        if self.running and not self.running.cancelling():
            self.running.cancel()

    def _start(self, prompts: list[QueuedPrompt], logged_as: str = "") -> None:
        """The log reaches later chats, so it must not quote the lines of TASKS.md."""
        if prompts and prompts[0].is_shell:
            self.aside(partial(self._run_own, prompts[0].text))
            return
        self._is_paused = False
        goes_on = self._road.todos.has_open or not self._status.info.turn_finished
        for index, prompt in enumerate(prompts):
            self._lead.delivery.add(prompt, starts_turn=index == 0, goes_on=goes_on)
        words = " ".join(f"{prompt.text} {prompt.piped}" for prompt in prompts)
        title = self._status.now.title or abridged(redact(words), TITLE_CHARS)
        self._road.approvals.was_rejected = False
        work = partial(self._take_turn, logged_as)
        self._run(work, self._end_turn, can_continue=False, title=title, plan="")
        self._status.save_info(turn_finished=False)

    def _run(
        self,
        work: Callable[[], Awaitable[TurnResult]],
        end: Callable[[TurnResult], None],
        **changes: object,
    ) -> None:
        self._agent = None
        self._rewinder.forget_preview()
        self._status.update(busy=True, remedy="", **changes)
        self.running = asyncio.create_task(self._result_of(work))
        self.running.add_done_callback(partial(self._ended, end))

    async def _run_own(self, typed: str) -> TurnResult:
        await run_own_command(typed, self._road, self._conversation)
        return TurnResult("completed")

    async def _take_turn(self, logged_as: str) -> TurnResult:
        first_step = len(self._road.tracker.journal.steps)
        self._agent = await self._lead.agent()
        try:
            return await self._agent.run()
        finally:
            if len(self._road.tracker.journal.steps) > first_step:
                prompt = logged_as or next(iter(self._conversation.newest_requests().values()), "")
                await to_the_end(lambda _: self._log(prompt, first_step))

    def _log(self, prompt: str, first_step: int) -> None:
        steps = self._road.tracker.journal.steps
        paths = dict.fromkeys(steps[key].path for key in range(first_step, len(steps)))
        self._road.memory.log_turn(prompt, list(paths))

    async def _result_of(self, work: Callable[[], Awaitable[TurnResult]]) -> TurnResult:
        try:
            await self._before()
            return await work()
        except asyncio.CancelledError:
            return self._stopped("interrupted", INTERRUPTED.problem)
        except Stalled as error:
            return self._stopped("limit", str(error))
        except BobError as error:
            self._model.is_stale = True
            ending: Ending = "misconfigured" if isinstance(error, UsageError) else "failed"
            return replace(self._stopped(ending, str(error)), remedy=error.remedy)
        except Exception as error:
            return self._stopped("failed", crash_log.report(error))

    def _stopped(self, ending: Ending, problem: str) -> TurnResult:
        return self._agent.result(ending, problem) if self._agent else TurnResult(ending, problem)

    def _ended(self, end: Callable[[TurnResult], None], task: asyncio.Task[TurnResult]) -> None:
        result = INTERRUPTED if task.cancelled() else task.result()
        self.running, self.last = None, result
        if result.plan:
            self._conversation.notify("info", f"The plan is saved as {result.plan}.")
        if result.problem:
            is_error = result.ending in ("failed", "misconfigured")
            self._conversation.notify("error" if is_error else "warning", result.problem)
        log.log(ERROR if result.problem else INFO, "turn %s. %s", result.ending, result.problem)
        end(result)
        self._road.publish(events.TurnEnded(result))
        self._after()
        self._is_paused |= result.ending != "completed"
        self._drain()

    def _end_turn(self, result: TurnResult) -> None:
        completed, was_interrupted = result.ending == "completed", result.ending == "interrupted"
        self._road.todos.is_parked |= was_interrupted or self._road.approvals.was_rejected
        # After an interrupt, a stray Enter must not restart what the user has just stopped.
        can_continue = not (completed or was_interrupted)
        self._status.show_model(
            busy=False,
            can_continue=can_continue,
            waiting="",
            remedy=result.remedy,
            plan=result.plan,
        )
        self._status.save_info(turn_finished=completed, todos_are_parked=self._road.todos.is_parked)
