"""Separates a streamed answer into the text to show and the calls written in it.

While the answer streams, only its first call is looked for. From there on it is held, and read in
one pass at the end, when it is known how it ended and whether native calls came with it.
"""

import re
from collections.abc import Sequence

from bob_tui.core.frozen import frozen
from bob_tui.core.history import ToolCall, new_call_id
from bob_tui.core.providers.base import ToolSpec
from bob_tui.core.providers.text_calls.finder import LOOKBEHIND, Finder
from bob_tui.core.providers.text_calls.marks import (
    GLM_TOKENS,
    INVENTED_RESULTS,
    OBSERVATION,
    TRIGGER,
    marks,
)
from bob_tui.core.providers.text_calls.reader import Reader, Reading

HINT = (
    "The model wrote a tool call as plain text, which did not run; "
    'to run such calls, set compatibilityMode = "loose" in its profile.'
)

_TRIGGER = re.compile(TRIGGER)
_INLINE = "function_call:"
_SHORT_WAIT = 256


@frozen
class Scan:
    text: str
    """What `feed` has not returned and is no call."""
    calls: tuple[ToolCall, ...] = ()
    hint: str = ""


class CallScanner:
    """Serves one answer."""

    def __init__(
        self, tools: Sequence[ToolSpec], *, untagged: bool, lenient: bool, glm: bool
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._untagged, self._lenient, self._glm = untagged, lenient, glm
        pattern = marks(calls=bool(tools), untagged=untagged, glm=glm)
        self._finder = Finder(pattern, self._tools, fenced=untagged and bool(tools))
        self._shown: list[str] = []
        self._before = "\n"
        self._held: list[str] = []
        self._held_size = 0
        self._look_at_size = 0.0

    def feed(self, text: str) -> str:
        """Take the next piece of the answer, and return what may be shown now."""
        if not (self._held or self._finder.in_span):
            recent = self._before + text
            if not _TRIGGER.search(recent, len(self._before)):
                self._before = recent[-LOOKBEHIND:]
                self._shown.append(text)
                return text
        self._held.append(text)
        self._held_size += len(text)
        if self._held_size < self._look_at_size:
            return ""
        self._shown.append(self._release())
        return self._shown[-1]

    def finish(self, *, ended_normally: bool, has_native_calls: bool) -> Scan:
        reader = Reader(self._tools, self._lenient, ended_normally)
        text, calls = self._read_held(reader, counting=not has_native_calls)
        if self._untagged or has_native_calls:
            return Scan(text, calls)
        ignored = self._has_untagged_calls("".join(self._shown) + text, reader)
        return Scan(text, calls, HINT if ignored else "")

    def _release(self) -> str:
        text, at = self._before + "".join(self._held), len(self._before)
        shown = []
        while True:
            stop, mark = self._finder.find(text, at, final=False)
            shown.append(text[at:stop])
            if mark in INVENTED_RESULTS and not (self._glm and mark == OBSERVATION):
                shown.append(mark)  # with no call before it, it is only a word
            elif mark not in GLM_TOKENS:
                break
            at = stop + len(mark)
        self._before, rest = text[max(0, stop - LOOKBEHIND) : stop], text[stop:]
        self._held, self._held_size = [rest] if rest else [], len(rest)
        # A long undecided stretch is looked at again only when it has doubled: linear time.
        wait = 2 * len(rest) if len(rest) > _SHORT_WAIT else 0
        self._look_at_size = float("inf") if mark else wait
        return "".join(shown)

    def _read_held(self, reader: Reader, *, counting: bool) -> tuple[str, tuple[ToolCall, ...]]:
        text, at = self._before + "".join(self._held), len(self._before)
        calls: list[ToolCall] = []
        passages: list[list[str]] = [[]]
        while at < len(text):
            start, mark = self._finder.find(text, at, final=True)
            passages[-1].append(text[at:start])
            is_result = mark in INVENTED_RESULTS if calls else self._glm and mark == OBSERVATION
            if is_result or not mark:
                break
            if mark in GLM_TOKENS:
                at = start + len(mark)
                continue
            at, written = _read(reader, text, start, mark)
            offered = [call for call in written if counting and call.name in self._tools]
            calls += (ToolCall(new_call_id(), *call) for call in offered)
            if offered and len(offered) == len(written):
                passages.append([])
            else:
                source = text[start:at]
                passages[-1].append(source.removeprefix("<|function_call|>" if self._glm else ""))
        first, *later = map("".join, passages)
        return first + "".join(part for part in later if not part.isspace()), tuple(calls)

    def _has_untagged_calls(self, visible: str, reader: Reader) -> bool:
        if not any(name in visible for name in self._tools):
            return False
        tools = list(self._tools.values())
        trial = CallScanner(tools, untagged=True, lenient=self._lenient, glm=False)
        trial._held = [visible]
        return bool(trial._read_held(reader, counting=True)[1])


def _read(reader: Reader, text: str, start: int, mark: str) -> Reading:
    if reading := reader.tagged(text, start):
        return reading
    if mark.startswith("```"):
        return reader.fenced(text, start)
    reading = reader.bare(text, start + len(_INLINE) * mark.startswith(_INLINE))
    return Reading(max(reading.end, start + 1), reading.calls)
