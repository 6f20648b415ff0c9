"""The conversation as the model sees it, in types that belong to no provider."""

import json
import math
import secrets
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bob_tui.core.wire import record

NO_RESULT = "BOB stopped before this call returned. Check whether it took effect."
NOTE = "\n\nNote from the user: "
BRIDGE = "I will wait for your message."

_LONGEST_NOTE = 2000


@record
class UserMessage:
    text: str
    attached: int = 0
    """So many of its last characters are files, skills or output, and no part of the request."""
    typed: str = ""
    """The command that the user wrote, where the request is what that stands for."""

    @property
    def request(self) -> str:
        return self.text[: len(self.text) - self.attached]


@record
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model sent them, which need not be valid JSON."""


@record
class AssistantMessage:
    text: str
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    model: str = ""
    origin: str = ""
    """The protocol, host and model that answered. Only they get `replay` back."""
    replay: str = ""
    """JSON in the protocol's own shape: signed reasoning and the like."""


@record
class ToolResult:
    call_id: str
    text: str
    is_error: bool = False


Message = UserMessage | AssistantMessage | ToolResult


def new_call_id() -> str:
    """Nine letters and digits: the only form that every provider accepts."""
    return secrets.token_hex(5)[:9]


def split_note(result: str) -> tuple[str, str]:
    """A call's own output, and what the user added on approving or rejecting it."""
    at = result.rfind(NOTE, -_LONGEST_NOTE)
    return (result, "") if at < 0 else (result[:at], result[at:])


def parse_arguments(arguments: str) -> dict[str, Any] | None:
    """The arguments as an object, or None when they are not one. Nothing is repaired."""
    try:
        value = json.loads(arguments.strip() or "{}", parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _finite(text: str) -> float:
    """NaN and 1e999 could not be written back as JSON."""
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def repair(messages: Iterable[Message]) -> list[Message]:
    """Make a history that strict servers accept, wherever it was interrupted.

    Each call gets one result, in order; user and assistant alternate; and no message is empty.
    """
    repaired: list[Message] = []
    results: dict[str, ToolResult | None] = {}

    def close_round() -> None:
        for call_id, result in results.items():
            repaired.append(result or ToolResult(call_id, NO_RESULT, is_error=True))
        results.clear()

    for message in messages:
        if isinstance(message, ToolResult):
            if message.call_id in results:
                results[message.call_id] = results[message.call_id] or message
            continue
        close_round()
        if isinstance(message, AssistantMessage):
            if not (message.text.strip() or message.calls):
                continue
            message = replace(message, calls=tuple(map(_with_valid_arguments, message.calls)))
            results.update(dict.fromkeys(call.id for call in message.calls))
        previous = repaired[-1] if repaired else None
        if previous and type(previous) is type(message):
            if isinstance(message, AssistantMessage):
                message = replace(message, replay="")  # it would lack the earlier text
            repaired[-1] = replace(message, text=f"{previous.text}\n\n{message.text}")
        elif isinstance(previous, ToolResult) and isinstance(message, UserMessage):
            repaired += [AssistantMessage(BRIDGE), message]
        else:
            repaired.append(message)
    close_round()
    return repaired


def _with_valid_arguments(call: ToolCall) -> ToolCall:
    return call if parse_arguments(call.arguments) else replace(call, arguments="{}")
