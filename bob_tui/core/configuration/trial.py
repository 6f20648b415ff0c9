"""One small request that shows whether a profile works, and whether its model calls tools."""

import time
from contextlib import aclosing
from typing import Literal

from bob_tui.core.errors import ProviderError
from bob_tui.core.forms import Trial
from bob_tui.core.history import UserMessage
from bob_tui.core.providers.base import Completion, ModelRequest, ToolSpec
from bob_tui.core.providers.client import ModelClient

_PATIENCE_SECONDS = 2
_PROTOCOLS = {
    "chatCompletions": "Chat Completions",
    "responses": "Responses",
    "anthropic": "Anthropic Messages",
}
_PATH = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
_REQUEST = ModelRequest(
    "You are a coding agent. Act by calling tools.",
    [UserMessage('Call read_file with path "README.md". Write nothing else.')],
    [ToolSpec("read_file", "Read a file.", _PATH)],
)


async def try_model(client: ModelClient) -> Trial:
    """Raises `BobError`. The call is never run."""
    started = time.monotonic()
    async with aclosing(client.stream(_REQUEST, patience=_PATIENCE_SECONDS)) as items:
        ends = [item async for item in items if isinstance(item, Completion)]
    if ends[0].stop == "filtered":
        raise ProviderError("The provider's content filter stopped a harmless test request.")
    calls: Literal["native", "text", "none"] = "native" if client.takes_tools else "text"
    return Trial(
        _PROTOCOLS[client.quirks.api],
        time.monotonic() - started,
        calls if ends[0].calls else "none",
        client.facts.window,
        client.facts.window_is_known,
    )
