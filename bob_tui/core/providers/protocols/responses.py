"""OpenAI's Responses protocol, with nothing stored on the server."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from bob_tui.core.history import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    UserMessage,
    new_call_id,
)
from bob_tui.core.providers.addresses import is_reasoning_model
from bob_tui.core.providers.base import Completion, ModelRequest, Piece, StopReason
from bob_tui.core.providers.protocols.base import (
    Json,
    Manner,
    PartialCall,
    Reader,
    as_text,
    token_count,
)
from bob_tui.core.state import Usage


def build(request: ModelRequest, manner: Manner) -> Json:
    body: Json = {
        "instructions": request.system_prompt,
        "input": list(chain.from_iterable(manner.translated(_translate, request.messages))),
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


def _translate(message: Message, _: Manner) -> list[Json]:
    return list(_items(message))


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


@dataclass
class _Output:
    item: Json
    call: PartialCall = field(default_factory=lambda: PartialCall(new_call_id()))

    @property
    def is_cut(self) -> bool:
        return self.item.get("status") == "incomplete"

    def whole_call(self) -> ToolCall:
        return ToolCall(self.call.id, self.call.name, "") if self.is_cut else self.call.whole()


class EventReader(Reader):
    protocol = "Responses"

    def __init__(self) -> None:
        self._outputs: list[_Output] = []
        # By type too, because some servers put every item at index 0.
        self._latest: dict[tuple[Any, str], _Output] = {}
        self._kinds_streamed: set[str] = set()
        self._stop: StopReason = "finished"
        self._usage: Usage | None = None
        self._model = ""

    def failure(self, event: Json) -> Any:
        if event.get("type") == "response.failed":
            return (event.get("response") or {}).get("error") or "the response failed"
        return super().failure(event)

    def read(self, event: Json) -> list[Piece]:
        place = event.get("output_index", event.get("item_id"))
        match kind := str(event.get("type")).removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                return [self._streamed(Piece("answer", as_text(event["delta"])))]
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                return [self._streamed(Piece("reasoning", as_text(event["delta"])))]
            case "reasoning_summary_part.added" if "reasoning" in self._kinds_streamed:
                return [Piece("reasoning", "\n\n")]
            case "function_call_arguments.delta":
                self.kept_chars += len(text := as_text(event["delta"]))
                self._latest[place, "function_call"].call.arguments.append(text)
            case "function_call_arguments.done" if (place, "function_call") in self._latest:
                call = self._latest[place, "function_call"].call
                call.arguments = [as_text(event.get("arguments")) or "".join(call.arguments)]
            case "output_item.added" | "output_item.done":
                self._note(event["item"].get("id") if place is None else place, event["item"])
            case "completed" | "incomplete":
                return self._end({"status": kind} | event["response"])
            case _ if "output" in event:  # the server ignored `stream`
                return self._end(event)
        return []

    def completion(self) -> Completion:
        made = self._of_type("function_call")
        calls = tuple(output.whole_call() for output in made)
        stop = self._stop
        if stop == "finished" and any(output.is_cut for output in made):
            stop = "length"
        # Reasoning goes back only where it carries its content and has its following item.
        items = [
            {name: value for name, value in item.items() if name != "arguments"}
            for item in (output.item for output in self._outputs)
            if item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content")
        ]
        while items and items[-1]["type"] == "reasoning":
            items.pop()
        matters = any(item["type"] == "reasoning" or item.get("phase") for item in items)
        replay = json.dumps(items) if matters and stop == "finished" else ""
        return Completion(stop, calls, self._usage, self._model, replay)

    def _of_type(self, kind: str) -> list[_Output]:
        return [output for output in self._outputs if output.item["type"] == kind]

    def _streamed(self, piece: Piece) -> Piece:
        self._kinds_streamed.add(piece.kind)
        return piece

    def _note(self, place: Any, item: Json) -> None:
        kind, call_id = _type_of(item), item.get("call_id")
        output = self._latest.get((place, kind))
        if not output or (call_id and output.item.get("call_id") not in (None, "", call_id)):
            output = self._latest[place, kind] = _Output({})
            self._outputs.append(output)
        self.kept_chars += len(as_text(item))
        output.item, call = item | {"type": kind}, output.call
        if kind == "function_call":
            call.id, call.name = str(call_id or call.id), str(item.get("name") or call.name)
            if arguments := as_text(item.get("arguments")):
                call.arguments = [arguments]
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
                token_count(usage.get("input_tokens")),
                token_count(usage.get("output_tokens")),
                token_count(details.get("cached_tokens")),
                token_count(details.get("cache_write_tokens")),
            )
        self._fill_in(response.get("output") or [])
        if "answer" in self._kinds_streamed:
            return []
        parts = (p for output in self._of_type("message") for p in output.item.get("content") or ())
        return [Piece("answer", as_text(part.get("text") or part.get("refusal"))) for part in parts]

    def _fill_in(self, items: list[Json]) -> None:
        """Take from the final list what was not streamed."""
        calls = [item for item in items if _type_of(item) == "function_call"]
        if not (streamed := self._of_type("function_call")):
            for item in calls if self._outputs else items:
                self._note(object(), item)
        elif len(calls) == len(streamed):
            for output, item in zip(streamed, calls, strict=True):
                if not any(output.call.arguments):
                    output.call.arguments = [as_text(item.get("arguments"))]


def _type_of(item: Json) -> str:
    return str(item.get("type") or ("function_call" if "name" in item else "message"))
