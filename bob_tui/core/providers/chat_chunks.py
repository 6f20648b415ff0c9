"""Assembles an answer from Chat Completions chunks, allowing for how servers differ."""

import json
import secrets
from dataclasses import dataclass, field
from typing import Any

from bob_tui.core.history import ToolCall
from bob_tui.core.providers.base import Completion, Piece, StopReason
from bob_tui.core.providers.think_tags import ThinkTags
from bob_tui.core.state import Usage

_STOP_REASONS: dict[str, StopReason] = {
    "length": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "filtered",
    "sensitive": "filtered",
}


@dataclass
class _PartialCall:
    id: str
    sent_id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class ChunkReader:
    def __init__(self) -> None:
        self.finish_reason = ""
        self._usage: Usage | None = None
        self._think_tags = ThinkTags()
        self._calls: dict[str, _PartialCall] = {}
        self._by_index: dict[int, _PartialCall] = {}

    def read(self, chunk: dict[str, Any]) -> list[Piece]:
        choice = (chunk.get("choices") or [{}])[0]
        self.finish_reason = str(choice.get("finish_reason") or self.finish_reason)
        if usage := chunk.get("usage") or choice.get("usage"):
            self._usage = _read_usage(usage)
        # A server that ignores `stream` sends the whole message at once.
        if whole := choice.get("message") if "delta" not in choice else None:
            self.finish_reason = self.finish_reason or "stop"
        delta = whole or choice.get("delta") or {}
        for position, call in enumerate(delta.get("tool_calls") or ()):
            self._read_call(call, position if whole else call.get("index"))
        pieces = []
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            pieces.append(Piece("reasoning", _flatten(reasoning)))
        content = delta.get("content") or delta.get("refusal") or []
        for part in [content] if isinstance(content, str) else content:
            if isinstance(part, dict) and "thinking" in part:
                pieces.append(Piece("reasoning", _flatten(part["thinking"])))
            else:
                pieces += self._think_tags.feed(_flatten(part))
        return pieces

    def last_piece(self) -> Piece:
        return self._think_tags.finish()

    def completion(self) -> Completion:
        calls = (ToolCall(c.id, c.name, "".join(c.arguments)) for c in self._calls.values())
        stop = _STOP_REASONS.get(self.finish_reason, "finished")
        return Completion(stop, tuple(calls), self._usage)

    def _read_call(self, delta: dict[str, Any], index: int | None) -> None:
        function = delta.get("function") or {}
        name, arguments = str(function.get("name") or ""), function.get("arguments")
        call = self._find_call(str(delta.get("id") or ""), index, name)
        if name != call.name:  # some servers repeat the name in every chunk, others split it
            call.name += name
        if arguments is not None:
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            call.arguments.append(text)

    def _find_call(self, call_id: str, index: int | None, name: str) -> _PartialCall:
        """Servers leave out the id or the index, or give every call the same of either."""
        at_index = self._by_index.get(index) if index is not None else None
        if at_index and call_id in ("", at_index.sent_id):
            return at_index
        if index is not None and name and not at_index:
            call = None
        else:
            call = self._calls.get(call_id or next(reversed(self._calls), ""))
        if call is None:
            # Mistral accepts only ids of nine characters.
            unique = call_id if call_id and call_id not in self._calls else secrets.token_hex(5)[:9]
            call = self._calls[unique] = _PartialCall(unique, call_id)
        if index is not None:
            self._by_index[index] = call
        return call


def _flatten(content: Any) -> str:
    if isinstance(content, list):
        return "".join(map(_flatten, content))
    return str(content.get("text") or "" if isinstance(content, dict) else content)


def _read_usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    return Usage(
        int(usage.get("prompt_tokens") or 0),
        int(usage.get("completion_tokens") or 0),
        int(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0),
        int(details.get("cache_write_tokens") or 0),
    )
