"""Carries the SDK's messages over a process's pipes, one a line."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import anyio
from mcp.shared.message import SessionMessage
from mcp_types import PARSE_ERROR, JSONRPCMessage, jsonrpc_message_adapter

from bob_tui.core.integrations.mcp.process import Pipes
from bob_tui.core.sanitise import well_formed

TOO_LARGE = "It sent a message over the limit of 16 MB."


@asynccontextmanager
async def over_pipes(
    pipes: Pipes, stray: Callable[[bytes], None], lost: Callable[[str], None]
) -> AsyncIterator[Any]:
    """`stray` gets the lines that are no messages."""
    arrived, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()

    async def receive() -> None:
        try:
            async for line in pipes.output:
                if not (message := _message(line)):
                    stray(b"(stdout) " + line if line.strip() else b"")
                    await asyncio.sleep(0)  # a flood must not hold the keyboard up
                    continue
                with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                    await arrived.send(SessionMessage(message))
        except ValueError:
            lost(TOO_LARGE)
        else:
            lost(await pipes.why_closed())

    async def send() -> None:
        async for each in to_send:
            text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            if not pipes.input.is_closing():
                pipes.input.write(f"{text}\n".encode())

    pumps = [asyncio.create_task(receive()), asyncio.create_task(send())]
    with arrived, incoming, outgoing, to_send:
        try:
            yield incoming, outgoing
        finally:
            for pump in pumps:
                pump.cancel()


def _message(line: bytes) -> JSONRPCMessage | None:
    """An answer that is passed over would leave its request waiting."""
    parse = partial(jsonrpc_message_adapter.validate_json, by_name=False)
    with suppress(ValueError):
        return parse(line)
    with suppress(ValueError, RecursionError):
        value = json.loads(line.decode(errors="replace"))
        with suppress(ValueError):  # a server that cuts its text can split an emoji
            return parse(well_formed(json.dumps(value, ensure_ascii=False)))
        if isinstance(value, dict) and "jsonrpc" in value and "method" not in value:
            fault = {"code": PARSE_ERROR, "message": "Its answer does not follow the protocol."}
            return parse(json.dumps({"jsonrpc": "2.0", "id": value.get("id"), "error": fault}))
    return None
