"""From a server's events to one answer: its text, its reasoning and its calls."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bob_tui.core.history import ToolCall, new_call_id, parse_arguments
from bob_tui.core.limits import MB
from bob_tui.core.nesting import MOST_LEVELS, is_too_deep
from bob_tui.core.providers.base import Completion, Discard, Piece, ToolSpec
from bob_tui.core.providers.protocols.base import Reader
from bob_tui.core.providers.text_calls.mending import mend_arguments
from bob_tui.core.providers.text_calls.scanner import CallScanner, Scan
from bob_tui.core.providers.think_tags import CLOSE, OPEN, ThinkTags, is_first_closer_in_code
from bob_tui.core.settings.model import Profile

MOST_CHARS = 32 * MB
_WRONG_SHAPE = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
_PART_OF_A_CALL = re.compile(r"arguments|partial_json|tool_call")
_BEFORE_A_MENTION = (" ", '"', "'", "(", "[", "“", "„")


class Unreadable(Exception):
    """An event that is not of this protocol."""


class Endless(Exception):
    """An answer that is longer than any model's, and still goes on."""


class Reported(Exception):
    """An error inside the stream. Its argument is the JSON."""


class Answer:
    def __init__(
        self, reader: Reader, profile: Profile, tools: Sequence[ToolSpec], *, native_tools: bool
    ) -> None:
        self.reader = reader
        self.hint = ""
        self.size = 0
        self._profile = profile
        self._tools = tools
        self._untagged = profile.is_lenient or not native_tools
        self._think_tags = ThinkTags()
        self._scanner = self._new_scanner()
        self._written: list[str] = []
        self._held_chars = 0
        self._tail = ""
        self._may_lack_opener = True
        self._is_unsure_of_closer = False
        self._is_damaged = False
        self._is_torn = False
        """The last event stops halfway."""

    @property
    def received(self) -> int:
        """The characters of its text, reasoning and calls so far."""
        return self.size + self.reader.kept_chars

    def take(self, event: bytes) -> list[Piece | Discard]:
        if self._is_torn and not self._profile.is_lenient:
            raise Unreadable  # more follows, so it was not a cut that tore it
        if self.received > MOST_CHARS:
            raise Endless
        self._is_torn = False
        if event.strip() == b"[DONE]":
            self.reader.is_over = self.reader.is_complete = True
            return []
        items: list[Piece | Discard] = []
        for piece in self._read(event.decode(errors="replace")):
            self.size += len(piece.text)
            for part in self._think_tags.feed(piece.text) if piece.kind == "answer" else [piece]:
                items += self._show(part)
        return items

    def finish(self, silent_limit: int | None) -> tuple[list[Piece | Discard], Completion | None]:
        """The last pieces, and no completion if the answer is not all there.

        `silent_limit` is a count of output tokens at which the server may stop without saying so.
        """
        pieces = self._show(self._think_tags.finish())
        end = _with_safe_calls(self.reader.completion(), silent_limit)
        ended_normally = self.reader.is_complete and end.stop == "finished"
        ending = {"ended_normally": ended_normally, "has_native_calls": bool(end.calls)}
        scan = self._scanner.finish(**ending)
        if self._is_unsure_of_closer and self._held_only_drafts(scan, ended_normally):
            pieces = self._end_unopened_reasoning()
            scan = self._scanner.finish(**ending)
        if scan.calls and end.stop != "filtered":
            end = replace(end, calls=scan.calls, replay="")
        elif self._profile.is_lenient and ended_normally:
            mended = (replace(call, arguments=mend_arguments(call.arguments)) for call in end.calls)
            end = replace(end, calls=tuple(mended))
        if not self._is_all_there(end):
            return [], None
        self.hint = scan.hint
        return [*pieces, Piece("answer", scan.text)], end

    def _is_all_there(self, end: Completion) -> bool:
        if self._is_damaged and end.calls:
            return False
        if self.reader.is_complete or self._is_torn or not self._profile.is_lenient:
            return self.reader.is_complete
        # Loose servers may send no ending at all.
        whole = [c.arguments and parse_arguments(c.arguments) is not None for c in end.calls]
        return all(whole) and bool(whole or self.size)

    def _read(self, text: str) -> list[Piece]:
        is_lenient = self._profile.is_lenient
        try:
            event = _parse(text, mend=is_lenient)
            if not (failure := self.reader.failure(event)):
                return self.reader.read(event)
        except _WRONG_SHAPE as error:
            self._is_torn = isinstance(error, json.JSONDecodeError) and text[:1] in ("{", "[")
            if not (is_lenient or self._is_torn):
                raise Unreadable from None
            # Without a piece from its middle, a call could still be valid, and do something else.
            in_call = self.reader.has_calls or self._held_chars > 0
            self._is_damaged |= bool(_PART_OF_A_CALL.search(text)) or (in_call and '"' in text)
            return []
        raise Reported(json.dumps(failure))

    def _show(self, piece: Piece) -> list[Piece | Discard]:
        if piece.kind == "reasoning":
            self._may_lack_opener &= not piece.text
            return [piece]
        self._written.append(piece.text)
        if self._may_lack_opener:
            recent = self._tail + piece.text
            self._tail = recent[-len(CLOSE) :]
            if CLOSE in recent and self._ends_reasoning():
                return self._end_unopened_reasoning()
        shown = self._scanner.feed(piece.text)
        self._held_chars += len(piece.text) - len(shown)
        return [Piece("answer", shown)]

    def _ends_reasoning(self) -> bool:
        """Some templates put `<think>` in the prompt, so only its closing tag is ever sent."""
        self._may_lack_opener = False
        before = "".join(self._written).partition(CLOSE)[0]
        if OPEN in before:
            return False
        # After the start of a call it may be inside an argument, which only the end shows.
        self._is_unsure_of_closer = self._new_scanner().feed(before).rstrip() != before.rstrip()
        if self._is_unsure_of_closer or before.endswith(_BEFORE_A_MENTION):
            return False
        return not is_first_closer_in_code(before + CLOSE, is_whole=False)

    def _held_only_drafts(self, scan: Scan, ended_normally: bool) -> bool:
        """Whether `</think>` ended reasoning after all, so the calls before it must not run."""
        if any(CLOSE in call.arguments for call in scan.calls):
            return False
        if not (ended_normally or scan.calls):  # it may be in a call that was cut off
            return False
        return not is_first_closer_in_code("".join(self._written), is_whole=True)

    def _end_unopened_reasoning(self) -> list[Piece | Discard]:
        before, _, after = "".join(self._written).partition(CLOSE)
        self._scanner, self._written, self._held_chars = self._new_scanner(), [], 0
        return [Discard(), Piece("reasoning", before), *self._show(Piece("answer", after))]

    def _new_scanner(self) -> CallScanner:
        profile = self._profile
        is_glm = profile.compatibility_mode == "glm"
        return CallScanner(
            self._tools, untagged=self._untagged, lenient=profile.is_lenient, glm=is_glm
        )


def _with_safe_calls(end: Completion, silent_limit: int | None) -> Completion:
    spent = end.usage.output_tokens if end.usage else 0
    if end.stop == "finished" and silent_limit and spent >= silent_limit:
        end = replace(end, stop="length", replay="")
    calls: dict[str, ToolCall] = {}
    for call in end.calls if end.stop != "filtered" else ():
        unique = call.id if call.id.isprintable() and call.id not in calls else new_call_id()
        calls[unique] = replace(call, id=unique)
    if calls and end.stop == "length":
        # Some servers close the JSON of a call that they cut, so its being valid proves nothing.
        calls[unique] = replace(calls[unique], arguments="")
    return replace(end, calls=tuple(calls.values()))


def _parse(text: str, *, mend: bool) -> Any:
    try:
        event = json.loads(text)
    except ValueError:
        if not mend:
            raise
        event = json.loads(mend_arguments(text))
    if len(text) > 2 * MOST_LEVELS and is_too_deep(event):
        raise RecursionError
    return event
