"""What the three protocols have in common."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from bob_tui.core.frozen import frozen
from bob_tui.core.history import Message, ToolCall
from bob_tui.core.providers.base import Completion, Piece
from bob_tui.core.providers.quirks import Quirks
from bob_tui.core.reuse import Reuse
from bob_tui.core.settings.model import Profile

T = TypeVar("T")
Json = dict[str, Any]
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_MOST_TOKENS = 10**10


@frozen
class Manner:
    """How to word a request, whatever its content."""

    profile: Profile
    quirks: Quirks
    cache_key: str
    earlier: Reuse = field(default_factory=Reuse)

    def translated(
        self, translate: Callable[[Message, "Manner"], T], messages: Sequence[Message]
    ) -> list[T]:
        """Later requests share the results, so copy one to change it."""
        setting = translate, frozenset(self.quirks.habits)
        return self.earlier.map(lambda message: translate(message, self), messages, setting)

    def has(self, habit: str) -> bool:
        return habit in self.quirks.habits

    @property
    def effort(self) -> str:
        return "" if self.has("no effort") else self.profile.reasoning_effort.lower()

    @property
    def cache_field(self) -> Json:
        is_sent = self.cache_key and not self.has("no prompt_cache_key")
        return {"prompt_cache_key": self.cache_key} if is_sent else {}


@dataclass
class PartialCall:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)

    def whole(self) -> ToolCall:
        return ToolCall(self.id, self.name, "".join(self.arguments))


class Reader:
    """Assembles one answer. An event of the wrong shape raises what Python raises for it."""

    protocol = ""
    is_over = False
    """The protocol's last event has come."""
    is_complete = False
    """The server has said why the answer ends."""
    has_calls = False
    kept_chars = 0
    """Grows with all that it keeps of the answer and does not return as a piece."""

    def failure(self, event: Json) -> Any:
        """The error that this event reports, if it does."""
        is_error = event.get("error") or "error" in (event.get("type"), event.get("object"))
        return event if is_error else None

    def read(self, event: Json) -> list[Piece]:
        raise NotImplementedError

    def completion(self) -> Completion:
        raise NotImplementedError


def as_text(value: Any) -> str:
    """Some servers send arguments as an object, not as its JSON."""
    return value or "" if isinstance(value, str | None) else json.dumps(value)


def token_count(value: Any) -> int:
    """0 for what cannot be a count, as a wrong one should not cost the answer."""
    with suppress(TypeError, ValueError, OverflowError):
        return int(value) if 0 <= int(value) <= _MOST_TOKENS else 0
    return 0
