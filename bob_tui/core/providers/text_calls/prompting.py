"""Offers tools through the prompt, in the Hermes format that most open models were taught."""

import json
from collections.abc import Sequence
from dataclasses import replace

from bob_tui.core.history import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    UserMessage,
    parse_arguments,
    repair,
)
from bob_tui.core.providers.base import ModelRequest, ToolSpec
from bob_tui.core.providers.text_calls.json_text import dump

_INSTRUCTIONS = """\
# Tools

You can call these tools:
<tools>
{tools}
</tools>

To call one, write this, outside any code fence:
<tool_call>
{{"name": "TOOL_NAME", "arguments": {{"PARAMETER": "VALUE"}}}}
</tool_call>

Write one such block for each call, then end your message. The results come in the next message, \
in order, inside <tool_response> tags. Never write a result yourself."""


def without_native_tools(request: ModelRequest) -> ModelRequest:
    parts = request.system_prompt, _describe(request.tools)
    return replace(
        request,
        system_prompt="\n\n".join(filter(None, parts)),
        messages=tuple(repair(map(_as_text, request.messages))),  # joins a round's results
        tools=(),
    )


def _describe(tools: Sequence[ToolSpec]) -> str:
    lines = [
        json.dumps(
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
            ensure_ascii=False,
            separators=(",", ":"),
        )
        for tool in tools
    ]
    return _INSTRUCTIONS.format(tools="\n".join(lines)) if tools else ""


def _as_text(message: Message) -> Message:
    if isinstance(message, ToolResult):
        return UserMessage(f"<tool_response>\n{message.text}\n</tool_response>")
    if isinstance(message, AssistantMessage) and message.calls:
        parts = message.text.rstrip(), *map(_written, message.calls)
        return replace(message, text="\n".join(filter(None, parts)), calls=(), replay="")
    return replace(message, replay="") if isinstance(message, AssistantMessage) else message


def _written(call: ToolCall) -> str:
    body = dump({"name": call.name, "arguments": parse_arguments(call.arguments) or {}})
    return f"<tool_call>\n{body}\n</tool_call>"
