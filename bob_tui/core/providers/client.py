"""One profile's model, in whichever protocol: it asks, adapts to refusals, and retries."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, cast

from bob_tui.core.errors import ProviderError
from bob_tui.core.limits import CHARS_PER_TOKEN
from bob_tui.core.logs import TRACE, log
from bob_tui.core.providers.addresses import Address
from bob_tui.core.providers.answer import Answer, Endless, Reported, Unreadable
from bob_tui.core.providers.base import (
    Completion,
    Discard,
    Item,
    ModelRequest,
    Piece,
    Retry,
    Waiting,
)
from bob_tui.core.providers.connection import Connection
from bob_tui.core.providers.encoding import BodyEncoder
from bob_tui.core.providers.facilities import Facilities
from bob_tui.core.providers.facts import ModelFacts
from bob_tui.core.providers.faults import Fault
from bob_tui.core.providers.handover import Handover
from bob_tui.core.providers.protocols import chat_chunks, chat_completions, messages, responses
from bob_tui.core.providers.protocols.base import Json, Manner, Reader
from bob_tui.core.providers.quirks import Quirks
from bob_tui.core.providers.retries import RATE_LIMIT_SECONDS, Backoff, Gate
from bob_tui.core.providers.text_calls.prompting import without_native_tools
from bob_tui.core.reuse import Reuse
from bob_tui.core.settings.model import ApiType, Profile
from bob_tui.core.state import Usage

if TYPE_CHECKING:
    from bob_tui.core.local.server import EmbeddedServer

LINGER_SECONDS = 0.1
TRAILER_SECONDS = 10
_SIGN_OF_LIFE_SECONDS = 0.2
TOOLS_AS_TEXT = "{} does not take tools, so BOB describes them in the prompt."

_PROTOCOLS: dict[ApiType, tuple[Callable[[ModelRequest, Manner], Json], type[Reader]]] = {
    "chatCompletions": (chat_completions.build, chat_chunks.ChunkReader),
    "responses": (responses.build, responses.EventReader),
    "anthropic": (messages.build, messages.BlockReader),
}


class ModelClient:
    """Slow to import and to create, so do both in a thread."""

    def __init__(self, profile: Profile, facilities: Facilities) -> None:
        self.profile = profile
        self.connection = Connection(profile, facilities)
        self.quirks = Quirks.assume(profile, self.connection.address)
        self.facts = ModelFacts(profile, self.connection, self._tell_once)
        self.takes_tools = self.quirks.native_tools
        """As of the last request."""
        self._facilities = facilities
        self._gate = Gate(profile.max_parallel_requests)
        self._handover, self._translations, self._encoder = Handover(), Reuse(), BodyEncoder()
        self._told: set[str] = set()
        self._embedded: EmbeddedServer | None = None
        if profile.is_embedded:
            from bob_tui.core.local import server

            self._embedded = server.EmbeddedServer(profile, facilities.folders)

    async def stream(
        self, request: ModelRequest, patience: float = RATE_LIMIT_SECONDS
    ) -> AsyncGenerator[Item, None]:
        """`patience` is the most seconds to spend on waits between tries."""
        backoff, gate, quirks = Backoff(patience), self._gate, self.quirks
        may_renew_key, withholds_tools = True, False
        while True:
            while seconds := gate.seconds_closed:
                yield Waiting(gate.reason, seconds)
                await asyncio.sleep(seconds)
            if gate.slots.locked():
                yield Waiting("Waiting for another request to end")
            try:
                async with gate.slots:
                    if gate.seconds_closed:  # by the request that had the slot
                        continue
                    native, lessons = quirks.native_tools and not withholds_tools, quirks.lessons
                    async with aclosing(self._attempt(request, native)) as items:
                        async for item in items:
                            yield item
            except Fault as fault:
                log.warning("%s", fault)
                is_renewable = fault.complaint.status == 401 and self.connection.credentials.renew()
                if is_renewable and may_renew_key:
                    may_renew_key = False
                elif lessons != quirks.lessons and fault.kind in ("refused", "missing", "overflow"):
                    pass  # another request has learnt something since this one was worded
                elif native and request.tools and self._may_be_glms_refusal(fault):
                    withholds_tools = True
                elif quirks.learn(fault, request.messages):
                    withholds_tools = False  # so they were not the cause
                else:
                    delay = backoff.delay_after(fault, was_reached=self.connection.was_reached)
                    if delay is None:
                        self._note_failure(fault)
                        raise
                    gate.close(delay, fault.reason)
                    yield Retry(backoff.attempts, delay, fault.reason)
                yield Discard()
            else:
                quirks.native_tools &= not withholds_tools
                self._tell_of_quirks()
                return

    async def aclose(self) -> None:
        if self._embedded:
            await self._embedded.stop()

    async def _attempt(self, request: ModelRequest, native: bool) -> AsyncGenerator[Item, None]:
        if self._embedded:
            yield Waiting("Starting the embedded model")
            native &= await self._start_embedded(self._embedded)
        self.takes_tools = native
        yield Waiting("Waiting for the model")
        api, connection = self.quirks.api, self.connection
        origin = f"{api} {connection.host} {self.profile.model}"
        body = await asyncio.to_thread(self._body, request, api, origin, native)
        self.facts.note_request(len(body) // CHARS_PER_TOKEN)
        # llama-server calls a response completed even when the limit cut it.
        silent_limit = self.quirks.output_tokens if api == "responses" else None
        answer = Answer(_PROTOCOLS[api][1](), self.profile, request.tools, native_tools=native)
        has_begun, noted_at = False, time.monotonic()
        vigil = _Vigil(answer, self.profile.first_token_timeout_seconds, connection.host)
        async with aclosing(connection.events(api, body, await connection.headers(api))) as events:
            while batch := await vigil.next_of(events):
                items, fault = self._take(answer, batch)
                if not has_begun and (items or answer.reader.has_calls):
                    has_begun = True
                    yield Waiting()
                elif (
                    has_begun and not items and time.monotonic() > noted_at + _SIGN_OF_LIFE_SECONDS
                ):
                    noted_at = time.monotonic()
                    yield Waiting()  # a long call is progress, though nothing of it is shown
                for item in items:
                    yield item
                if fault:
                    raise fault
                if answer.reader.is_over:
                    await _finish_quietly(events)
                    break
        items, completion = answer.finish(silent_limit)
        if completion is None:
            reason = f"{connection.host} stopped before the answer was complete"
            raise Fault("passing", f"{reason}; try again.", reason)
        for item in items:
            yield item
        if answer.hint:
            self._facilities.notify("warning", answer.hint)
        yield await self._complete(replace(completion, origin=origin), api, len(body), answer.size)

    def _take(
        self, answer: Answer, events: list[bytes]
    ) -> tuple[list[Piece | Discard], Fault | None]:
        """What came before a fault is still shown."""
        items: list[Piece | Discard] = []
        fault, is_traced = None, log.isEnabledFor(TRACE)
        try:
            for event in events:
                if is_traced:
                    log.log(TRACE, "event %r", event)
                items += answer.take(event)
                if answer.reader.is_over:
                    break
        except Endless:
            fault = Fault(
                "lasting",
                f"The answer from {self.connection.host} has passed the limit of 32 MB; set "
                "maxOutputTokens, or pick another model.",
            )
        except Reported as error:
            fault = self.connection.complain(200, error.args[0])
        except Unreadable:
            fault = Fault(
                "lasting",
                f"{self.connection.host} sent something that is not a {answer.reader.protocol} "
                f'answer; check the endpoint and apiType of profile "{self.profile.name}", or set '
                'its compatibilityMode to "loose".',
            )
        return _joined(items), fault

    async def _complete(self, end: Completion, api: ApiType, sent: int, got: int) -> Completion:
        got += sum(len(call.arguments) for call in end.calls)
        estimate = Usage(sent // CHARS_PER_TOKEN, got // CHARS_PER_TOKEN)
        usage = end.usage if end.usage and end.usage.total_tokens else estimate
        await self.facts.learn(api, end.model)
        return replace(end, usage=usage, cost=self.facts.cost(usage))

    def _body(self, request: ModelRequest, api: ApiType, origin: str, native: bool) -> bytes:
        fitted = self._handover.fit(request.messages, origin, self.quirks)
        request = replace(request, messages=fitted)
        manner = Manner(self.profile, self.quirks, self._facilities.task_id, self._translations)
        body = _PROTOCOLS[api][0](request if native else without_native_tools(request), manner)
        model = self.connection.address.model_in_body(self.profile, api)
        body = {"model": model, **body, "stream": True}
        data = self._encoder.encode(body)
        log.debug("request %s", {name: v for name, v in body.items() if not isinstance(v, list)})
        if log.isEnabledFor(TRACE):
            log.log(TRACE, "body %s", data.decode())
        return data

    async def _start_embedded(self, server: "EmbeddedServer") -> bool:
        """Return whether it takes tools."""
        served = await server.start()
        self.connection.address = Address(served.endpoint)
        self.connection.credentials.given_key = served.key
        self.facts.note_loaded(served.window)
        return served.native_tools

    def _note_failure(self, fault: Fault) -> None:
        self.facts.note_failure(fault)
        if fault.kind == "missing":  # in every protocol, so none of them is to blame
            self.quirks.forget_api(self.profile, self.connection.address)

    def _may_be_glms_refusal(self, fault: Fault) -> bool:
        is_other_400 = fault.complaint.status == 400 and fault.kind not in ("overflow", "filter")
        return is_other_400 and self.profile.compatibility_mode == "glm"

    def _tell_of_quirks(self) -> None:
        if self.profile.supports_tool_calling and not self.quirks.native_tools:
            self._tell_once(TOOLS_AS_TEXT.format(self.profile.model))
        if self.profile.reasoning_effort and "no effort" in self.quirks.habits:
            self._tell_once(f"{self.profile.model} refuses reasoningEffort, so BOB leaves it out.")

    def _tell_once(self, warning: str) -> None:
        if warning not in self._told:
            self._told.add(warning)
            self._facilities.notify("warning", warning)


def _joined(items: list[Piece | Discard]) -> list[Piece | Discard]:
    """Each piece costs every front end an event."""
    joined: list[Piece | Discard] = []
    for _, alike in groupby(items, lambda item: isinstance(item, Piece) and item.kind):
        run = list(alike)
        if isinstance(run[0], Piece):
            run = [Piece(run[0].kind, "".join([piece.text for piece in cast(list[Piece], run)]))]
        joined += run
    return joined


class _Vigil:
    """Waits for an answer to grow. Comments and pings keep a connection open, but do not count."""

    def __init__(self, answer: Answer, seconds: float, host: str) -> None:
        self._answer, self._seconds, self._host = answer, seconds, host
        self._seen: tuple[int, bool] | None = None
        self._deadline: float | None = None

    async def next_of(self, events: AsyncGenerator[list[bytes], None]) -> list[bytes]:
        """Empty at the end, which a break or a silence after the whole answer is too."""
        is_complete = self._answer.reader.is_complete
        if (state := (self._answer.received, is_complete)) != self._seen:
            seconds, self._seen = TRAILER_SECONDS if is_complete else self._seconds, state
            self._deadline = asyncio.get_running_loop().time() + seconds if seconds else None
        with suppress(TimeoutError, *[Fault] * is_complete):
            async with asyncio.timeout_at(self._deadline):
                return await anext(events, [])
        if is_complete:
            return []
        raise Fault(
            "lasting",
            f"{self._host} sent nothing of an answer for {self._seconds:g} seconds; try again, or "
            "raise firstTokenTimeoutSeconds.",
        )


async def _finish_quietly(events: AsyncGenerator[list[bytes], None]) -> None:
    """Read to the end after the last event, if it comes soon, so the connection is reused."""
    with suppress(TimeoutError, ProviderError):
        async with asyncio.timeout(LINGER_SECONDS):
            async for _ in events:
                pass
