"""Requests to one host. The token goes nowhere else, and no write that may have run is repeated."""

import asyncio
import itertools
import json
import math
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, cast

import httpx
from pydantic import TypeAdapter, ValidationError

from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.backlog.items import BacklogError, OutcomeUnknown, Refused
from bob_tui.core.limits import MB
from bob_tui.core.logs import log
from bob_tui.core.network.faults import explain_network, is_lasting
from bob_tui.core.network.waits import retry_after_seconds
from bob_tui.core.redaction import MASK, redact
from bob_tui.core.sanitise import clean
from bob_tui.core.settings.values import host_of
from bob_tui.core.wording import abridged, duration

ANSWER_BYTES, ANSWER_SECONDS = 32 * MB, 120
LONGEST_WAIT_SECONDS, USUAL_WAIT_SECONDS, LEAST_WAIT_SECONDS = 120.0, 60.0, 1.0
RATE_RETRIES, READ_RETRIES, REDIRECTS = 3, 2, 3

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)

T = TypeVar("T")
Query = Mapping[str, str | int]


@frozen
class Login:
    headers: Mapping[str, str]
    token: str
    advice: str
    """How to replace the token."""
    scope: str


@dataclass
class Pause:
    """The wait that a host has asked for. It outlasts the call that was told so."""

    until: float = 0

    def extend(self, seconds: float) -> None:
        self.until = max(self.until, time.monotonic() + seconds)


@frozen
class _Answer:
    response: httpx.Response
    body: bytes


class Api:
    def __init__(
        self,
        client: httpx.AsyncClient,
        base: str,
        login: Login,
        pause: Pause,
        tell: Callable[[str], None],
    ) -> None:
        self.base = base
        self._host = host_of(base)
        self._client = client
        self._login = login
        self._pause = pause
        self._tell = tell

    async def read(
        self, shape: type[T], path: str, query: Query | None = None, body: object = None
    ) -> T:
        """With a body it is a POST that changes nothing."""
        request = self._request("GET" if body is None else "POST", path, query, body)
        return await self._parsed(shape, await self._send(request, writes=False), writes=False)

    async def write(
        self, shape: type[T], method: str, path: str, body: object, query: Query | None = None
    ) -> T:
        request = self._request(method, path, query, body)
        return await self._parsed(shape, await self._send(request, writes=True), writes=True)

    async def pages(
        self, shape: type[T], path: str, query: Query
    ) -> AsyncGenerator[tuple[T, bool], None]:
        """Each with whether it is the last. They are asked for by number, never by a link."""
        seen = 0
        for number in itertools.count(1):
            request = self._request("GET", path, {**query, "page": number}, None)
            answer = await self._send(request, writes=False)
            page = await self._parsed(shape, answer, writes=False)
            size = len(page) if isinstance(page, list) else 1
            seen += size
            total = _number(answer.response.headers.get("x-total-count"))  # all Gitea may say
            is_last = not (size and ("next" in answer.response.links or seen < (total or 0)))
            yield page, is_last
            if is_last:
                return

    async def rows(self, shape: type[list[T]], path: str, query: Query, most: int) -> list[T]:
        found: list[T] = []
        async with aclosing(self.pages(shape, path, query)) as pages:
            async for page, _ in pages:
                found += page
                if len(found) >= most:
                    break
        return found

    def _request(self, method: str, path: str, query: Query | None, body: object) -> httpx.Request:
        headers = {"Accept": "application/json", **self._login.headers}
        if isinstance(body, list):
            headers["Content-Type"] = "application/json-patch+json"
        try:
            return self._client.build_request(
                method, self.base + path, params=query, json=body, headers=headers
            )
        except (httpx.InvalidURL, UnicodeError):
            raise BacklogError(f"{self._host} is no usable address; correct baseUrl.") from None

    async def _send(self, request: httpx.Request, *, writes: bool) -> _Answer:
        limited = failed = moved = 0
        while True:
            await self._wait()
            try:
                answer = await self._exchange(request, writes=writes)
            except httpx.HTTPError as error:
                if not (writes or is_lasting(error)) and (failed := failed + 1) <= READ_RETRIES:
                    continue
                why = explain_network(error, self.base)
                if writes and not (isinstance(error, _NEVER_SENT) or is_lasting(error)):
                    raise OutcomeUnknown(f"No whole answer came from {self._host}.") from None
                raise BacklogError(why) from None
            response, status = answer.response, answer.response.status_code
            log.debug("backlog: %s %s: %d", request.method, request.url.path, status)
            if self._note_limit(answer):
                if (limited := limited + 1) > RATE_RETRIES:
                    raise self._limited()
            elif response.has_redirect_location and (moved := moved + 1) <= REDIRECTS:
                request = self._redirected(request, response)
            elif status >= 500 and not writes and (failed := failed + 1) <= READ_RETRIES:
                self._pause.extend(LEAST_WAIT_SECONDS)
            elif response.is_success:
                return answer
            else:
                raise self._failure(answer, writes=writes)

    async def _exchange(self, request: httpx.Request, *, writes: bool) -> _Answer:
        body = bytearray()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                response = await self._client.send(request, stream=True, follow_redirects=False)
                async with aclosing(response):
                    async for chunk in response.aiter_bytes():
                        body += chunk
                        if len(body) > ANSWER_BYTES:
                            limit = f"the limit of {ANSWER_BYTES // MB} MB"
                            raise self._unusable(f"is over {limit}", writes=writes)
        except TimeoutError:
            raise self._unusable(f"took over {duration(ANSWER_SECONDS)}", writes=writes) from None
        return _Answer(response, bytes(body))

    async def _parsed(self, shape: type[T], answer: _Answer, *, writes: bool) -> T:
        if _is_page(answer):
            raise self._token_fault("sent a web page in place of data, as it does for a sign-in")
        try:
            return cast(T, await asyncio.to_thread(_parse, shape, answer.body))
        except (ValidationError, ValueError, RecursionError):
            raise self._unusable("is not what its API sends", writes=writes) from None

    def _redirected(self, request: httpx.Request, response: httpx.Response) -> httpx.Request:
        """Follows a project that was renamed."""
        target, here = response.next_request, request.url
        if target is None or (target.url.scheme, target.url.netloc) != (here.scheme, here.netloc):
            place = f"{target.url.scheme}://{target.url.netloc.decode()}" if target else "nowhere"
            raise self._token_fault(
                f"redirects to {self._quoted(place)}, as it may for a sign-in, and the token goes "
                "to no other address"
            )
        if response.status_code in (302, 303) and request.method != "GET":
            raise self._token_fault("redirects the request, as it does for a sign-in")
        # Gitea answers 301, after which HTTP clients turn a write into a GET.
        return self._client.build_request(
            request.method, target.url, headers=request.headers, content=request.content
        )

    def _note_limit(self, answer: _Answer) -> bool:
        """Whether a rate limit turned the request away. A success can ask for a wait too."""
        status, headers = answer.response.status_code, answer.response.headers
        seconds = _number(retry_after_seconds(headers))
        is_spent = headers.get("x-ratelimit-remaining") == "0"
        is_limit = status == 429 or (
            status == 403 and (is_spent or seconds is not None or b"rate limit" in answer.body)
        )
        if is_limit and seconds is None:
            reset = _number(headers.get("x-ratelimit-reset")) if is_spent else None
            seconds = USUAL_WAIT_SECONDS if reset is None else reset - time.time()
        if seconds is not None:
            self._pause.extend(max(seconds, LEAST_WAIT_SECONDS * is_limit))
        return is_limit

    async def _wait(self) -> None:
        while (left := self._pause.until - time.monotonic()) > 0:
            if left > LONGEST_WAIT_SECONDS:
                raise self._limited()
            self._tell(f"{self._host} needs a pause; going on in {duration(math.ceil(left))}")
            await asyncio.sleep(min(left, 1))

    def _limited(self) -> BacklogError:
        left = duration(math.ceil(max(self._pause.until - time.monotonic(), 1)))
        return BacklogError(f"{self._host} is limiting requests; try again in {left}.", 429)

    def _failure(self, answer: _Answer, *, writes: bool) -> Exception:
        status, login = answer.response.status_code, self._login
        said = ": ".join(filter(None, (f"HTTP {status}", self._quoted(_complaint(answer.body)))))
        if status >= 500 or status == 408:
            failed = f"{self._host} failed ({said})"
            return OutcomeUnknown(f"{failed}.") if writes else BacklogError(f"{failed}; try later.")
        if status == 401:
            return BacklogError(f"{self._host} refused the token ({said}); {login.advice}.", status)
        if status == 403:
            fix = f"the token needs {login.scope}, and its user the right to do this"
            return BacklogError(f"{self._host} does not allow that ({said}); {fix}.", status)
        if status in (404, 405) or status < 400:
            fix = "check the connection's baseUrl, owner and repo, and that the token may see them"
            return BacklogError(f"{self._host} has no such project ({said}); {fix}.", status)
        return Refused(f"{self._host} refused the request ({said}).", status)

    def _token_fault(self, what: str) -> BacklogError:
        return BacklogError(
            f"{self._host} {what}. The token is wrong or has expired, or else the connection's "
            f"address is; {self._login.advice}."
        )

    def _unusable(self, why: str, *, writes: bool) -> Exception:
        told = f"The answer of {self._host} {why}"
        if writes:
            return OutcomeUnknown(f"{told}.")
        return BacklogError(f"{told}; check the connection's providerType and baseUrl.")

    def _quoted(self, text: str) -> str:
        return abridged(redact(clean(text)).replace(self._login.token, MASK), 300).rstrip(".")


def _parse(shape: Any, body: bytes) -> Any:
    return _adapter(shape).validate_python(json.loads(body))


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _is_page(answer: _Answer) -> bool:
    start = answer.body[:1000].decode("utf-8-sig", "replace").lstrip()
    is_html = "html" in answer.response.headers.get("content-type", "")
    return start.startswith("<") or (is_html and not start.startswith(("{", "[")))


def _complaint(body: bytes) -> str:
    with suppress(ValueError, RecursionError, AttributeError):
        value = json.loads(body[:100_000])
        parts = (value.get(name) for name in ("message", "error", "error_description", "errors"))
        return " ".join(p if isinstance(p, str) else json.dumps(p) for p in parts if p)
    return ""


def _number(given: str | float | None) -> float | None:
    with suppress(ValueError):
        if given is not None and math.isfinite(number := float(given)):
            return number
    return None
