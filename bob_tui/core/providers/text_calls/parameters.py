"""Reads XML-style arguments. Their values are raw text, in which nothing is escaped."""

import re
from typing import Any

from bob_tui.core.frozen import frozen
from bob_tui.core.providers.text_calls.json_text import load
from bob_tui.core.providers.text_calls.mending import load_mended


@frozen
class Style:
    opening: str
    """A pattern for all that comes before a value, with the parameter's name as its group."""
    closing: str
    own_lines: bool = False
    """The line breaks around a value belong to the tags."""


QWEN = Style(r"<parameter=([^<>\n]{1,128})>", "</parameter>", own_lines=True)
GLM = Style(r"<arg_key>([^<>]{1,128})</arg_key>\s*<arg_value>", "</arg_value>")
DSML = Style(r'<｜DSML｜parameter name="([^"]{1,128})"(?: string="\w+")?>', "</｜DSML｜parameter>")


def read_parameters(
    text: str, at: int, style: Style, call_closing: str
) -> tuple[dict[str, str] | None, int]:
    """The raw values, or None if one of them never ends, and where they stop."""
    opening = re.compile(rf"\s*{style.opening}")
    values = {}
    while parameter := opening.match(text, at):
        closing = _value_end(text, parameter.end(), style, call_closing)
        if closing is None:
            return None, len(text)
        value = text[parameter.end() : closing.start()]
        if style.own_lines:
            newline = "\r\n" if value.startswith("\r\n") else "\n"
            value = value.removeprefix(newline).removesuffix(newline)
        values[parameter[1].strip(" \n\"'")] = value
        at = closing.end()
    return values, at


def _value_end(text: str, at: int, style: Style, call_closing: str) -> re.Match[str] | None:
    """The last closing tag that the call can go on from, skipping the pairs in the value."""
    sequel = re.compile(rf"\s*(?:{style.opening}|{call_closing}|\Z)")
    end, depth = None, 0
    for tag in re.compile(f"{style.opening}|{style.closing}").finditer(text, at):
        if tag[0] != style.closing:
            if end:
                break
            depth += text[tag.start() - 1] in "\n>"  # elsewhere it is only mentioned
        elif depth:
            depth -= 1
        elif following := sequel.match(text, tag.end()):
            if end and not following[0].strip():
                return None  # a value whose call was left open, or words after a closed call?
            end = tag
    return end


def typed(values: dict[str, str], schema: dict[str, Any], *, lenient: bool) -> dict[str, Any]:
    """Convert by the tool's schema. What does not fit stays text, for the tool to refuse."""
    fields = schema.get("properties", {})
    return {name: _typed(raw, _types(fields.get(name)), lenient) for name, raw in values.items()}


def _typed(raw: str, types: set[str], lenient: bool) -> Any:
    if "string" in types:
        return raw
    word = raw.strip().lower()
    if word in ("true", "false", "null", "none"):
        return {"true": True, "false": False}.get(word)
    value = load_mended(raw) if lenient else load(raw)
    return raw if value is None else value


def _types(field: Any) -> set[str]:
    if not isinstance(field, dict):
        return {"string"}
    types = {kind for kind in _each(field, "type") if isinstance(kind, str)}
    if any(isinstance(choice, str) for choice in _each(field, "enum")):
        types.add("string")
    return types.union(*map(_types, [*_each(field, "anyOf"), *_each(field, "oneOf")]))


def _each(field: dict[str, Any], key: str) -> list[Any]:
    """An MCP server's schema can hold anything."""
    value = field.get(key, [])
    return value if isinstance(value, list) else [value]
