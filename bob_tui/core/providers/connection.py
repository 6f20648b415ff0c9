"""One profile's requests over HTTP. The key never appears in the errors that they raise."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx

from bob_tui.core.errors import UsageError
from bob_tui.core.limits import STREAM_EVENT_BYTES
from bob_tui.core.logs import log
from bob_tui.core.network.faults import explain_network, is_lasting
from bob_tui.core.providers.addresses import Address
from bob_tui.core.providers.auth import Credentials
from bob_tui.core.providers.bodies import ACCEPTED_PACKING, parts_of, read_start
from bob_tui.core.providers.facilities import Facilities
from bob_tui.core.providers.faults import Complaint, Fault
from bob_tui.core.providers.protocols.messages import VERSION_HEADER
from bob_tui.core.providers.sse import EventParser
from bob_tui.core.redaction import MASK, redact, remember
from bob_tui.core.settings.model import ApiType, Profile
from bob_tui.core.settings.values import NAMES_KEY, host_of

ERROR_BODY_SECONDS = 5
_ERROR_BODY_BYTES = 64 * 1024


class Connection:
    def __init__(self, profile: Profile, facilities: Facilities) -> None:
        self.address = Address(profile.endpoint)
        self.host = "The embedded model" if profile.is_embedded else host_of(profile.endpoint)
        self.credentials = Credentials(profile, facilities)
        self.was_reached = False
        self._profile = profile
        self._team_id = facilities.team_id
        self._client = facilities.network.client()
        for name, value in parse_qsl(urlsplit(profile.endpoint).query):
            if NAMES_KEY.search(name):
                remember(value)

    async def headers(self, api: ApiType) -> httpx.Headers:
        """It may wait for the user to sign in."""
        headers = httpx.Headers({"Content-Type": "application/json", **ACCEPTED_PACKING})
        headers.update(await self.credentials.headers(self.address.target(api)))
        if api == "anthropic":
            headers.update(VERSION_HEADER)
        headers.update(self._profile.headers)
        if self._team_id:
            headers["X-Team-Id"] = self._team_id
            if self.address.is_openai:
                headers["OpenAI-Organization"] = self._team_id
        return headers

    async def events(
        self, api: ApiType, body: bytes, headers: httpx.Headers | None = None
    ) -> AsyncGenerator[list[bytes], None]:
        """Those that came together are yielded together. The caller limits the wait."""
        parser, headers = EventParser(), headers or await self.headers(api)
        async with (
            self._exchange(self.address.target(api).url, headers, body) as response,
            aclosing(parts_of(response, self.host)) as chunks,
        ):
            async for chunk in chunks:
                if events := parser.feed(chunk):
                    yield events
        if events := parser.finish():
            yield events

    async def fetch(self, api: ApiType, url: str) -> Any:
        """The JSON at a URL of the same server. The caller limits the wait."""
        async with self._exchange(url, await self.headers(api)) as response:
            await read_start(response, self.host, STREAM_EVENT_BYTES, body := bytearray())
        try:
            return await asyncio.to_thread(json.loads, body.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            raise self.complain(404, "") from None

    def complain(self, status: int, body: str, headers: Mapping[str, str] | None = None) -> Fault:
        key = self.credentials.in_use  # it may be too short to be redacted everywhere
        body = redact(body.replace(key, MASK) if len(key) > len(MASK) else body)
        complaint = Complaint.read(status, body, headers or {})
        advice = self.credentials.advice(complaint)
        has_key = bool(key or self._profile.headers)
        fault = complaint.fault(self.host, self._profile.name, advice, sent_key=has_key)
        if fault.kind == "key" and self._profile.auth_method != "azureIdentity":
            fault.remedy = "key"
        return fault

    @asynccontextmanager
    async def _exchange(
        self, url: str, headers: httpx.Headers, body: bytes | None = None
    ) -> AsyncIterator[httpx.Response]:
        method = "POST" if body else "GET"
        # The transport limits connecting. Any byte would start a limit on reading anew.
        request = self._client.stream(method, url, content=body, headers=headers, timeout=None)
        response = None
        try:
            async with request as response:
                self.was_reached = True
                log.info("%s %s%s: %s", method, self.host, response.url.path, response.status_code)
                if not response.is_success:
                    raise await self._refusal(response)
                yield response
        except httpx.InvalidURL as error:
            name = self._profile.name
            raise UsageError(f'Correct the endpoint of profile "{name}": {error}') from None
        except httpx.HTTPError as error:
            raise self._network_fault(error, url) from None
        finally:
            if response:  # it and its stream hold each other, and with them the whole request
                response.stream = httpx.ByteStream(b"")

    async def _refusal(self, response: httpx.Response) -> Fault:
        """The status counts, even where the words behind it hang or break off."""
        said = bytearray()
        with suppress(TimeoutError, httpx.HTTPError, Fault):
            async with asyncio.timeout(ERROR_BODY_SECONDS):
                await read_start(response, self.host, _ERROR_BODY_BYTES, said)
        return self.complain(response.status_code, said.decode(errors="replace"), response.headers)

    def _network_fault(self, error: httpx.HTTPError, url: str) -> Fault:
        message = explain_network(error, url)
        if is_lasting(error):
            return Fault("lasting", message)
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            return Fault("unreachable", message, message.partition(";")[0])
        return Fault("passing", message, f"The connection to {self.host} broke")
