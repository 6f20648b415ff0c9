"""Anthropic's Messages protocol."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from bob_tui.core.history import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    UserMessage,
    new_call_id,
)
from bob_tui.core.providers.base import Completion, ModelRequest, Piece, StopReason
from bob_tui.core.providers.protocols.base import (
    CACHE_MARK,
    Json,
    Manner,
    Reader,
    as_text,
    token_count,
)
from bob_tui.core.state import Usage

VERSION_HEADER = {"anthropic-version": "2023-06-01"}

_LEAST_BUDGET = 1024
_BUDGETS = {"minimal": _LEAST_BUDGET, "low": 2048, "medium": 8192, "high": 16_384}
_STOP_REASONS: dict[str, StopReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "filtered",
}
_DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


def build(request: ModelRequest, manner: Manner) -> Json:
    system: Json = {"type": "text", "text": request.system_prompt}
    messages: list[Json] = [
        {"role": role, "content": [block for _, blocks in run for block in blocks]}
        for role, run in groupby(manner.translated(_translate, request.messages), itemgetter(0))
    ]
    if not manner.has("no cache_control"):
        # The mark of the request before is repeated: the server looks only 20 blocks back.
        system |= CACHE_MARK
        for blocks in (message["content"] for message in messages[-1:-4:-2]):
            blocks[-1] = blocks[-1] | CACHE_MARK
    body: Json = {"system": [system], "messages": messages}
    body["max_tokens"] = manner.quirks.output_tokens
    if request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    return body | _thinking(request.messages, manner, body["max_tokens"])


def _translate(message: Message, _: Manner) -> tuple[str, list[Json]]:
    return "assistant" if isinstance(message, AssistantMessage) else "user", list(_blocks(message))


def _blocks(message: Message) -> Iterator[Json]:
    match message:
        case UserMessage(text):
            yield {"type": "text", "text": text}
        case ToolResult(call_id, text, failed):
            yield {
                "type": "tool_result",
                "tool_use_id": call_id,
                "content": text,
                "is_error": failed,
            }
        case AssistantMessage(text, calls):
            plain = [{"type": "text", "text": text}, *[{"type": "tool_use"}] * len(calls)]
            remaining = iter(calls)
            for block in json.loads(message.replay) if message.replay else plain:
                if block["type"] == "tool_use":
                    call = next(remaining)
                    arguments = json.loads(call.arguments)
                    yield block | {"id": call.id, "name": call.name, "input": arguments}
                elif block["type"] != "text" or block["text"].strip():
                    yield block


def _thinking(messages: Sequence[Message], manner: Manner, output_tokens: int) -> Json:
    if manner.effort in ("", "none"):
        return {}
    if not manner.has("thinking budget"):
        display = {} if manner.has("no summary") else {"display": "summarized"}
        thinking = {"type": "adaptive", **display}
        return {"thinking": thinking, "output_config": {"effort": manner.effort}}
    # The older form cannot be turned on in a turn that began without it.
    turn_start = max((at for at, m in enumerate(messages) if isinstance(m, UserMessage)), default=0)
    opening = messages[turn_start + 1 : turn_start + 2]
    budget = min(_BUDGETS.get(manner.effort, output_tokens), output_tokens * 3 // 4)
    if budget < _LEAST_BUDGET or any(not getattr(m, "replay", "") for m in opening):
        return {}
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


@dataclass
class _Block:
    start: Json
    deltas: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, fields: Json) -> list[Piece]:
        texts = {name: as_text(fields[name]) for name in _DELTA_FIELDS if fields.get(name)}
        for name, text in texts.items():
            self.deltas[name].append(text)
        if "text" in texts:
            return [Piece("answer", texts["text"])]
        return [Piece("reasoning", texts["thinking"])] if "thinking" in texts else []


class BlockReader(Reader):
    protocol = "Messages"

    def __init__(self) -> None:
        self._blocks: list[_Block] = []
        # llama-server opens a block before it has closed the last. None stands for the newest.
        self._by_index: dict[int | None, _Block] = {}
        self._counts: dict[str, int] = {}
        self._stop_reason = self._model = ""

    def read(self, event: Json) -> list[Piece]:
        match event.get("type"):
            case "content_block_delta":
                block, delta = self._by_index.get(event.get("index")), event["delta"]
                if not block and delta.get("partial_json"):
                    block = self._by_index[None]
                self.kept_chars += len(as_text(delta.get("partial_json") or delta.get("signature")))
                return (block or _Block({})).add(delta)
            case "content_block_start":
                return self._open(event.get("index"), event["content_block"])
            case "message_start":
                self._note(event["message"])
            case "message_delta":
                self._note(event | (event.get("delta") or {}))
            case "message_stop":
                self.is_over = self.is_complete = True
            case "message":  # the server ignored `stream`
                self._note(event)
                self.is_complete = True
                blocks = enumerate(event["content"])
                return [piece for index, block in blocks for piece in self._open(index, block)]
        return []

    def completion(self) -> Completion:
        calls, replay = [], []
        for each in self._blocks:
            block, whole = each.start, {name: "".join(each.deltas[name]) for name in _DELTA_FIELDS}
            match block["type"]:
                case "tool_use":
                    given = json.dumps(block["input"]) if block.get("input") else ""
                    call_id, arguments = block.get("id"), whole["partial_json"] or given
                    calls.append(ToolCall(str(call_id or new_call_id()), block["name"], arguments))
                    replay.append({"type": "tool_use"})
                case "text":
                    replay.append({"type": "text", "text": whole["text"]})
                case "thinking":
                    replay.append(block | {name: whole[name] for name in ("thinking", "signature")})
                case "redacted_thinking":
                    replay.append(block)
        stop = _STOP_REASONS.get(self._stop_reason, "finished")
        matters = stop == "finished" and any("thinking" in block["type"] for block in replay)
        kept = json.dumps(replay) if matters else ""
        return Completion(stop, tuple(calls), self._usage(), self._model, kept)

    def _open(self, index: int | None, start: Json) -> list[Piece]:
        kind = str(start.get("type") or ("tool_use" if "name" in start else "text"))
        block = self._by_index[index] = self._by_index[None] = _Block(start | {"type": kind})
        self._blocks.append(block)
        self.kept_chars += len(as_text(start))
        if kind == "tool_use":
            block.start["name"], self.has_calls = str(start.get("name") or ""), True
        return block.add(start)

    def _note(self, message: Json) -> None:
        self._model = str(message.get("model") or self._model)
        if reason := message.get("stop_reason"):
            self._stop_reason, self.is_complete = str(reason), True
        counts = (message.get("usage") or {}).items()
        self._counts |= {name: int(n) for name, n in counts if token_count(n)}

    def _usage(self) -> Usage | None:
        names = ("input", "output", "cache_read_input", "cache_creation_input")
        fresh, output, read, written = (self._counts.get(f"{name}_tokens", 0) for name in names)
        return Usage(fresh + read + written, output, read, written) if self._counts else None
