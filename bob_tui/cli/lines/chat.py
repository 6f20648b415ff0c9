"""The chat's one loop: whatever waits for an answer comes first, and then the next line."""

import asyncio
import os
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from bob_tui.cli import console, signals
from bob_tui.cli.lines import models, questions, slash
from bob_tui.cli.lines.approvals import Asking
from bob_tui.cli.lines.outside import hand_over
from bob_tui.cli.lines.printer import in_words
from bob_tui.cli.lines.talk import Leave, NoAnswer, Talk
from bob_tui.core import commands
from bob_tui.core.errors import BobError
from bob_tui.core.limits import PROMPT_TOO_LARGE, prompt_fits

QUIT_WINDOW_SECONDS = 2.0

Step = Callable[[], Awaitable[None]]


class Chat:
    def __init__(self, talk: Talk) -> None:
        self._talk = talk
        self._keys, self._news, self._out = talk.keys, talk.news, talk.out
        self._asking: Asking | None = None
        self._raised: dict[str, object] = {}
        """What was last brought up under each topic, so that nothing is asked twice."""
        self._ctrl_c_at = -QUIT_WINDOW_SECONDS
        self._has_refused_line = False
        self._rung_turns = 0
        self._had_sighup = False
        self._left: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    async def run(self) -> int:
        loop = asyncio.get_running_loop()
        for number in signals.stop_signals():
            loop.add_signal_handler(number, self._take_signal, number)
        following = asyncio.create_task(self._talk.follow())
        conversing = asyncio.create_task(self._converse())
        parts = (following, conversing, self._left)
        self._keys.start()
        try:
            done, _ = await asyncio.wait(parts, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result() or console.DONE
        finally:
            for part in parts:
                part.cancel()
            await asyncio.wait(parts)
            self._keys.stop()
            self._news.end_text()
            self._out.end_line()

    @property
    def was_hung_up(self) -> bool:
        """Not every shell passes the signal on."""
        return self._keys.is_terminal and (self._had_sighup or not os.isatty(0))

    def _take_signal(self, number: int) -> None:
        self._had_sighup |= number == signal.SIGHUP
        if number == signal.SIGINT and self._keys.is_terminal:
            self._take_ctrl_c()
        else:
            self._leave(console.INTERRUPTED)

    def _leave(self, code: int) -> None:
        if not self._left.done():
            self._left.set_result(code)

    def _take_ctrl_c(self) -> None:
        if time.monotonic() - self._ctrl_c_at < QUIT_WINDOW_SECONDS:
            self._leave(console.DONE)
            return
        self._out.after_echo()
        if self._keys.draft:
            self._keys.drop_draft()
            self._out.say("The text is dropped.")
            self._talk.wake()
            return
        self._ctrl_c_at = time.monotonic()
        self._out.say("Press Ctrl+C twice to quit.")
        self._talk.interrupt()
        self._talk.cancel_question()

    async def _converse(self) -> int:
        talk = self._talk
        await talk.until(lambda: talk.status.task_id)
        if self._keys.is_terminal:
            self._out.say("/help lists the commands. Ctrl+D leaves.")
        with suppress(Leave):
            while True:
                await talk.catch_up()
                await talk.until(self._is_due)
                await talk.catch_up()  # the end of a turn is several events
                try:
                    if step := self._next_step():
                        await step()
                except NoAnswer:
                    pass
                except BobError as error:
                    self._has_refused_line = True
                    self._out.quote("Not done:", in_words(str(error)))
        if self._keys.is_terminal:
            return console.INTERRUPTED if self.was_hung_up else console.DONE
        if failed := self._news.failed_turn:
            return console.EXIT_CODES[failed.ending]
        return console.FAILED if self._has_refused_line else console.DONE

    def _is_due(self) -> bool:
        if self._news.ended_turns > self._rung_turns and not self._talk.status.busy:
            self._rung_turns = self._news.ended_turns
            self._talk.ring()
        if self._next_step():
            return True
        if self._keys.is_terminal and self._keys.draft:
            if not self._talk.status.busy or not self._out.is_streaming:
                self._talk.show_draft("More: ")
        elif self._keys.is_terminal and not self._talk.status.busy:
            self._out.prompt("You: ")
        return False

    def _next_step(self) -> Step | None:
        talk, keys, status = self._talk, self._keys, self._talk.status
        if keys.is_terminal and keys.has_ended and not keys.lines:
            return self._end
        if self._news.hand_overs:
            return self._hand_over
        if self._news.approvals:
            return self._take_early_line if talk.has_early_line else self._approve
        if keys.is_terminal and not status.busy:
            if self._is_new("question", status.question):
                return partial(self._raise, "question", status.question, questions.settle_folder)
            # A turn that has failed for want of it brings a remedy up again.
            remedy = status.remedy if status.profile else "model"
            state = remedy and (remedy, status.profile, self._news.ended_turns)
            if self._is_new("remedy", state):
                return partial(self._raise, "remedy", state, _put_right)
        if not status.busy and self._is_new("plan", status.plan):
            return partial(self._raise, "plan", status.plan, questions.offer_plan)
        if keys.lines and (keys.is_terminal or not status.busy):
            return self._take_line
        return self._end if keys.has_ended and not status.busy else None

    def _is_new(self, topic: str, state: object) -> bool:
        if not state:
            self._raised.pop(topic, None)
        return bool(state) and self._raised.get(topic) != state

    async def _raise(
        self, topic: str, state: object, ask: Callable[[Talk], Awaitable[None]]
    ) -> None:
        self._raised[topic] = state
        await ask(self._talk)

    async def _end(self) -> None:
        if self._keys.draft.strip():
            self._out.say("The unfinished text was not sent.")
        raise Leave

    async def _hand_over(self) -> None:
        await hand_over(self._talk, self._news.hand_overs[0])
        self._news.hand_overs.popleft()

    async def _approve(self) -> None:
        if not (self._asking and self._asking.stands()):
            self._asking = Asking(self._talk, next(iter(self._news.approvals.values())))
            self._asking.show()
            self._talk.ring()
            await self._talk.guard()
        else:
            await self._asking.take_line(partial(slash.carry_out, self._talk))

    async def _take_early_line(self) -> None:
        if len(self._keys.lines[0].text.strip()) > 1:
            await self._take_line()
        elif text := self._keys.take().text.strip():
            self._out.say(f'"{text}" was pasted, or came before the question, so it is no answer.')

    async def _take_line(self) -> None:
        talk, text = self._talk, self._keys.take().text
        if not prompt_fits(text):
            raise BobError(PROMPT_TOO_LARGE)
        if not text.strip():
            can_go_on = talk.status.can_continue or self._news.queue
            if can_go_on and self._keys.is_terminal and not talk.status.busy:
                await talk.send_and_wait(commands.Continue())
            return
        if not self._keys.is_terminal:
            self._out.quote("You:", text)
        if not await slash.carry_out(talk, text):
            self._news.just_typed = text.strip()
            await talk.send_and_wait(commands.SubmitPrompt(text))


async def _put_right(talk: Talk) -> None:
    if not talk.status.profile:
        talk.out.say(models.NO_MODEL)
    elif talk.status.remedy == "key":
        talk.out.say("/key sets a new key. Then Enter goes on.")
    else:
        await models.unlock(talk)
        talk.out.say("The keys are unlocked.")
        if talk.news.ended_turns and talk.status.can_continue:
            await talk.send_and_wait(commands.Continue())
