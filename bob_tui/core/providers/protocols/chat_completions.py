"""The request of Chat Completions."""

import json

from bob_tui.core.history import AssistantMessage, Message, ToolResult, UserMessage
from bob_tui.core.providers.base import ModelRequest
from bob_tui.core.providers.protocols.base import CACHE_MARK, Json, Manner

_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def build(request: ModelRequest, manner: Manner) -> Json:
    system = {"role": "system", "content": request.system_prompt}
    messages = [system, *manner.translated(_translate, request.messages)]
    # Gateways name Claude so, and it caches only on request.
    if manner.profile.model.startswith("anthropic/") and not manner.has("no cache_control"):
        for at in (0, -1):
            marked = {"type": "text", "text": messages[at]["content"], **CACHE_MARK}
            messages[at] = messages[at] | {"content": [marked]}
    body: Json = {"messages": messages, **manner.cache_field}
    if not manner.has("no stream_options"):
        body["stream_options"] = {"include_usage": True}
    if request.tools:
        body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    if limit := manner.quirks.output_tokens:
        # OpenAI's reasoning models refuse the old name; most other servers know only that.
        is_new = manner.has("max_completion_tokens") and not manner.has("max_tokens")
        body["max_completion_tokens" if is_new else "max_tokens"] = limit
    if manner.effort:
        body["reasoning_effort"] = manner.effort
    return body


def _translate(message: Message, manner: Manner) -> Json:
    match message:
        case UserMessage(text):
            return {"role": "user", "content": text}
        case ToolResult(call_id, text):
            return {"role": "tool", "tool_call_id": call_id, "content": text}
        case AssistantMessage():
            return _translate_answer(message, manner)


def _translate_answer(message: AssistantMessage, manner: Manner) -> Json:
    replay = json.loads(message.replay) if message.replay else {}
    extras = replay.pop("extra_content", {})
    if manner.has("signature placeholder") and not extras:
        extras = {"0": _UNSIGNED}
    if manner.has("reasoning placeholder"):
        replay.setdefault("reasoning_content", " ")
    elif manner.has("no reasoning_content"):
        replay.pop("reasoning_content", None)
    translated = {"role": "assistant", "content": message.text or None, **replay}
    if message.calls:
        translated["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
                **({"extra_content": extras[str(at)]} if str(at) in extras else {}),
            }
            for at, call in enumerate(message.calls)
        ]
    return translated
