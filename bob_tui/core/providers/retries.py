"""When to try a failed request again, and the wait that all requests of a profile share."""

import asyncio
import time

from bob_tui.core.providers.faults import Fault

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30
RATE_LIMIT_SECONDS = 300
RETRIES = 5
RETRIES_IF_NEVER_REACHED = 2  # then the address is more likely wrong than the server down


class Backoff:
    """The retries of one request."""

    def __init__(self, patience: float) -> None:
        self.attempts = 0
        self._patience = patience
        self._failures = 0
        self._waited = 0.0

    def delay_after(self, fault: Fault, *, was_reached: bool) -> float | None:
        """None when it is time to give up."""
        advice = fault.complaint.headers.get("x-should-retry", "")
        may_pass = fault.kind in ("passing", "unreachable", "rate")
        if advice == "false" or not (may_pass or (advice == "true" and fault.kind == "refused")):
            return None
        delay = min(FIRST_DELAY_SECONDS * 2.0**self.attempts, LONGEST_DELAY_SECONDS)
        if (asked := fault.complaint.retry_after) is not None:
            # A server that keeps asking for no wait at all must not be hammered.
            delay = asked if self.attempts < RETRIES else max(asked, delay)
        self._failures += fault.kind != "rate"
        self._waited += delay
        is_doubtful = fault.kind == "unreachable" and not was_reached
        allowed = RETRIES_IF_NEVER_REACHED if is_doubtful else RETRIES
        if self._failures > allowed or self._waited > self._patience:
            return None
        self.attempts += 1
        return delay


class Gate:
    """What every request of one profile passes, whichever agent makes it."""

    def __init__(self, parallel_requests: int) -> None:
        self.slots = asyncio.Semaphore(parallel_requests)
        self.reason = ""
        self._opens_at = 0.0

    @property
    def seconds_closed(self) -> float:
        return max(self._opens_at - time.monotonic(), 0)

    def close(self, seconds: float, reason: str) -> None:
        if seconds >= self.seconds_closed:
            self._opens_at, self.reason = time.monotonic() + seconds, reason
