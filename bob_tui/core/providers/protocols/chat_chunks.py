"""Assembles an answer from Chat Completions chunks, allowing for how servers differ."""

import json
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from bob_tui.core.history import new_call_id, parse_arguments
from bob_tui.core.providers.base import Completion, Piece, StopReason
from bob_tui.core.providers.protocols.base import Json, PartialCall, Reader, as_text, token_count
from bob_tui.core.state import Usage

_STOP_REASONS: dict[str, StopReason] = {
    "length": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "filtered",
    "sensitive": "filtered",
}
_BREAKDOWNS = ("error", "network_error", "abort", "insufficient_system_resource")
_MOST_FALSE_ENDS = 500  # each costs a reading of all the arguments so far


@dataclass
class _Call(PartialCall):
    sent_id: str = ""
    extra_content: Any = None
    next_name: str = ""
    """Sent after this call was whole, so perhaps the start of another."""
    false_ends: int = 0

    @property
    def is_whole(self) -> bool:
        last = self.arguments[-1] if self.arguments else ""
        if not last.rstrip().endswith("}") or self.false_ends > _MOST_FALSE_ENDS:
            return False
        is_whole = parse_arguments("".join(self.arguments)) is not None
        self.false_ends += not is_whole
        return is_whole


class ChunkReader(Reader):
    protocol = "Chat Completions"

    def __init__(self) -> None:
        self._stop: StopReason = "finished"
        self._model = ""
        self._has_text = False
        self._usage: Usage | None = None
        self._calls: dict[str, _Call] = {}
        self._by_index: dict[int, _Call] = {}
        self._reasoning_content: list[str] = []
        self._reasoning_details: list[Json] = []

    def failure(self, event: Json) -> Any:
        choice = (event.get("choices") or [{}])[0]
        error = super().failure(event) or (event.get("x_groq") or {}).get("error")
        broke_off = choice.get("finish_reason") in _BREAKDOWNS
        return error or choice.get("error") or ("the answer broke off" if broke_off else None)

    def read(self, event: Json) -> list[Piece]:
        choice = (event.get("choices") or [{}])[0]
        self._model = str(event.get("model") or self._model)
        if reason := choice.get("finish_reason"):
            self._stop, self.is_complete = _STOP_REASONS.get(str(reason), self._stop), True
        groq = event.get("x_groq") or {}
        if usage := event.get("usage") or choice.get("usage") or groq.get("usage"):
            self._usage = _read_usage(usage)
        if choice.get("delta") is None and choice.get("message"):
            return self._read_message(choice["message"])
        delta = choice.get("delta") or {}
        for call in _calls_in(delta):
            self._read_call(call, call.get("index"))
        pieces = self._read_text(delta)
        self._has_text |= any(piece.kind == "answer" for piece in pieces)
        return pieces

    def completion(self) -> Completion:
        calls = self._calls.values()
        replay = {
            # Only servers that send this name take it back; Groq and Mistral refuse it.
            "reasoning_content": "".join(self._reasoning_content) if calls else "",
            "reasoning_details": _join_details(self._reasoning_details),
            "extra_content": {at: c.extra_content for at, c in enumerate(calls) if c.extra_content},
        }
        kept = {name: value for name, value in replay.items() if value}
        whole, replay_text = tuple(call.whole() for call in calls), json.dumps(kept) if kept else ""
        return Completion(self._stop, whole, self._usage, self._model, replay_text)

    def _read_message(self, message: Json) -> list[Piece]:
        """The whole answer at once: instead of a stream, or once more at its end."""
        self.is_complete = True
        for position, call in enumerate([] if self._calls else _calls_in(message)):
            self._read_call(call, position)
        return [] if self._has_text else self._read_text(message)

    def _read_text(self, delta: Json) -> list[Piece]:
        pieces = []
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            pieces.append(Piece("reasoning", _flatten(reasoning)))
            if delta.get("reasoning_content"):
                self._reasoning_content.append(pieces[0].text)
        for detail in map(dict, delta.get("reasoning_details") or ()):
            self._reasoning_details.append(detail)
            self.kept_chars += sum(len(as_text(value)) for value in detail.values())
        content = delta.get("content") or delta.get("refusal") or []
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict) and "thinking" in part:
                pieces.append(Piece("reasoning", _flatten(part["thinking"])))
            else:
                pieces.append(Piece("answer", _flatten(part)))
        return pieces

    def _read_call(self, delta: Json, index: int | None) -> None:
        function = delta.get("function") or {}
        name, text = str(function.get("name") or ""), as_text(function.get("arguments"))
        self.kept_chars += len(name) + len(text)
        call = self._find_call(str(delta.get("id") or ""), index, name)
        if name and not (text or call.sent_id) and call.is_whole:
            call.next_name = name
            return
        if (name or call.next_name) and text.startswith("{") and call.is_whole:
            name = name or call.next_name
            if (name, text) == (call.name, "".join(call.arguments)):
                return  # the same call once more
            if not call.sent_id:  # then nothing else tells where the next call begins
                call = self._find_call(new_call_id(), index, name)
                call.sent_id = ""
        call.extra_content = delta.get("extra_content") or call.extra_content
        if name != call.name:  # some servers repeat the name in every chunk, others split it
            call.name += name
        if text:
            call.arguments.append(text)

    def _find_call(self, call_id: str, index: int | None, name: str) -> _Call:
        """Servers leave out the id or the index, or give every call the same of either."""
        at_index = self._by_index.get(index) if index is not None else None
        if at_index and call_id in ("", at_index.sent_id):
            return at_index
        if index is not None and name and not at_index:
            call = None
        else:
            call = self._calls.get(call_id or next(reversed(self._calls), ""))
        if call is None:
            unique = call_id if call_id and call_id not in self._calls else new_call_id()
            call = self._calls[unique] = _Call(unique, sent_id=call_id)
            self.has_calls = True
        if index is not None:
            self._by_index[index] = call
        return call


def _calls_in(delta: Json) -> list[Json]:
    old_style = delta.get("function_call")
    calls = list(delta.get("tool_calls") or ())
    return [*calls, {"function": old_style, "index": 0}] if old_style else calls


def _flatten(content: Any) -> str:
    if isinstance(content, list):
        return "".join(map(_flatten, content))
    return str(content.get("text") or "" if isinstance(content, dict) else content)


def _join_details(fragments: list[Json]) -> list[Json]:
    """OpenRouter streams each block of readable reasoning as many small ones."""
    blocks = []
    for (kind, _), run in groupby(fragments, lambda part: (part.get("type"), part.get("index"))):
        parts, name = list(run), str(kind).removeprefix("reasoning.")
        if name in ("text", "summary"):
            fields = {key: value for part in parts for key, value in part.items() if value}
            parts = [parts[0] | fields | {name: "".join(str(p.get(name) or "") for p in parts)}]
        blocks += parts
    return blocks


def _read_usage(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    return Usage(
        token_count(usage.get("prompt_tokens")),
        token_count(usage.get("completion_tokens")),
        token_count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")),
        token_count(details.get("cache_write_tokens")),
    )
