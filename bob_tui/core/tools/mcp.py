"""Makes tools of what MCP servers offer, with names and schemas that every provider takes."""

import asyncio
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict

from bob_tui.core.sanitise import well_formed
from bob_tui.core.tools.base import Arguments, Context, Outcome, Proposal, Tool, to_the_end
from bob_tui.core.wording import abridged, count
from bob_tui.core.workspace.output import both_ends

if TYPE_CHECKING:
    from bob_tui.core.integrations.mcp.offer import RemoteTool
    from bob_tui.core.integrations.mcp.server import Server

_NAME_CHARS, _DESCRIPTION_CHARS, _SUBJECT_CHARS = 64, 2000, 200
_ALTERNATIVES = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_TOP = ("$schema", "enum", "not", *_ALTERNATIVES)
_INTERRUPTED = Outcome(
    "This call was interrupted. The server may have acted on it.", "interrupted", "interrupted"
)


class Passed(Arguments):
    """The server checks them."""

    model_config = ConfigDict(extra="allow")

    def subject(self) -> str:
        values = (self.model_extra or {}).values()
        return abridged(
            ", ".join(_shown(value)[:_SUBJECT_CHARS] for value in values), _SUBJECT_CHARS
        )


def tools_of(servers: Iterable["Server"]) -> list[list[Tool[Passed]]]:
    """A list for each."""
    taken: set[str] = set()

    def tool(server: "Server", remote: "RemoteTool") -> Tool[Passed]:
        taken.add(name := tool_name(server.config.name, remote.name, taken))
        return Tool(
            name,
            abridged(f"{server.config.name}:{remote.name}", _NAME_CHARS),
            "mcp",
            well_formed(remote.description[:_DESCRIPTION_CHARS]),
            Passed,
            partial(_propose, server, remote),
            reads=remote.only_reads,
            schema=fit_schema(remote.schema),
        )

    return [[tool(server, remote) for remote in server.offer.tools] for server in servers]


def tool_name(server: str, tool: str, taken: set[str]) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{tool}")
    if len(name) <= _NAME_CHARS and name not in taken:
        return name
    digest = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:8]
    return f"{name[: _NAME_CHARS - 9]}_{digest}"


def fit_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """One schema that a provider refuses would make every request fail."""
    parts = [p for key in _ALTERNATIVES for p in _of_kind(schema.get(key), list)]
    tables = (_of_kind(_of_kind(part, dict).get("properties"), dict) for part in (*parts, schema))
    properties = {name: _of_kind(part, dict) for table in tables for name, part in table.items()}
    required = [n for n in _of_kind(schema.get("required"), list) if isinstance(n, str)]
    kept = {key: value for key, value in schema.items() if key not in _REFUSED_AT_TOP}
    kept |= {"type": "object", "properties": properties}
    fitted: dict[str, Any] = _with_items(
        kept | {"required": [n for n in required if n in properties]}
    )
    return fitted


def _of_kind(value: Any, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()


def _with_items(part: Any) -> Any:
    if isinstance(part, list):
        return [_with_items(each) for each in part]
    if not isinstance(part, dict):
        return part
    fitted = {key: _with_items(value) for key, value in part.items()}
    return {"items": {}} | fitted if part.get("type") == "array" else fitted


def _propose(server: "Server", remote: "RemoteTool", given: Passed, context: Context) -> Proposal:
    arguments = dict(given.model_extra or {})

    async def apply() -> Outcome:
        try:
            text, is_error = await server.ask(
                lambda link: link.call(remote.name, arguments, context.show_output)
            )
        except asyncio.CancelledError:
            return _INTERRUPTED
        outcome = await to_the_end(lambda _: _outcome(text, context))
        return replace(outcome, summary="failed", status="error") if is_error else outcome

    sent = "\n".join(_argument_lines(arguments)) or "No arguments."
    return Proposal(apply, subject=f"of the MCP server in {server.config.source}", sent=sent)


def _argument_lines(arguments: dict[str, Any]) -> Iterator[str]:
    """Lines of a value are indented, so that none can pass for another argument."""
    for name, value in arguments.items():
        text, label = _shown(value, indent=2), json.dumps(name, ensure_ascii=False)[1:-1]
        if "\n" in text:
            yield from (f"{label}:", *(f"  {line}" for line in text.split("\n")))
        else:
            yield f"{label}: {text}"


def _shown(value: Any, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def _outcome(text: str, context: Context) -> Outcome:
    chars, lines = context.result_chars, count(len(text.splitlines()), "line")
    if len(text) <= chars:
        return Outcome(text or "[The tool returned nothing.]", lines)
    ends = both_ends(text, chars, context.workspace.output_folder)
    return Outcome(f"{ends}\n[Cut to {chars:,} of {len(text):,} characters. Ask for less.]", lines)
