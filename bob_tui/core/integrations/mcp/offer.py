"""What a server offers, in BOB's own types."""

from typing import Any

from bob_tui.core.frozen import frozen


@frozen
class RemoteTool:
    name: str
    description: str
    schema: dict[str, Any]
    only_reads: bool
    """By the server's own word."""


@frozen
class Prompt:
    name: str
    description: str
    arguments: tuple[str, ...]
    required: frozenset[str]


@frozen
class Resource:
    name: str
    uri: str


@frozen
class Offer:
    tools: tuple[RemoteTool, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    resources: tuple[Resource, ...] = ()
