"""What is known of a profile's model: its context window and its prices."""

import asyncio
from collections.abc import Callable

from bob_tui.core.limits import ASSUMED_CONTEXT_WINDOW
from bob_tui.core.providers.connection import Connection
from bob_tui.core.providers.discovery import Found, find_window
from bob_tui.core.providers.faults import Fault
from bob_tui.core.providers.prices import Listing, look_up, own_pricing
from bob_tui.core.settings.model import ApiType, Profile
from bob_tui.core.state import Usage

_LEAST_WINDOW = 1024
_USEFUL_WINDOW = 16_000
_OLLAMA_FIX = "Start Ollama with OLLAMA_CONTEXT_LENGTH=64000."


class ModelFacts:
    def __init__(
        self, profile: Profile, connection: Connection, warn: Callable[[str], None]
    ) -> None:
        self.window = profile.context_window or ASSUMED_CONTEXT_WINDOW
        self.window_is_known = profile.context_window is not None
        self._profile = profile
        self._connection = connection
        self._warn = warn
        self._found: Found | None = None
        self._model: str | None = None
        self._pricing = own_pricing(profile)
        self._request_tokens = 0

    def cost(self, usage: Usage) -> float | None:
        return self._pricing(usage) if self._pricing else None

    async def learn(self, api: ApiType, answered_as: str) -> None:
        """Call after an answer: Ollama tells a model's window only while that is loaded."""
        profile, model = self._profile, answered_as or self._profile.model
        if model == self._model or profile.is_embedded:
            return
        if self._model is None:
            found = await find_window(
                self._connection, api, profile.model, only_ollama=self.window_is_known
            )
            if found:
                self._found = found
                self.note_loaded(found.window)
                self._warn_of_ollama()
        is_self_hosted = bool(self._found and self._found.server)
        is_all_known = self.window_is_known and own_pricing(profile)
        listing = Listing()
        if not (is_self_hosted or is_all_known):
            listing = await asyncio.to_thread(look_up, model, profile.endpoint)
        if listing.window and not self.window_is_known:
            self.window, self.window_is_known = listing.window, True
        self._pricing, self._model = own_pricing(profile) or listing.pricing, model

    def note_loaded(self, window: int) -> None:
        self.window = min(window, self._profile.context_window or window)
        self.window_is_known = True

    def note_request(self, tokens: int) -> None:
        self._request_tokens = tokens
        self._warn_of_ollama()

    def note_failure(self, fault: Fault) -> None:
        if fault.kind != "overflow":
            return
        if named := fault.complaint.window:
            self.window, self.window_is_known = max(named, _LEAST_WINDOW), True
        elif not self.window_is_known:
            self.window = max(min(self.window, self._request_tokens * 9 // 10), _LEAST_WINDOW)

    def _warn_of_ollama(self) -> None:
        if not (self._found and self._found.server == "Ollama"):
            return
        loaded = self._found.window
        fact = f"Ollama has loaded {self._profile.model} with a window of {loaded:,} tokens"
        if self._request_tokens > loaded:
            self._warn(f"{fact}, and now drops the start of this chat. {_OLLAMA_FIX}")
        elif loaded < max(_USEFUL_WINDOW, self._profile.context_window or 0):
            self._warn(f"{fact}, so a long chat needs many summaries. {_OLLAMA_FIX}")
