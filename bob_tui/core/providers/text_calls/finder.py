"""Finds the marks in an answer that are outside code spans and fences.

Nothing is decided that more text could change, so the way an answer is cut makes no difference.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from bob_tui.core.providers.text_calls.marks import fenced_call

LOOKBEHIND = 48
_LONGEST_SPAN_RUN = 8  # each length may cost one search of the paragraph for its partner

_LINE_START = re.compile(r"\n([ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)\Z")
_RUN = re.compile(r"`+|~+")
_INFO = re.compile(r"[^`\n]*")
_SPACES = re.compile(r"[ \t\r]*")
_SPAN_EVENT = re.compile(
    r"`+|~+|\n[ \t\r]*(?:\n|[-*+#\d.)]{0,10}\Z|(?P<item>[-*+]|#{1,6}|\d{1,9}[.)]) )"
)


class Stop(NamedTuple):
    at: int
    """Everything before this is plain text."""
    mark: str = ""
    """What begins there. Empty when the text ended, or when more of it must decide."""


class Finder:
    def __init__(self, marks: re.Pattern[str], names: Collection[str], *, fenced: bool) -> None:
        self._marks = marks
        self._names = names
        self._fenced = fenced
        self._span = ""
        self._fence = ""
        self._fence_lead = ""

    @property
    def in_span(self) -> bool:
        return bool(self._span)

    def find(self, text: str, at: int, *, final: bool) -> Stop:
        """The next mark. `text` includes the `LOOKBEHIND` characters that came before `at`."""
        while True:
            step = (
                self._in_fence if self._fence else self._in_span if self._span else self._in_prose
            )
            reached = step(text, at, final)
            if isinstance(reached, Stop):
                return reached
            at = reached

    def _in_prose(self, text: str, at: int, final: bool) -> Stop | int:
        match = self._marks.search(text, at)
        if not match:
            return Stop(len(text))
        start, end = match.span()
        if end == len(text) and not final:
            return Stop(start)
        if text[start] not in "`~":
            return Stop(start, match[0]) if self._is_offered(match) else start + 1
        lead = _fence_lead(match)
        if lead is not None:
            line_end = _end(_INFO, text, end)
            call = fenced_call().match(text, start) if self._fenced else None
            if not final and len(text) in (line_end, call and call.end()):
                return Stop(start)
            if call and call.end() < len(text) and self._is_offered(call):
                return Stop(start, call[0])
            if text[start] == "~" or not text.startswith("`", line_end):
                self._fence, self._fence_lead = match[0], lead
                return line_end
        if text[start] == "`" and text[start - 1] != "\\" and end - start <= _LONGEST_SPAN_RUN:
            self._span = match[0]
        return end

    def _in_fence(self, text: str, at: int, final: bool) -> Stop | int:
        for run in _RUN.finditer(text, at):
            after = _end(_SPACES, text, run.end())
            if after == len(text) and not final:
                return Stop(run.start())
            is_level = self._is_level(_fence_lead(run))
            # A model may put its call straight after the closing fence.
            if is_level and run[0].startswith(self._fence) and text[after : after + 1] in "\n<":
                self._fence = ""
                return run.end()
        return Stop(len(text))

    def _is_level(self, lead: str | None) -> bool:
        """A run in a deeper quote, or behind a list's marker, is part of the fenced text."""
        if lead is None or lead.strip(" \t>"):
            return False
        opening = self._fence_lead
        return len(lead) <= len(opening) + 3 and lead.count(">") <= opening.count(">")

    def _in_span(self, text: str, at: int, final: bool) -> Stop | int:
        """A backtick with no partner in its paragraph quotes nothing, so marks wait for one."""
        undecided, holds_mark = len(text), False
        for event in _SPAN_EVENT.finditer(text, at):
            if event.end() == len(text) and not final:
                undecided = event.start()
                break
            if event["item"]:
                # A new list item or heading ends a paragraph, but a quoted call may contain one.
                holds_mark = holds_mark or self._first_mark(text, at, event.start()) < event.start()
                if holds_mark:
                    continue
            opens_fence = _fence_lead(event) is not None
            has_language = text[event.end() : event.end() + 1].isalpha()
            if event[0] == self._span and not (opens_fence and has_language):
                self._span = ""
                return event.end()
            if opens_fence or event[0][0] == "\n":
                return self._leave_span(text, at, event.start())
        if final:
            return self._leave_span(text, at, len(text))
        return Stop(self._first_mark(text, at, undecided))

    def _leave_span(self, text: str, at: int, end: int) -> int:
        self._span = ""
        return self._first_mark(text, at, end)

    def _first_mark(self, text: str, at: int, end: int) -> int:
        for match in self._marks.finditer(text, at, end):
            if match[0][0] not in "`~" and self._marks.match(text, match.start()):
                return match.start()
        return end

    def _is_offered(self, match: re.Match[str]) -> bool:
        return match.lastindex is None or match[match.lastindex] in self._names


def _fence_lead(run: re.Match[str]) -> str | None:
    """What stands before a run on its line, if the run could open or close a fence."""
    start = run.start()
    if not run[0].startswith(("```", "~~~")):
        return None
    line = _LINE_START.search(run.string, max(0, start - LOOKBEHIND), start)
    return line[1] if line else None


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
