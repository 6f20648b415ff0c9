"""Carries the SDK's messages over a process's pipes, one a line."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from bob_tui.core.integrations.mcp.process import Pipes

_TOO_LARGE = "It sent a message over the limit of 16 MB."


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
                try:
                    message = jsonrpc_message_adapter.validate_json(line, by_name=False)
                except ValueError:
                    stray(b"(stdout) " + line if line.strip() else b"")
                    await asyncio.sleep(0)  # a flood must not hold the keyboard up
                    continue
                with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                    await arrived.send(SessionMessage(message))
        except ValueError:
            lost(_TOO_LARGE)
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
