"""Makes a history fit for the model that is to read it, whichever models wrote it."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bob_tui.core.history import AssistantMessage, Message, ToolResult, repair
from bob_tui.core.providers.quirks import Quirks

_ANY_SERVERS_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_MISTRALS_ID = re.compile(r"[A-Za-z0-9]{9}")
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")


def hand_over(messages: Iterable[Message], origin: str, quirks: Quirks) -> Iterator[Message]:
    """The result for a history's start never depends on its end, so that caches hit."""
    fits = _MISTRALS_ID if "short ids" in quirks.habits else _ANY_SERVERS_ID
    used: set[str] = set()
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


def _derived_id(position: int) -> str:
    return hashlib.sha256(b"%d" % position).hexdigest()[:9]
