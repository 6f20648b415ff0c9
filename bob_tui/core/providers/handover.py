"""Makes a history fit for the model that is to read it, whichever models wrote it."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace

from bob_tui.core.frozen import frozen
from bob_tui.core.history import AssistantMessage, Message, ToolResult, repair
from bob_tui.core.providers.quirks import Quirks

_ANY_SERVERS_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_MISTRALS_ID = re.compile(r"[A-Za-z0-9]{9}")
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")


@frozen
class _Start:
    """A history up to one of its answers. Nothing that follows can change how it is handed over."""

    reader: object = None
    given: list[Message] = field(default_factory=list)
    fitted: list[Message] = field(default_factory=list)
    used_ids: set[str] = field(default_factory=set)

    def is_that_of(self, messages: list[Message]) -> bool:
        end = len(self.given)
        return end < len(messages) and _is_answer(messages[end]) and messages[:end] == self.given


class Handover:
    """`hand_over` for a history that grows, at the cost of what is new. Any thread may use it."""

    def __init__(self) -> None:
        self._start = _Start()

    def fit(self, history: Sequence[Message], origin: str, quirks: Quirks) -> list[Message]:
        messages, start = list(history), self._start
        reader = origin, frozenset(quirks.habits), frozenset(quirks.stale_replays)
        if reader != start.reader or not start.is_that_of(messages):
            start = _Start(reader)
        done, used = len(start.given), set(start.used_ids)
        end = next((at for at in range(len(messages) - 1, done, -1) if _is_answer(messages[at])), 0)
        fitted = start.fitted + list(hand_over(messages[done:end], origin, quirks, used))
        if end and fitted and not isinstance(fitted[-1], AssistantMessage):  # or the two are joined
            start = _Start(reader, messages[:end], fitted, used)
        self._start = start
        rest = hand_over(messages[len(start.given) :], origin, quirks, set(start.used_ids))
        return [*start.fitted, *rest]


def hand_over(
    messages: Iterable[Message], origin: str, quirks: Quirks, used: set[str] | None = None
) -> Iterator[Message]:
    """The result for a history's start never depends on its end, so that caches hit.

    `used` holds the call ids of the messages before these, and gains theirs.
    """
    fits = _MISTRALS_ID if "short ids" in quirks.habits else _ANY_SERVERS_ID
    used = set() if used is None else used
    new_ids: dict[str, str] = {}
    for message in repair(messages):
        if isinstance(message, ToolResult) and new_ids[message.call_id] != message.call_id:
            message = replace(message, call_id=new_ids[message.call_id])
        elif isinstance(message, AssistantMessage):
            is_own, calls = message.origin == origin, []
            for call in message.calls:
                is_fit = call.id not in used and fits.fullmatch(call.id)
                keeps_id = is_fit or (is_own and fits is not _MISTRALS_ID)
                new_id = new_ids[call.id] = call.id if keeps_id else _derived_id(len(used))
                used.add(new_id)
                # A model may call a tool that does not exist, by a name that no tool could have.
                name = _NOT_IN_NAMES.sub("_", call.name)[:64] or "unnamed"
                is_same = (new_id, name) == (call.id, call.name)
                calls.append(call if is_same else replace(call, id=new_id, name=name))
            replay = message.replay if is_own and message.replay not in quirks.stale_replays else ""
            if (tuple(calls), replay) != (message.calls, message.replay):
                message = replace(message, calls=tuple(calls), replay=replay)
        yield message


def _is_answer(message: Message) -> bool:
    return isinstance(message, AssistantMessage) and bool(message.text.strip() or message.calls)


def _derived_id(position: int) -> str:
    return hashlib.sha256(b"%d" % position).hexdigest()[:9]
