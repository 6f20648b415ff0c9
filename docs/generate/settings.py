"""Every setting, from the settings model."""

import json
from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic import BaseModel, TypeAdapter
from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo

from bob_tui.core.settings.model import Settings
from bob_tui.core.settings.project import may_set
from docs.generate.markdown import code, codes, plain, table

_OPENING = """\
# Settings

Change these with `/settings`, in `config.toml`, or with a `BOB_` variable;
[Settings](../settings.md) explains how. "Project" marks those that a trusted project's
`.bob/config.toml` may set too, within [some bounds](../settings.md#a-projects-settings)."""
_HEADS = ("Name", "Default", "Values", "Meaning", "Project")
_KINDS = {
    "array": "list of texts",
    "boolean": "`true`, `false`",
    "integer": "whole number",
    "number": "number",
    "object": "table",
    "string": "text",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most"}

Location = tuple[str, ...]


def blocks() -> Iterator[str]:
    yield _OPENING
    yield from _section("At the top of the file", Settings, ())


def _section(heading: str, model: type[BaseModel], at: Location) -> Iterator[str]:
    yield f"## {heading}"
    fields = {(*at, name): field for name, field in model.model_fields.items()}
    yield table(_HEADS, (_row(at, field) for at, field in fields.items() if not _inner(field)))
    for at, field in fields.items():
        if inner := _inner(field):
            name = ".".join(map(to_camel, at))
            is_list = get_origin(field.annotation) is list
            yield from _section(code(f"[[{name}]]" if is_list else f"[{name}]"), inner, at)


def _inner(field: FieldInfo) -> type[BaseModel] | None:
    """The model of a section, or of the entries of a list."""
    kinds = (field.annotation, *get_args(field.annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)


def _row(at: Location, field: FieldInfo) -> tuple[str, ...]:
    meaning = plain(field.description or "")
    return code(to_camel(at[-1])), _default(field), _values(field), meaning, "yes" * may_set(at)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    return "empty" if field.default in (None, "", [], {}) else code(json.dumps(field.default))


def _values(field: FieldInfo) -> str:
    schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return codes(schema["enum"])
    bounds = (
        f"{words} {getattr(rule, name)}"
        for name, words in _BOUNDS.items()
        for rule in field.metadata
        if hasattr(rule, name)
    )
    return ", ".join([_KINDS[schema["type"]], *bounds])
