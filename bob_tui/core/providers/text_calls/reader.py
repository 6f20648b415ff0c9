"""Reads what follows a mark, once the whole answer is there.

A reading covers all the text that was looked at, call or not. So no text is parsed twice, and a
call that is quoted in another's arguments is never taken for one.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from bob_tui.core.frozen import frozen
from bob_tui.core.history import parse_arguments
from bob_tui.core.providers.base import ToolSpec
from bob_tui.core.providers.text_calls.formats import FORMATS, NAME, Format
from bob_tui.core.providers.text_calls.json_text import bracketed_end, dump
from bob_tui.core.providers.text_calls.mending import mend_arguments
from bob_tui.core.providers.text_calls.parameters import read_parameters, typed
from bob_tui.core.providers.text_calls.payloads import Written, json_calls, python_calls

_PAYLOAD = re.compile(r"\s*(?P<fence>```(?:json)?\s*)?(?=[{\[])")
_NEXT_PAYLOAD = re.compile(r"\s*(?:[;,]\s*)?(?={)")
_AFTER_PAYLOAD = re.compile(r"(?:\s*<\|eo[mt]_id\|>|\s*</s>)?")
_FENCE_AFTER_PAYLOAD = re.compile(r"(?:\s*```)?")
_LINE_END = re.compile(r"[ \t\r]*(?:[\n<]|\Z)")
_SENTENCE_GOES_ON = re.compile(r"[.,;)]| +\w")
_NAME_FIELD = re.compile(rf"""\bname["']?\s*:\s*["']{NAME}["']""")
_PYTHONIC = re.compile(r"\[\s*[\w.-]+\(")
_FENCE_END = re.compile(r"\n[ \t]*```+(?=[ \t\r]*(?:[\n<]|\Z))")
_NAME_LINE = re.compile(rf"{NAME}\s+(?={{)")


class Reading(NamedTuple):
    end: int
    calls: list[Written]


@frozen
class Reader:
    tools: Mapping[str, ToolSpec]
    lenient: bool
    ended_normally: bool

    def tagged(self, text: str, start: int) -> Reading | None:
        for form in FORMATS:
            if header := re.compile(form.header).match(text, start):
                return self._tagged(text, header, form)
        return None

    def bare(self, text: str, start: int) -> Reading:
        """JSON or a Python list. With words after it on its line, it is part of a sentence."""
        end, calls = self._payloads(text, start, tagged=False)
        return Reading(end, self._if_sound(calls) if _LINE_END.match(text, end) else [])

    def fenced(self, text: str, start: int) -> Reading:
        """A fence that holds calls and nothing else."""
        first_line_end = text.index("\n", start)
        closing = _FENCE_END.search(text, first_line_end)
        if not (closing or self.ended_normally):
            return Reading(len(text), [])
        body_end, end = closing.span() if closing else (len(text), len(text))
        body = text[first_line_end:body_end].strip()
        if named := _NAME_LINE.match(body):
            calls = [Written(named["name"], self._mended(body[named.end() :]))]
            return Reading(end, self._if_sound(calls))
        read_to, calls = self._payloads(body, 0, tagged=False)
        return Reading(end, self._if_sound(calls) if read_to == len(body) else [])

    def _tagged(self, text: str, header: re.Match[str], form: Format) -> Reading:
        name = header.groupdict().get("name")
        if name:
            end, calls = self._arguments(text, header.end(), name, form)
        else:
            end, calls = self._payloads(text, header.end(), tagged=True)
            field = _NAME_FIELD.search(text, header.end(), end)
            name = calls[0].name if calls else field["name"] if field else None
        if not name or (end == header.end() and _is_in_sentence(header)):
            return Reading(end, [])
        closing = re.compile(rf"\s*(?:{form.closing})").match(text, end) if form.closing else None
        if not calls and closing and end == header.end():
            calls = [Written(name, "{}")]
        may_stay_open = not form.closing or (self.ended_normally and _LINE_END.match(text, end))
        if calls and (closing or may_stay_open):
            return Reading(closing.end() if closing else end, calls)
        closing = re.compile(form.closing).search(text, end) if form.closing else None
        end = closing.end() if closing else len(text)
        # With its tag in front, the text can never pass for arguments.
        return Reading(end, [Written(name, text[header.start() : end])])

    def _arguments(self, text: str, at: int, name: str, form: Format) -> Reading:
        if payload := _PAYLOAD.match(text, at):
            end = bracketed_end(text, payload.end())
            arguments = self._mended(text[payload.end() : end])
            is_whole = parse_arguments(arguments) is not None
            return Reading(_past(payload, end), [Written(name, arguments)] if is_whole else [])
        if not form.parameters:
            return Reading(at, [])
        values, end = read_parameters(text, at, form.parameters, form.closing)
        if not values:
            return Reading(end, [])
        # Words after the closing tags may be the rest of a value that held those tags.
        sequel = re.compile(rf"\s*(?:{form.closing})\s*(?:{form.header}|\Z)")
        if not (self.ended_normally or sequel.match(text, end)):
            return Reading(len(text), [])
        schema = self.tools[name].parameters if name in self.tools else {}
        return Reading(end, [Written(name, dump(typed(values, schema, lenient=self.lenient)))])

    def _payloads(self, text: str, at: int, *, tagged: bool) -> Reading:
        """One or more objects or lists in a row, all of which must be calls."""
        first = payload = _PAYLOAD.match(text, at)
        calls: list[Written] = []
        while payload:
            end = bracketed_end(text, payload.end())
            source = text[payload.end() : end]
            if _PYTHONIC.match(source):
                found = python_calls(source)
            else:
                found = json_calls(source, lenient=self.lenient, tagged=tagged)
            if not found:
                return Reading(end, [])
            calls += found
            at = end
            payload = _NEXT_PAYLOAD.match(text, at)
        return Reading(_past(first, at) if first else at, calls)

    def _mended(self, arguments: str) -> str:
        return mend_arguments(arguments) if self.lenient else arguments

    def _if_sound(self, calls: list[Written]) -> list[Written]:
        """Without tags, only flawless calls are told from other JSON."""
        is_sound = all(
            call.name in self.tools and parse_arguments(call.arguments) is not None
            for call in calls
        )
        return calls if is_sound else []


def _is_in_sentence(header: re.Match[str]) -> bool:
    text = header.string
    return text[header.start() - 1] in " (" and bool(_SENTENCE_GOES_ON.match(text, header.end()))


def _past(payload: re.Match[str], end: int) -> int:
    """Past the fence that a payload opened, or the end-of-turn token that a server left in."""
    trailer = _FENCE_AFTER_PAYLOAD if payload["fence"] else _AFTER_PAYLOAD
    match = trailer.match(payload.string, end)
    return match.end() if match else end
