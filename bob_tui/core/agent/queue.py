"""Prompts that the user sent while BOB was working."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, takewhile

from bob_tui.core.bus import Publish
from bob_tui.core.events import QueueChanged
from bob_tui.core.state import QueuedPrompt
from bob_tui.core.storage.records import Keyed, SavedQueue
from bob_tui.core.storage.store import SessionStore


class PromptQueue:
    """An id that has left the queue is passed over: a key can cross with the queue's draining."""

    def __init__(self, publish: Publish, store: SessionStore, saved: Sequence[Keyed]) -> None:
        stored = next((item.prompts for item in saved if isinstance(item, SavedQueue)), ())
        self.prompts = tuple(replace(prompt, is_held=False) for prompt in stored)
        self._store = store
        self._publish = publish
        self._ids = count(max((prompt.id for prompt in self.prompts), default=-1) + 1)

    @property
    def ready(self) -> list[QueuedPrompt]:
        return [prompt for prompt in self.prompts if not prompt.is_held]

    def find(self, queued_id: int) -> QueuedPrompt | None:
        return next((prompt for prompt in self.prompts if prompt.id == queued_id), None)

    def add(self, prompt: QueuedPrompt) -> None:
        self._set((*self.prompts, replace(prompt, id=next(self._ids))))

    def withdraw(self, queued_id: int) -> None:
        self._set(prompt for prompt in self.prompts if prompt.id != queued_id)

    def put(self, changed: QueuedPrompt) -> None:
        self._set(changed if prompt.id == changed.id else prompt for prompt in self.prompts)

    def hold(self, queued_id: int) -> None:
        if prompt := self.find(queued_id):
            self.put(replace(prompt, is_held=True))

    def release_all(self) -> None:
        self._set(replace(prompt, is_held=False) for prompt in self.prompts)

    def move(self, queued_id: int, places: int) -> None:
        if moved := self.find(queued_id):
            others = [prompt for prompt in self.prompts if prompt is not moved]
            others.insert(max(self.prompts.index(moved) + places, 0), moved)
            self._set(others)

    def take_messages_for_next_step(self) -> list[QueuedPrompt]:
        """Those that come before any shell command."""
        return self._take(list(takewhile(lambda p: not p.is_shell, self._for_next_step())))

    def take_for_next_step(self) -> list[QueuedPrompt]:
        """A shell command comes alone. So it does below."""
        return self.take_messages_for_next_step() or self._take(self._for_next_step()[:1])

    def take_for_next_turn(self) -> list[QueuedPrompt]:
        return self.take_for_next_step() or self._take(self.ready[:1])

    def _for_next_step(self) -> list[QueuedPrompt]:
        return [prompt for prompt in self.ready if not prompt.after_turn]

    def _take(self, taken: list[QueuedPrompt]) -> list[QueuedPrompt]:
        self._set(prompt for prompt in self.prompts if prompt not in taken)
        return taken

    def _set(self, prompts: Iterable[QueuedPrompt]) -> None:
        if (changed := tuple(prompts)) != self.prompts:
            self.prompts = changed
            self._store.save_record(SavedQueue(changed))
            self._publish(QueueChanged(changed))


def literal(text: str) -> QueuedPrompt:
    return QueuedPrompt(0, text, after_turn=True, is_literal=True)
