"""Prompts that the user sent while BOB was working."""

from collections.abc import Callable, Sequence
from itertools import count

from bob_tui.core.bus import Publish
from bob_tui.core.events import QueueChanged
from bob_tui.core.state import QueuedPrompt
from bob_tui.core.storage.records import Keyed, SavedQueue
from bob_tui.core.storage.store import SessionStore


class PromptQueue:
    def __init__(self, publish: Publish, store: SessionStore, saved: Sequence[Keyed]) -> None:
        self.prompts = next((item.prompts for item in saved if isinstance(item, SavedQueue)), ())
        self._store = store
        self._publish = publish
        self._ids = count(max((prompt.id for prompt in self.prompts), default=-1) + 1)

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
        self._store.save_record(SavedQueue(prompts))
        self._publish(QueueChanged(prompts))
