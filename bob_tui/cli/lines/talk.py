"""What every part of the chat shares: the session, the output, and ways to ask the user."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import TypeVar

from bob_tui.cli.lines.keyboard import Keyboard, Piped, Typed
from bob_tui.cli.lines.narrator import Narrator
from bob_tui.cli.lines.printer import Printer
from bob_tui.core.bus import Client
from bob_tui.core.commands import Command, Interrupt
from bob_tui.core.errors import BobError
from bob_tui.core.events import Snapshot, ToolProgressed
from bob_tui.core.queries import GetToolDetail
from bob_tui.core.state import OWN_COMMAND, Status, ToolEntry

GRACE_SECONDS = 0.5

Item = TypeVar("Item")


class NoAnswer(Exception):
    """The user pressed Ctrl+C, the input ended, or the question no longer stands."""


class Leave(Exception):
    """The user has asked to quit."""


class Talk:
    def __init__(
        self, client: Client, before_detach: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        self.before_detach = before_detach
        self.client = client
        self.out = Printer()
        self.news = Narrator(self.out)
        self._changed = asyncio.Event()
        self.keys: Keyboard = (Typed if os.isatty(0) else Piped)(self.out, self.wake)
        self._was_cancelled = False

    @property
    def status(self) -> Status:
        return self.news.status

    @property
    def has_early_line(self) -> bool:
        """A typed message need not wait for an approval. A script's waits for the turn's end."""
        keys = self.keys
        return keys.is_terminal and bool(keys.lines) and not keys.lines[0].can_answer

    def ring(self) -> None:
        if self.keys.is_terminal and self.status.ui and self.status.ui.bell:
            self.out.ring()

    def interrupt(self) -> None:
        self.client.send(Interrupt())

    def wake(self) -> None:
        self._changed.set()

    def cancel_question(self) -> None:
        self._was_cancelled = True
        self.wake()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    async def follow(self) -> None:
        async with aclosing(self.client.subscribe()) as stream:
            async for event in stream:
                self.news.tell(event)
                if isinstance(event, ToolProgressed) and event.entry.name == OWN_COMMAND:
                    await self._tell_output(event.entry)
                self.wake()

    async def _tell_output(self, entry: ToolEntry) -> None:
        if entry.finished and entry.tail:
            self.out.block((await self.client.query(GetToolDetail(entry.id))).text)

    async def catch_up(self) -> Snapshot:
        """Wait until all that the session has done so far is told."""
        async with aclosing(self.client.subscribe()) as stream:
            now = await anext(stream)
        assert isinstance(now, Snapshot)
        await asyncio.sleep(0)
        newest = max((entry.id for entry in now.entries), default=-1)
        await self.until(
            lambda: self.news.next_id > newest or self.status.task_id != now.status.task_id
        )
        return now

    async def send_and_wait(self, command: Command) -> None:
        """For one that the session takes up a moment later, with a line or a turn."""
        before = self.news.next_id, self.news.queue
        self.client.send(command)
        await self.until(lambda: self.status.busy or (self.news.next_id, self.news.queue) != before)

    async def guard(self) -> None:
        """Before a question that comes unasked: what is being typed was not meant for it."""
        if not self.keys.is_deaf:
            await asyncio.sleep(GRACE_SECONDS)
        self.keys.disqualify()

    async def ask(
        self, prompt: str, *, is_guarded: bool = False, stands: Callable[[], bool] = lambda: True
    ) -> str:
        """Lines that cannot answer stay where they are, and are taken as messages afterwards.

        A script's next line answers the question of its own command, but never a guarded one.
        """
        keys, self._was_cancelled = self.keys, False
        takes_any = not (is_guarded or keys.is_terminal)
        waiting = len(keys.lines)

        def answer() -> int | None:
            lines = enumerate(keys.lines)
            return next((index for index, line in lines if takes_any or line.can_answer), None)

        def is_over() -> bool:
            nonlocal waiting
            if self._was_cancelled or not stands() or answer() is not None or keys.is_deaf:
                return True
            if len(keys.lines) > waiting:
                self.out.say("That text is no answer. It is kept, and sent after this question.")
            waiting = len(keys.lines)
            if keys.draft:
                self.show_draft("Finish this line first, or drop it with Ctrl+C: ")
            else:
                self.out.prompt(f"{prompt} ")
            return False

        await self.until(is_over)
        if self._was_cancelled or not stands() or (index := answer()) is None:
            raise NoAnswer
        text = keys.take(index).text.strip()
        if not keys.is_terminal:
            self.out.prompt(f"{prompt} ")
            self.out.append(text)
        return text

    def show_draft(self, prompt: str) -> None:
        self.out.prompt(prompt + self.keys.draft.rpartition("\n")[2])

    async def ask_hidden(self, prompt: str) -> str:
        if not isinstance(self.keys, Typed):
            raise BobError("A secret is only taken from a terminal. See bob secret --help.")
        self.keys.disqualify()
        if self.keys.lines or self.keys.draft:
            self.out.say("What you typed ahead is dropped, as it may be the secret.")
            self.keys.lines.clear()
            self.keys.drop_draft()
        with self.keys.hidden():
            try:
                return await self.ask(f"{prompt} (not shown):")
            finally:
                self.out.end_line()

    async def confirm(
        self, question: str, *, is_guarded: bool = False, stands: Callable[[], bool] = lambda: True
    ) -> bool:
        if is_guarded:
            await self.guard()
        while True:
            answer = await self.ask(f"{question} y or n:", is_guarded=is_guarded, stands=stands)
            if answer.lower() in ("y", "yes", "n", "no"):
                return answer.lower().startswith("y")
            if not self.keys.is_terminal:
                raise BobError("That line was neither y nor n, so nothing was done.")

    async def choose(self, what: str, items: Sequence[Item], rows: Sequence[str]) -> Item:
        self.out.listing(rows)
        if not (answer := await self.ask(f"Number of {what}, or Enter for none:")):
            raise NoAnswer
        return numbered(items, answer)


def numbered(items: Sequence[Item], number: str) -> Item:
    """The item that a listing gave this number."""
    if not items:
        raise BobError("There is nothing to choose from.")
    number = number.strip().removesuffix(".")
    if not (number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(items)):
        raise BobError(f"Give a number from 1 to {len(items)}.")
    return items[int(number) - 1]


def first_word(text: str) -> tuple[str, str]:
    """In lower case, with the rest as it was typed."""
    word, *rest = text.split(maxsplit=1) or [""]
    return word.lower(), "".join(rest).strip()
