"""The Chat Completions protocol: the request, and the life of its stream."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any
from urllib.parse import urlsplit

from bob_tui.core.errors import ProviderError
from bob_tui.core.history import AssistantMessage, Message, ToolResult, UserMessage, repair
from bob_tui.core.providers.auth import api_key
from bob_tui.core.providers.base import Completion, ModelRequest, Piece
from bob_tui.core.providers.chat_chunks import ChunkReader
from bob_tui.core.providers.failures import host_of, server_message
from bob_tui.core.providers.http import ModelEndpoint, encode_body, finish_quietly
from bob_tui.core.settings.model import Profile

_PATH = "/chat/completions"


def completions_url(endpoint: str) -> str:
    url = urlsplit(endpoint)
    path = url.path.rstrip("/") or "/v1"
    return url._replace(path=path.removesuffix(_PATH) + _PATH, fragment="").geturl()


class ChatCompletions:
    def __init__(self, profile: Profile) -> None:
        key = api_key(profile)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._profile = profile
        self._endpoint = ModelEndpoint(profile, completions_url(profile.endpoint), headers, key)

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Piece | Completion, None]:
        body = await asyncio.to_thread(self._body, request)
        reader, done = ChunkReader(), False
        async with aclosing(self._endpoint.events(body)) as events:
            async for event in events:
                if event.strip() == b"[DONE]":
                    done = True
                    await finish_quietly(events)
                    break
                for piece in self._read(reader, event):
                    yield piece
        if reader.finish_reason == "error" or not (done or reader.finish_reason):
            host = host_of(self._profile)
            raise ProviderError(f"{host} stopped before the answer was complete; try again.")
        yield reader.last_piece()
        yield reader.completion()

    async def aclose(self) -> None:
        await self._endpoint.aclose()

    def _read(self, reader: ChunkReader, event: bytes) -> list[Piece]:
        text = event.decode(errors="replace")
        try:
            chunk = json.loads(text)
            if not chunk.get("error"):
                return reader.read(chunk)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise ProviderError(
                f"{host_of(self._profile)} sent something that is not a Chat Completions answer; "
                f'try again, or check the endpoint of profile "{self._profile.name}".'
            ) from None
        said = server_message(self._endpoint.redact(text))
        raise ProviderError(f"{host_of(self._profile)} reported an error ({said}); try again.")

    def _body(self, request: ModelRequest) -> bytes:
        profile = self._profile
        system = {"role": "system", "content": request.system_prompt}
        body: dict[str, Any] = {
            "model": profile.model,
            "messages": [system, *map(_translate, repair(request.messages))],
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(t)} for t in request.tools]
        if profile.max_output_tokens:
            # OpenAI's reasoning models refuse the old name; most other servers know only that.
            is_openai = host_of(profile) == "api.openai.com"
            body["max_completion_tokens" if is_openai else "max_tokens"] = profile.max_output_tokens
        if profile.reasoning_effort:
            body["reasoning_effort"] = profile.reasoning_effort.lower()
        return encode_body(body)


def _translate(message: Message) -> dict[str, Any]:
    match message:
        case UserMessage(text):
            return {"role": "user", "content": text}
        case ToolResult(call_id, text):
            return {"role": "tool", "tool_call_id": call_id, "content": text}
        case AssistantMessage(text, calls):
            translated: dict[str, Any] = {"role": "assistant", "content": text or None}
            if calls:
                translated["tool_calls"] = [
                    {
                        "id": call.id,
                        "type": "function",
                        "function": {"name": call.name, "arguments": call.arguments},
                    }
                    for call in calls
                ]
            return translated
