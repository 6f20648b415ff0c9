"""The keys of the queue. It drains meanwhile, so the cursor is on an id and never on a row."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from textual.events import Key

from bob_tui.core import commands
from bob_tui.core.commands import Command
from bob_tui.core.state import QueuedPrompt
from bob_tui.screens.mirror import Mirror
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.grace import GRACE_SECONDS

_MOVES = {"K": -1, "shift+k": -1, "shift+K": -1, "J": 1, "shift+j": 1, "shift+J": 1}
_REMOVING = ("delete", "backspace")
_ACTING = ("enter", "tab", *_REMOVING, *_MOVES)
_ECHO_SECONDS = 0.3
"""How long the session may take to report a message as queued."""

GONE = "A queued message has just been sent, so that key was not taken."


class Queueing:
    def __init__(
        self, send: Callable[[Command], None], composer: Composer, flash: Callable[[str], None]
    ) -> None:
        self.edited: QueuedPrompt | None = None
        self._send = send
        self._composer = composer
        self._flash = flash
        self._task_id = ""
        self._reported: tuple[QueuedPrompt, ...] = ()
        self._prompts: list[QueuedPrompt] = []
        """Ahead of the session's report, for the next key of a burst."""
        self._withdrawn: set[int] = set()
        self._chosen: int | None = None
        self._is_paused = False
        self._drained_at = self._chosen_at = -GRACE_SECONDS
        self._expected, self._expected_until = "", 0.0
        self._has_arrived = asyncio.Event()

    @property
    def has_focus(self) -> bool:
        return self._chosen is not None

    def follow(self, mirror: Mirror) -> None:
        if mirror.status.task_id != self._task_id:
            self._task_id, self._withdrawn = mirror.status.task_id, set()
            for prompt in mirror.queue:
                if prompt.is_held:  # by a terminal that has gone
                    self._send(commands.EditPrompt(prompt.id))
        if mirror.queue is not self._reported:
            self._reported = mirror.queue
            self._take_report([p for p in mirror.queue if p.id not in self._withdrawn])
        self._is_paused = not mirror.status.busy
        self._show()

    def expect(self, text: str) -> None:
        """It has been submitted, and an Up that follows at once should find it."""
        self._expected, self._expected_until = text, time.monotonic() + _ECHO_SECONDS
        self._has_arrived.clear()

    async def enter(self) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(
                self._has_arrived.wait(), self._expected_until - time.monotonic()
            )
        self._choose(len(self._prompts) - 1)
        return self.has_focus

    def leave(self) -> None:
        self._chosen, self._chosen_at = None, -GRACE_SECONDS
        self._show()

    def is_too_soon(self, event: Key) -> bool:
        """Whether the key may be meant for a message that left before the user could notice."""
        is_fresh = self._drained_at <= self._chosen_at
        return event.key in _ACTING and is_fresh and event.time < self._drained_at + GRACE_SECONDS

    def take_key(self, key: str) -> bool:
        if (row := self._row(self._chosen)) is None:
            return False
        prompt = self._prompts[row]
        if key == "escape" or (key == "down" and prompt is self._prompts[-1]):
            self.leave()
        elif key in ("up", "down"):
            self._choose(max(row - 1, 0) if key == "up" else row + 1)
        elif key == "enter":
            self._begin_edit(prompt)
        elif key == "tab":
            self._send(commands.SendPromptNow(prompt.id))
        elif key in _REMOVING:
            self._send(commands.WithdrawPrompt(prompt.id))
            self._withdrawn.add(self._prompts.pop(row).id)
            self._choose(min(row, len(self._prompts) - 1))
        elif key in _MOVES:
            self._send(commands.MovePrompt(prompt.id, _MOVES[key]))
            self._prompts.insert(max(row + _MOVES[key], 0), self._prompts.pop(row))
            self._show()
        else:
            return False
        return True

    def end_edit(self, text: str | None) -> None:
        """None leaves the message as it was."""
        if prompt := self.edited:
            self._send(commands.EditPrompt(prompt.id, None if text == prompt.text else text))
            if text and text != prompt.text:
                self.expect(text)
            elif text == "":
                self._withdrawn.add(prompt.id)
                self._prompts = [each for each in self._prompts if each.id != prompt.id]
            self.edited = None
            self._composer.give_back()
            self._show()

    def _begin_edit(self, prompt: QueuedPrompt) -> None:
        self._send(commands.HoldPrompt(prompt.id))
        self.edited = prompt
        self._composer.lend(
            prompt.text,
            "Editing a queued message",
            "Enter saves · Esc cancels",
            placeholder="Enter now removes it from the queue",
        )
        self.leave()

    def _take_report(self, prompts: list[QueuedPrompt]) -> None:
        row = self._row(self._chosen)
        gone = {prompt.id for prompt in self._prompts} - {prompt.id for prompt in prompts}
        self._prompts = prompts
        if any(prompt.text == self._expected for prompt in prompts):
            self._has_arrived.set()
        if gone:
            self._drained_at = time.monotonic()
        if row is not None and self._chosen in gone:
            self._choose(min(row, len(prompts) - 1))
        if self.edited and self.edited.id in gone:
            self._flash("That message has been sent already. A changed one is sent as well.")

    def _choose(self, row: int) -> None:
        self._chosen = self._prompts[row].id if self._prompts else None
        self._chosen_at = time.monotonic()
        self._show()

    def _row(self, queued_id: int | None) -> int | None:
        return next((row for row, each in enumerate(self._prompts) if each.id == queued_id), None)

    def _show(self) -> None:
        self._composer.queue.show(
            tuple(self._prompts),
            self._row(self.edited.id if self.edited else self._chosen),
            is_paused=self._is_paused,
            is_editing=bool(self.edited),
        )
        self._composer.focus_queue(self.has_focus)
