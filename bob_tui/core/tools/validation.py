"""Checks a model's call, and says what is wrong in terms that it can act on."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from bob_tui.core.frozen import frozen
from bob_tui.core.history import ToolCall, parse_arguments
from bob_tui.core.sanitise import well_formed
from bob_tui.core.tools.base import Arguments, Tool
from bob_tui.core.tools.catalogue import TOOLS


@frozen
class ValidCall:
    tool: Tool[Any]
    arguments: Arguments


@frozen
class InvalidCall:
    label: str
    summary: str
    problem: str


def validate(
    call: ToolCall, offered: Sequence[Tool[Any]], *, cut_off: bool = False
) -> ValidCall | InvalidCall:
    tool = next((known for known in offered if known.name == call.name), TOOLS.get(call.name))
    if tool is None:
        names = ", ".join(known.name for known in offered)
        problem = f'There is no tool named "{call.name[:64]}". The tools are: {names}.'
        if call.name.startswith("mcp__"):
            problem += " An MCP tool is missing while its server is down or the mode forbids it."
        return InvalidCall("Call", "unknown tool", problem)
    values = parse_arguments(call.arguments)
    if cut_off and not values:
        problem = "Your output limit cut this call off, so it did not run. Work in smaller steps."
        return InvalidCall(tool.label, "cut off", problem)
    if values is None:
        problem = f"The arguments are not a valid JSON object. {_usage(tool)}"
        return InvalidCall(tool.label, "bad arguments", problem)
    # Models often write null for an argument that they mean to leave out.
    given = {
        name: value
        for name, value in values.items()
        if value is not None or _takes_null(tool, name)
    }
    faults = [
        f"{name}: holds half of a surrogate pair"
        for name, value in given.items()
        if isinstance(value, str) and well_formed(value) != value
    ]
    if not faults:
        try:
            return ValidCall(tool, tool.arguments.model_validate(given))
        except ValidationError as error:
            faults = faults_in(error)
    return InvalidCall(tool.label, "bad arguments", f"{bad_arguments(faults)} {_usage(tool)}")


def faults_in(error: ValidationError) -> list[str]:
    return [_fault(fault["loc"], fault["msg"]) for fault in error.errors()]


def bad_arguments(faults: Sequence[str]) -> str:
    return f"Bad arguments. {'; '.join(faults[:8])}."


def _takes_null(tool: Tool[Any], name: str) -> bool:
    part = tool.schema["properties"].get(name, {}) if tool.schema else {}
    return '"null"' in json.dumps([part.get(key) for key in ("type", "anyOf", "oneOf")])


def _fault(place: Sequence[int | str], problem: str) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return f"{path[1:65]}: {problem.removeprefix('Value error, ')}"


def _usage(tool: Tool[Any]) -> str:
    fields = ", ".join(tool.schema["properties"]) if tool.schema else _fields(tool.parameters)
    return f"{tool.name} takes: {fields}."


def _fields(schema: dict[str, Any]) -> str:
    fields = []
    for name, part in schema["properties"].items():
        field = name if name in schema["required"] else f"{name} (optional)"
        has_objects = "properties" in part.get("items", ())
        fields.append(f"{field}, a list of {{{_fields(part['items'])}}}" if has_objects else field)
    return ", ".join(fields)
