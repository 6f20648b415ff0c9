"""From a server's events to one answer: its text, its reasoning and its calls."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bob_tui.core.history import parse_arguments
from bob_tui.core.providers.base import Completion, Discard, Piece, ToolSpec
from bob_tui.core.providers.protocols.base import Reader
from bob_tui.core.providers.text_calls.mending import mend_arguments
from bob_tui.core.providers.text_calls.scanner import CallScanner
from bob_tui.core.providers.think_tags import CLOSE, OPEN, ThinkTags
from bob_tui.core.settings.model import Profile

_WRONG_SHAPE = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
_PART_OF_A_CALL = re.compile(r"arguments|partial_json|tool_call")


class Unreadable(Exception):
    """An event that is not of this protocol."""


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
        self._is_damaged = False

    def take(self, event: bytes) -> list[Piece | Discard]:
        if event.strip() == b"[DONE]":
            self.reader.is_over = self.reader.is_complete = True
            return []
        items: list[Piece | Discard] = []
        for piece in self._read(event.decode(errors="replace")):
            self.size += len(piece.text)
            for part in self._think_tags.feed(piece.text) if piece.kind == "answer" else [piece]:
                items += self._show(part)
        return items

    def finish(self) -> tuple[list[Piece | Discard], Completion | None]:
        """The last pieces, and no completion if the answer is not all there."""
        pieces = self._show(self._think_tags.finish())
        completion, is_lenient = self.reader.completion(), self._profile.is_lenient
        calls, is_complete = completion.calls, self.reader.is_complete
        ended_normally = is_complete and completion.stop == "finished"
        scan = self._scanner.finish(ended_normally=ended_normally, has_native_calls=bool(calls))
        if scan.calls:
            completion = replace(completion, calls=scan.calls, replay="")
        elif is_lenient and ended_normally:
            mended = (replace(call, arguments=mend_arguments(call.arguments)) for call in calls)
            completion = replace(completion, calls=tuple(mended))
        if is_lenient and not is_complete:  # such servers may send no ending at all
            whole = [
                c.arguments and parse_arguments(c.arguments) is not None for c in completion.calls
            ]
            is_complete = all(whole) and bool(whole or self.size)
        if not is_complete or (self._is_damaged and completion.calls):
            return [], None
        self.hint = scan.hint
        return [*pieces, Piece("answer", scan.text)], completion

    def _read(self, text: str) -> list[Piece]:
        is_lenient = self._profile.is_lenient
        try:
            event = _parse(text, mend=is_lenient)
            if not (failure := self.reader.failure(event)):
                return self.reader.read(event)
        except _WRONG_SHAPE:
            if not is_lenient:
                raise Unreadable from None
            # Without a piece from its middle, a call could still be valid, and do something else.
            in_call = self.reader.has_calls or self._held_chars > 0
            looks_like_event = text.lstrip().startswith('{"')
            self._is_damaged |= bool(_PART_OF_A_CALL.search(text)) or (in_call and looks_like_event)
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
            if CLOSE in recent and (items := self._end_unopened_reasoning()):
                return items
        shown = self._scanner.feed(piece.text)
        self._held_chars += len(piece.text) - len(shown)
        return [Piece("answer", shown)]

    def _end_unopened_reasoning(self) -> list[Piece | Discard]:
        """Some templates put `<think>` in the prompt, so only its closing tag is ever sent."""
        self._may_lack_opener = False
        before, _, after = "".join(self._written).partition(CLOSE)
        is_quoted = OPEN in before or before.count("`") % 2 or before.endswith((" ", '"', "'"))
        if is_quoted or self._new_scanner().feed(before).rstrip() != before.rstrip():
            return []  # the tag is talked about, or is inside a call's argument
        self._scanner, self._written, self._held_chars = self._new_scanner(), [], 0
        return [Discard(), Piece("reasoning", before), *self._show(Piece("answer", after))]

    def _new_scanner(self) -> CallScanner:
        profile = self._profile
        is_glm = profile.compatibility_mode == "glm"
        return CallScanner(
            self._tools, untagged=self._untagged, lenient=profile.is_lenient, glm=is_glm
        )


def _parse(text: str, *, mend: bool) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if not mend:
            raise
        return json.loads(mend_arguments(text))
