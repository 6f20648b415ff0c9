"""Frozen records and their JSON form, for the boundary and for storage.

A record is written as an object with its class name under "type". Stored sessions depend on
those names and on the field names, so neither may change, and a new field needs a default.
"""

import json
from typing import Any, TypeVar, dataclass_transform

from bob_tui.core.frozen import frozen

T = TypeVar("T")

RECORD_TYPES: dict[str, type[Any]] = {}


@dataclass_transform(frozen_default=True)
def record(cls: type[T]) -> type[T]:
    """Make a frozen dataclass whose fields are JSON scalars, records, or tuples of those."""
    RECORD_TYPES[cls.__name__] = frozen(cls)
    return cls


def encode(value: object, *, as_ascii: bool = True) -> str:
    return json.dumps(value, ensure_ascii=as_ascii, default=_fields_of)


def decode(text: str) -> Any:
    return json.loads(text, object_hook=_revive)


def _fields_of(item: object) -> dict[str, Any]:
    return {"type": type(item).__name__, **vars(item)}


def _revive(fields: dict[str, Any]) -> Any:
    cls = RECORD_TYPES[fields.pop("type")]
    return cls(**{name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()})
