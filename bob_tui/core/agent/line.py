"""An agent's line to its model. Each request, for a summary too, is watched and paid for here."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.providers.base import Completion, Item, ModelRequest, Provider, Retry, Waiting
from bob_tui.core.state import Usage
from bob_tui.core.watchdog import Watchdog

NO_PRICES = "--max-cost needs prices; set inputPrice and outputPrice in {}."


class Budget:
    """What one turn has used, in all its agents."""

    def __init__(self, most: float | None, on_cost: Callable[[float], None]) -> None:
        self.usage = Usage()
        self.halted_by = ""
        """Why the turn must end, whatever it has cost."""
        self._most = most
        self._on_cost = on_cost
        self._cost = 0.0
        self._lacks_prices = False

    def spend(self, completion: Completion) -> None:
        self.usage += completion.usage or Usage()
        self._lacks_prices |= completion.cost is None
        if completion.cost is not None:
            self._cost += completion.cost
            self._on_cost(completion.cost)

    def halt(self, problem: str) -> None:
        self.halted_by = self.halted_by or problem

    def why_to_stop(self) -> str:
        if self.halted_by or self._most is None:
            return self.halted_by
        if self._lacks_prices:
            raise UsageError(NO_PRICES.format("the profile"))
        return f"Stopped at ${self._cost:.4f}, past --max-cost." * (self._cost >= self._most)


@frozen
class Line:
    connect: Callable[[], Awaitable[Provider]]
    """Asked at each request, because the user can pick another model at any time."""
    report: Callable[[Waiting | Retry | Completion], None]
    watchdog: Watchdog
    budget: Budget

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Item, None]:
        watchdog = self.watchdog
        watchdog.set_waiting(self, True)  # for a slot, a sign-in or the first token
        try:
            async with aclosing((await self.connect()).stream(request)) as items:
                async for item in items:
                    watchdog.note_progress()
                    if isinstance(item, Waiting | Retry):
                        watchdog.set_waiting(self, item != Waiting())
                    elif isinstance(item, Completion):
                        self.budget.spend(item)
                    if isinstance(item, Waiting | Retry | Completion):
                        self.report(item)
                    yield item
        finally:
            watchdog.set_waiting(self, False)
