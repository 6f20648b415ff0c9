"""OpenAI's Responses protocol, with nothing stored on the server."""

import json
from collections.abc import Iterator
from typing import Any

from bob_tui.core.history import AssistantMessage, Message, ToolResult, UserMessage, new_call_id
from bob_tui.core.providers.addresses import is_reasoning_model
from bob_tui.core.providers.base import Completion, ModelRequest, Piece, StopReason
from bob_tui.core.providers.protocols.base import Json, Manner, PartialCall, Reader
from bob_tui.core.state import Usage


def build(request: ModelRequest, manner: Manner) -> Json:
    body: Json = {
        "instructions": request.system_prompt,
        "input": [item for message in request.messages for item in _items(message)],
        "store": False,
        **manner.cache_field,
    }
    if not manner.has("no include"):
        body["include"] = ["reasoning.encrypted_content"]
    if request.tools:
        # Strict is the default here, and would make every optional argument mandatory.
        body["tools"] = [{"type": "function", **vars(t), "strict": False} for t in request.tools]
    if limit := manner.quirks.output_tokens:
        body["max_output_tokens"] = limit
    reasoning = {"effort": manner.effort} if manner.effort else {}
    if (reasoning or is_reasoning_model(manner.profile.model)) and not manner.has("no summary"):
        reasoning["summary"] = "auto"
    return body | ({"reasoning": reasoning} if reasoning else {})


def _items(message: Message) -> Iterator[Json]:
    match message:
        case UserMessage(text):
            yield {"role": "user", "content": text}
        case ToolResult(call_id, text):
            yield {"type": "function_call_output", "call_id": call_id, "output": text}
        case AssistantMessage(text, calls):
            plain: list[Json] = [{"role": "assistant", "content": text}] if text.strip() else []
            plain += [{"type": "function_call"}] * len(calls)
            remaining = iter(calls)
            for item in json.loads(message.replay) if message.replay else plain:
                if item.get("type") == "function_call":
                    call = next(remaining)
                    yield item | {
                        "call_id": call.id,
                        "name": call.name,
                        "arguments": call.arguments,
                    }
                else:
                    yield item


class EventReader(Reader):
    protocol = "Responses"

    def __init__(self) -> None:
        self._calls: dict[Any, PartialCall] = {}
        self._items: dict[Any, Json] = {}
        self._kinds_streamed: set[str] = set()
        self._stop: StopReason = "finished"
        self._usage: Usage | None = None
        self._model = ""

    def failure(self, event: Json) -> Any:
        if event.get("type") == "response.failed":
            return event["response"].get("error") or "the response failed"
        return super().failure(event)

    def read(self, event: Json) -> list[Piece]:
        place = event.get("output_index", event.get("item_id"))
        match str(event.get("type")).removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                return [self._streamed(Piece("answer", event["delta"] or ""))]
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                return [self._streamed(Piece("reasoning", event["delta"] or ""))]
            case "reasoning_summary_part.added" if "reasoning" in self._kinds_streamed:
                return [Piece("reasoning", "\n\n")]
            case "function_call_arguments.delta":
                self._calls[place].arguments.append(event["delta"] or "")
            case "output_item.added" | "output_item.done":
                self._note(event["item"].get("id") if place is None else place, event["item"])
            case "completed" | "incomplete":
                return self._end(event["response"])
            case _ if "output" in event:  # the server ignored `stream`
                return self._end(event)
        return []

    def completion(self) -> Completion:
        calls = tuple(call.whole() for call in self._calls.values())
        # Reasoning goes back only where it carries its content and has its following item.
        items = [
            {name: value for name, value in item.items() if name != "arguments"}
            for item in self._items.values()
            if item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content")
        ]
        while items and items[-1]["type"] == "reasoning":
            items.pop()
        matters = any(item["type"] == "reasoning" or item.get("phase") for item in items)
        replay = json.dumps(items) if matters and self._stop == "finished" else ""
        return Completion(self._stop, calls, self._usage, self._model, replay)

    def _streamed(self, piece: Piece) -> Piece:
        self._kinds_streamed.add(piece.kind)
        return piece

    def _note(self, place: Any, item: Json) -> None:
        known, new_id = self._calls.get(place), item.get("call_id")
        old_id = self._items.get(place, {}).get("call_id")
        if known and old_id and new_id and old_id != new_id:  # an index was used again
            self._calls[known.id] = self._calls.pop(place)
            self._items[known.id] = self._items.pop(place)
        elif place in self._items and self._items[place]["type"] != item["type"]:
            self._items[object()] = self._items.pop(place)
        self._items[place] = item
        if item["type"] == "function_call":
            call = self._calls.setdefault(place, PartialCall(new_call_id()))
            call.id, call.name = str(new_id or call.id), str(item.get("name") or call.name)
            if arguments := item.get("arguments"):
                call.arguments = [
                    arguments if isinstance(arguments, str) else json.dumps(arguments)
                ]
            self.has_calls = True

    def _end(self, response: Json) -> list[Piece]:
        self.is_over = self.is_complete = True
        self._model = str(response.get("model") or "")
        reason = (response.get("incomplete_details") or {}).get("reason")
        if reason or response.get("status") == "incomplete":
            self._stop = "filtered" if reason == "content_filter" else "length"
        if usage := response.get("usage"):
            details = usage.get("input_tokens_details") or {}
            self._usage = Usage(
                int(usage.get("input_tokens") or 0),
                int(usage.get("output_tokens") or 0),
                int(details.get("cached_tokens") or 0),
                int(details.get("cache_write_tokens") or 0),
            )
        if not self._items:
            for place, item in enumerate(response.get("output") or ()):
                self._note(place, item)
        if "answer" in self._kinds_streamed:
            return []
        messages = (item for item in self._items.values() if item["type"] == "message")
        parts = (part for message in messages for part in message.get("content") or ())
        return [Piece("answer", part.get("text") or part.get("refusal") or "") for part in parts]
