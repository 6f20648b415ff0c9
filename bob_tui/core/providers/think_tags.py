"""Separates reasoning that a model writes as `<think>…</think>` at the start of its answer."""

import re
from typing import Literal

from bob_tui.core.providers.base import Piece
from bob_tui.core.providers.text_calls.finder import Finder

OPEN, CLOSE = "<think>", "</think>"
_CODE_OR_CLOSE = re.compile(f"`+|~+|{CLOSE}")


class ThinkTags:
    """Holds back only text that may turn out to be a tag. Later tags are ordinary text."""

    def __init__(self) -> None:
        self._state: Literal["undecided", "reasoning", "answer"] = "undecided"
        self._held = ""
        self._blanks: list[str] = []
        """Apart from what is held, as a model may write nothing else for a long time."""

    def feed(self, text: str) -> list[Piece]:
        text, self._held = self._held + text, ""
        if self._state == "undecided":
            start = text.lstrip()
            self._blanks.append(text[: len(text) - len(start)])
            if start.startswith(OPEN):
                self._state, text = "reasoning", start.removeprefix(OPEN)
            elif OPEN.startswith(start):
                self._held = start
                return []
            else:
                self._state, text = "answer", "".join(self._blanks) + start
        if self._state == "answer":
            return [Piece("answer", text)]
        reasoning, closed, answer = text.partition(CLOSE)
        if closed:
            self._state = "answer"
            return [Piece("reasoning", reasoning), Piece("answer", answer)]
        tag_start = text.rfind("<")
        if tag_start >= 0 and CLOSE.startswith(text[tag_start:]):
            text, self._held = text[:tag_start], text[tag_start:]
        return [Piece("reasoning", text)]

    def finish(self) -> Piece:
        if self._state == "undecided":
            return Piece("answer", "".join(self._blanks) + self._held)
        return Piece(self._state, self._held)


def is_first_closer_in_code(text: str, *, is_whole: bool) -> bool:
    """Until the text is whole, a backtick that may yet find its partner counts as code."""
    text = f"\n{text} "
    found = Finder(_CODE_OR_CLOSE, (), fenced=False).find(text, 1, final=is_whole)
    return found != (text.index(CLOSE), CLOSE)
