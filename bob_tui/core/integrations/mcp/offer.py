"""What a server offers, in BOB's own types."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class RemoteTool:
    name: str
    description: str
    schema: dict[str, Any]
    only_reads: bool
    """By the server's own word."""


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    arguments: tuple[str, ...]
    required: frozenset[str]


@dataclass(frozen=True)
class Resource:
    name: str
    uri: str


@dataclass(frozen=True)
class Offer:
    tools: tuple[RemoteTool, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    resources: tuple[Resource, ...] = ()
