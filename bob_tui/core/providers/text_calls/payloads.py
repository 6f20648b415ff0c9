"""Reads calls from the JSON or Python between the tags."""

import ast
import warnings
from typing import Any, NamedTuple

from bob_tui.core.providers.text_calls.json_text import dump, load
from bob_tui.core.providers.text_calls.mending import load_mended, mend_arguments

_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_OTHER_KEYS = {"name", "id", "type", "index"}
_JSON_WORDS = {"true": True, "false": False, "null": None}


class Written(NamedTuple):
    name: str
    arguments: str


def json_calls(source: str, *, lenient: bool, tagged: bool) -> list[Written]:
    """The calls in an object or a list of them. None at all if any part is something else."""
    value = load_mended(source) if lenient else load(source)
    if isinstance(value, dict):
        value = value.get("tool_calls", [value])
    if not isinstance(value, list):
        return []
    calls = [_json_call(item, lenient, tagged) for item in value]
    return [call for call in calls if call] if all(calls) else []


def _json_call(item: Any, lenient: bool, tagged: bool) -> Written | None:
    if isinstance(item, dict):
        item = item.get("function", item)
    if not (isinstance(item, dict) and isinstance(item.get("name"), str)):
        return None
    key = next((key for key in _ARGUMENT_KEYS if key in item), None)
    # Further keys make it a tool's definition, or arguments in the wrong place.
    if item.keys() - _OTHER_KEYS - {key} or not (key or tagged):
        return None
    arguments = item.get(key)
    if not isinstance(arguments, str):
        return Written(item["name"], "{}" if arguments is None else dump(arguments))
    arguments = arguments.strip() or "{}"
    return Written(item["name"], mend_arguments(arguments) if lenient else arguments)


def python_calls(source: str) -> list[Written]:
    """The calls in `[name(key=literal), …]`. The text is parsed, never run."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
            tree = ast.parse(source, mode="eval").body
        return [_python_call(node) for node in tree.elts] if isinstance(tree, ast.List) else []
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []


def _python_call(node: ast.expr) -> Written:
    match node:
        case ast.Call(ast.Name(name), [], keywords) if all(word.arg for word in keywords):
            return Written(name, dump({word.arg: _literal(word.value) for word in keywords}))
    raise ValueError("not a call with named arguments")


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name) and node.id in _JSON_WORDS:
        return _JSON_WORDS[node.id]
    return ast.literal_eval(node)
