"""A timer that exists only while it is needed, so that an idle BOB never wakes."""

from textual.message_pump import MessagePump
from textual.timer import Timer, TimerCallback


class Ticker:
    def __init__(self, owner: MessagePump, tick: TimerCallback, seconds: float = 1) -> None:
        self._owner = owner
        self._tick = tick
        self._seconds = seconds
        self._timer: Timer | None = None

    def run(self, is_needed: bool) -> None:
        if is_needed and not self._timer:
            self._timer = self._owner.set_interval(self._seconds, self._tick)
        elif self._timer and not is_needed:
            self._timer.stop()
            self._timer = None
