"""The moment in which something that has just opened by itself takes no answer."""

from collections.abc import Callable

from textual.message_pump import MessagePump
from textual.timer import Timer

GRACE_SECONDS = 0.5
KEY_REPEAT_SECONDS = 0.8
"""Longer than a held key usually takes to start repeating."""


class Grace:
    """Its owner starts it again on a stray letter, so that a sentence being typed never answers."""

    def __init__(
        self,
        owner: MessagePump,
        on_change: Callable[[], None] = lambda: None,
        seconds: float = GRACE_SECONDS,
    ) -> None:
        self.is_over = False
        self._seconds = seconds
        self._owner = owner
        self._on_change = on_change
        self._timer: Timer | None = None

    @property
    def has_begun(self) -> bool:
        return self._timer is not None

    def start(self) -> None:
        if self._timer:
            self._timer.stop()
        self.is_over = False
        self._timer = self._owner.set_timer(self._seconds, self._end)
        self._on_change()

    def _end(self) -> None:
        self.is_over = True
        self._on_change()
