"""Sorts what a server complains of into kinds, each with one sentence for the user."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import inf
from typing import Any, Literal

from bob_tui.core.errors import ProviderError
from bob_tui.core.frozen import frozen
from bob_tui.core.network.waits import retry_after_seconds
from bob_tui.core.wording import duration

Kind = Literal[
    "passing",
    "unreachable",
    "rate",
    "key",
    "credit",
    "filter",
    "overflow",
    "missing",
    "refused",
    "lasting",
]

_QUOTE_CHARS = 300
_LONG_WAIT_SECONDS = 60
_OVERFLOW = re.compile(
    r"context_length_exceeded|maximum context length is|exceeds the context window"
    r"|input tokens exceed the configured limit|prompt (is )?too long|exceed context limit"
    r"|request_too_large|exceed_context_size_error|exceeds the available context size"
    r"|(greater|longer) than the context length|reduce the length of the messages"
    r"|too large for model with|exceeds the maximum number of tokens allowed|code=1261\b"
    r"|prompt exceeds max length|exceeded model token limit"
)
_COUNT = r"(?<!\d)(\d{1,9})(?!\d)"
_WINDOW = re.compile(
    rf"n_ctx={_COUNT}|{_COUNT} maximum|\d \+ \d+ > {_COUNT}|(?:context length (?:is|of only|of)"
    rf"|configured limit of|tokens allowed|token limit)\W+{_COUNT}"
)
_NO_CREDIT = re.compile(r"insufficient_quota|code=1113\b|credit balance is too low")
_FILTERED = re.compile(
    r"content.filter|responsibleaipolicyviolation|code=1301\b|moderation|input was flagged"
)
_RATE = re.compile(r"rate.limit|too_many_requests")
_OVER_ALLOWANCE = re.compile(r"request too large.{0,200}tokens per min")
_ECHOED_REQUEST = ("input", "failed_generation")

_SENTENCES: dict[Kind, tuple[str, str]] = {
    "passing": ("failed", "try again, or look at the server's log"),
    "rate": ("is limiting requests", "wait a moment, or check the account's quota"),
    "key": ("refused the credentials of {profile}", "{key_advice}"),
    "credit": ("says that the account has no credit", "add some, or pick another profile"),
    "filter": ("blocked the request with its content filter", "reword it"),
    "overflow": ("found the chat too long", "use /compact or /new, or a larger context window"),
    "missing": ("has no such path or model", "check the endpoint and model of {profile}"),
    "refused": ("refused the request", "check the settings of {profile}"),
}


class Fault(ProviderError):
    """A failed request. `reason` is the few words that a countdown has room for."""

    def __init__(
        self, kind: Kind, message: str, reason: str = "", complaint: "Complaint | None" = None
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.reason = reason
        self.complaint = complaint or Complaint(0, "", "", {})


@frozen
class Complaint:
    status: int
    """200 for an error inside a stream, unless that names a status itself."""
    quote: str
    text: str
    """All that the server said, in lower case, with fields as name=value."""
    headers: Mapping[str, str]

    @classmethod
    def read(cls, status: int, body: str, headers: Mapping[str, str]) -> "Complaint":
        try:
            value = json.loads(body)
            text = " ".join(_leaves(value))
        except (ValueError, RecursionError):
            text = value = "" if body.lstrip().startswith("<") else body
        text = text.lower()
        if status == 200 and (inner := re.search(r"\b(?:code|status)=([45]\d\d)\b", text)):
            status = int(inner[1])
        return cls(status, _human_part(value), text, headers)

    @property
    def kind(self) -> Kind:
        status, text = self.status, self.text
        if status == 401 or "reason=api_key_invalid" in text:  # Gemini says it with a 400
            return "key"
        if _NO_CREDIT.search(text) or (status == 402 and self.retry_after is None):
            return "credit"
        if self.is_over_allowance:
            return "refused"
        if status in (402, 429) or (status == 200 and _RATE.search(text)):
            return "rate"
        if _OVERFLOW.search(text) or status == 413:
            return "overflow"
        if status < 500 and _FILTERED.search(text):
            return "filter"
        if status == 403:
            return "key"
        # LM Studio answers a wrong path with a 200.
        if status in (404, 405) or 300 <= status < 400 or "unexpected endpoint" in text:
            return "missing"
        # The second is Groq's word for one malformed call, which another sample may avoid.
        if status in (408, 409) or status >= 500 or "tool_use_failed" in text:
            return "passing"
        return "passing" if status == 200 and "invalid_" not in text else "refused"

    @property
    def is_over_allowance(self) -> bool:
        """No wait helps a request that alone has more tokens than a minute allows."""
        is_groqs = self.status == 413 and "tokens per minute" in self.text
        return is_groqs or bool(_OVER_ALLOWANCE.search(self.text))

    @property
    def retry_after(self) -> float | None:
        with suppress(ValueError):
            return max(0, float(self.headers.get("retry-after-ms", "")) / 1000)
        seconds = retry_after_seconds(self.headers)
        return None if seconds is None else max(0, seconds)

    @property
    def window(self) -> int | None:
        """The context window that an overflow names."""
        found = _WINDOW.search(self.text)
        return int(found[found.lastindex or 0]) if found else None

    def fault(
        self, host: str, profile_name: str, key_advice: str, *, sent_key: bool = True
    ) -> Fault:
        kind = self.kind
        cause, fix = (
            part.format(profile=f'profile "{profile_name}"', key_advice=key_advice)
            for part in _SENTENCES[kind]
        )
        if self.is_over_allowance:
            cause = "allows fewer tokens a minute than this one request has"
            fix = "start a new chat, or raise the account's limit"
        elif self.status == 401 and not sent_key:
            cause = f'wants a key, and profile "{profile_name}" has none'
        elif kind in ("passing", "rate") and _LONG_WAIT_SECONDS < (self.retry_after or 0) < inf:
            fix = f"it asks for a wait of {duration(self.retry_after or 0)} before the next try"
        status = "" if self.status == 200 else f"HTTP {self.status}"
        if not status and kind == "passing":
            cause = "reported an error"
        said = ": ".join(filter(None, (status, self.quote)))
        reason = f"{host} {cause} ({status or self.quote})"
        return Fault(kind, f"{host} {cause} ({said}); {fix}.", reason, self)


def _leaves(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in _ECHOED_REQUEST:
                yield from _leaves(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, name)
    else:
        yield f"{name}={value}"


def _human_part(value: Any) -> str:
    while isinstance(value, dict | list) and value:
        if isinstance(value, list):
            value = value[0]
        else:
            known = (value[key] for key in ("error", "message", "detail", "msg") if value.get(key))
            value = next(known, None) or json.dumps(value)
    return " ".join(str(value or "").split())[:_QUOTE_CHARS].rstrip(".")
