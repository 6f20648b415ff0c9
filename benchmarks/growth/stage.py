"""BOB in a terminal with a scripted model, and the means to measure one step of its work."""

import random
import termios
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count, cycle
from pathlib import Path

from benchmarks.growth import processes
from benchmarks.sandbox import sandbox
from benchmarks.timed_terminal import LIMIT_SECONDS, TimedTerminal
from tests.support.model import Reply, ScriptedModel, says
from tests.support.terminal import ENTER, ctrl

WINDOW = 1_000_000
KEY_GAP_SECONDS = (0.03, 0.07)
SIGNS = "".join(map(chr, range(0x2460, 0x2474)))  # nothing else on screen has circled numbers


@dataclass
class Figures:
    step: str
    seconds: float = 0
    cpu_seconds: float = 0
    peak_mib: float = 0
    slowest_key_seconds: float = 0


class Tick(threading.Event):
    """Between the parts of a reply, it lets them out at 1,000 a second."""

    _due = 0.0

    def wait(self, timeout: float | None = None) -> bool:
        self._due = (self._due or time.monotonic()) + 0.001
        time.sleep(max(self._due - time.monotonic(), 0))
        return True


def paced(parts: list[bytes]) -> list[bytes | Tick]:
    tick = Tick()
    return [item for part in parts for item in (part, tick)]


def _unread(model: ScriptedModel) -> ScriptedModel:
    """Checking and keeping thousands of long requests would take more than BOB does."""

    class Handler(model.RequestHandlerClass):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self._send(model.respond(None))

    model.RequestHandlerClass = Handler
    return model


class Stage:
    terminal: TimedTerminal

    def __init__(self, stack: ExitStack) -> None:
        self.model = _unread(ScriptedModel())
        stack.callback(self.model.stop)
        self.project, self.env = stack.enter_context(sandbox(self.model.url, "m", WINDOW, 200))
        self.home = Path(self.env["BOB_HOME"])
        self.figures: list[Figures] = []
        self._stack = stack
        self._gaps = random.Random(0)
        self._turns = count()
        self._key_seconds: list[float] = []
        self._ended_at = 0.0

    def start(self, *arguments: str, until: str = "· Local", step: str = "") -> None:
        """With a name for the step, the start is measured."""
        terminal = self.terminal = TimedTerminal(self.project, self.env, *arguments)
        self._stack.callback(terminal.close)
        if not step:
            self.see(until)
            return
        with self._measuring(step, terminal.started_at, 0):
            terminal.arrival(lambda: not termios.tcgetattr(terminal.fd)[3] & termios.ECHO)
            self.type_until(until)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Its time ends with the last text that was waited for, and its CPU when BOB is idle."""
        cpu = self._await_idle()
        processes.forget_peaks(self.terminal.process.pid)
        with self._measuring(name, time.monotonic(), cpu):
            yield

    def see(self, text: str) -> None:
        self._ended_at = self.terminal.arrival(lambda: text in self.terminal.text)

    def key(self, key: str, shows: Callable[[], object]) -> None:
        self._key_seconds.append(self.terminal.delay(key, shows))
        self.terminal.pause(self._gaps.uniform(*KEY_GAP_SECONDS))

    def type_word(self, word: str, after: str) -> None:
        for end in range(1, len(word) + 1):
            self.key(word[end - 1], lambda end=end: after + word[:end] in self.terminal.text)

    def type_until(self, text: str) -> None:
        """Type into the draft, one key after the other's echo, until the text is on screen."""
        terminal, seen_at, deadline = self.terminal, 0.0, time.monotonic() + LIMIT_SECONDS

        def note_arrival() -> None:
            nonlocal seen_at
            seen_at = seen_at or terminal.painted_at * (text in terminal.text)

        with terminal.checking(note_arrival):
            for sign in cycle(SIGNS):
                assert time.monotonic() < deadline, f"{text} never came:\n{terminal.text}"
                self.key(sign, lambda sign=sign: sign in terminal.text)
                if sign == SIGNS[-1] or seen_at:
                    self.key(ctrl("u"), lambda sign=sign: sign not in terminal.text)
                    if seen_at:
                        break
        self._ended_at = seen_at

    def turn(self, *replies: Reply, answer: list[object] | None = None) -> None:
        """The replies, then an answer that ends in a word of its own."""
        last_word = f"Finished{next(self._turns)}."
        self.model.script(*replies, says(*answer or (), f"\n\n{last_word}"))
        self.terminal.press("go", ENTER)
        self.terminal.pause(KEY_GAP_SECONDS[0])  # a key in the same burst would make it a paste
        self.type_until(last_word)
        assert not self.model.replies

    @contextmanager
    def _measuring(self, name: str, began_at: float, cpu: float) -> Iterator[None]:
        self._key_seconds = []
        yield
        cpu, peak = self._await_idle() - cpu, processes.peak_mib(self.terminal.process.pid)
        slowest = max(self._key_seconds, default=0)
        self.figures.append(Figures(name, self._ended_at - began_at, cpu, peak, slowest))

    def _await_idle(self) -> float:
        """Return the CPU seconds used so far."""
        before, now = -1.0, processes.cpu_seconds(self.terminal.process.pid)
        while now != before:
            self.terminal.pause(0.25)
            before, now = now, processes.cpu_seconds(self.terminal.process.pid)
        return now
