"""Prompts that the user sent while BOB was working."""

from collections.abc import Callable
from itertools import count

from bob_tui.core.bus import Publish
from bob_tui.core.events import QueueChanged
from bob_tui.core.state import QueuedPrompt


class PromptQueue:
    def __init__(self, publish: Publish) -> None:
        self.prompts: tuple[QueuedPrompt, ...] = ()
        self._publish = publish
        self._ids = count()

    def add(self, text: str, *, after_turn: bool) -> None:
        self._set((*self.prompts, QueuedPrompt(next(self._ids), text, after_turn)))

    def withdraw(self, queued_id: int) -> None:
        self._take(lambda prompt: prompt.id == queued_id)

    def take_for_next_step(self) -> list[str]:
        return self._take(lambda prompt: not prompt.after_turn)

    def take_for_next_turn(self) -> list[str]:
        return self.take_for_next_step() or self._take(lambda prompt: prompt is self.prompts[0])

    def _take(self, wanted: Callable[[QueuedPrompt], bool]) -> list[str]:
        taken = [prompt.text for prompt in self.prompts if wanted(prompt)]
        if taken:
            self._set(tuple(prompt for prompt in self.prompts if not wanted(prompt)))
        return taken

    def _set(self, prompts: tuple[QueuedPrompt, ...]) -> None:
        self.prompts = prompts
        self._publish(QueueChanged(prompts))
