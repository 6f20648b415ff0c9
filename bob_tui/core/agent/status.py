"""A session's status: published at each change, and saved where a resumed chat needs it."""

from dataclasses import replace
from typing import Any

from bob_tui.core import events
from bob_tui.core.bus import Publish
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.providers.base import Completion, Retry, Waiting
from bob_tui.core.settings.reviewers import enabled_reviewers
from bob_tui.core.state import Status, Ui
from bob_tui.core.storage.schema import SessionInfo
from bob_tui.core.storage.store import SessionStore
from bob_tui.core.wording import now_ms

_SAVED = ("mode", "profile", "prompt", "context_tokens", "cost")


class StatusKeeper:
    def __init__(
        self,
        first: Status,
        info: SessionInfo,
        model: ModelLink,
        store: SessionStore,
        publish: Publish,
    ) -> None:
        self.now = first
        self.info = info
        self._model = model
        self._store = store
        self._publish = publish
        # Like a grant, a gate that was turned off does not come back with a resumed chat.
        self._gate: bool | None = info.gate_was_turned_on or None

    def show_progress(self, item: Waiting | Retry | Completion) -> None:
        match item:
            case Waiting(text, seconds):
                ends_ms = now_ms() + round(seconds * 1000) if seconds else 0
                self.update(waiting=text, wait_ends_ms=ends_ms)
            case Retry(attempt, seconds, reason):
                self._publish(events.Retrying(attempt, round(seconds * 1000), reason))

    def rename(self, title: str) -> None:
        """It is no work in the chat, so the chat keeps its place in the list."""
        self.update(title=title)
        self.info = replace(self.info, title=title)
        self._store.save_info(self.info)

    def set_gate(self, enabled: bool) -> None:
        self._gate = enabled
        self.show_model()
        self.save_info(gate_was_turned_on=enabled)

    def add_cost(self, cost: float) -> None:
        self.update(cost=(self.now.cost or 0) + cost)

    def show_model(self, **changes: Any) -> None:
        model = self._model
        window, is_known = model.window
        reviewers = len(enabled_reviewers(model.settings))
        is_wanted = model.settings.control_agents.enabled if self._gate is None else self._gate
        ui = model.settings.ui
        self.update(
            ui=Ui(ui.theme, ui.mouse, ui.bell, tuple(ui.keys.items())),
            profile=model.profile.name if model.profile else "",
            prompt=model.prompt[0],
            route=model.route,
            context_window=window,
            window_is_known=is_known,
            gate=is_wanted,
            reviewers=reviewers,
            **changes,
        )

    def update(self, **changes: Any) -> None:
        previous, self.now = self.now, replace(self.now, **changes)
        if self.now != previous:
            self._publish(events.StatusChanged(self.now))
        if any(getattr(self.now, name) != getattr(previous, name) for name in _SAVED):
            self.save_info()

    def save_info(self, **changes: Any) -> None:
        status = self.now
        self.info = replace(
            self.info,
            title=status.title,
            mode=status.mode,
            profile=status.profile,
            context_tokens=status.context_tokens,
            context_window=status.context_window,
            cost=status.cost,
            updated_ms=now_ms(),
            picked_prompt=self._model.picked_prompt,
            **changes,
        )
        self._store.save_info(self.info)
