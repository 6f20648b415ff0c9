"""Finds the files and folders that a message names with @. What names none stays text."""

import os
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from bob_tui.core.frozen import frozen
from bob_tui.core.markdown_code import CODE

_LONGEST = 400
_MOST_ENDINGS = 24
_SIGNS_AT_EACH_END = 2000
_CODE_OR_SIGN = re.compile(CODE + r"""| (?<![^\s(\[{<,;:"'„“‘«*]) (?P<sign>@)(?=\S)""", re.VERBOSE)
_IN_A_HOME = re.compile(r"~[\w.@-]*(?:/|\Z)")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")
_LINES = re.compile(r"(?::|\#L)(\d{1,9})(?:[-–]L?(\d{1,9})|(-)(?![^\s,;.!?)]))?(?!\w)")
_SURELY_A_PATH = re.compile(r"[/\\ ].*\.\w+$|/.+/$")
_ENDING = re.compile(r"""(?<=\S)(?=\s|\Z|[,;!?)\]}>"'“”’»…*。，]|\.(?!\w)|:(?![^\W\d])|\#L\d)""")


@frozen
class Mention:
    path: str
    first: int = 1
    last: int | None = None

    def __str__(self) -> str:
        if self.last is None:
            return self.path + f":{self.first}-" * (self.first > 1)
        return f"{self.path}:{self.first}" + f"-{self.last}" * (self.last != self.first)


@frozen
class Missing:
    """It is surely meant as a path, but there is none."""

    written: str


@frozen
class Resource:
    """An MCP server's."""

    written: str

    def __str__(self) -> str:
        return self.written


def mentions_in(
    text: str, root: Path, resource_among: Callable[[list[str]], str] | None = None
) -> Iterator[Mention | Missing | Resource]:
    """It blocks. Of the paths that the words after an @ can be, the longest that exists counts."""
    end = 0
    for found in _signs(text):
        if found.start() < end:
            continue
        rest = text[found.end() : found.end() + _LONGEST].partition("\n")[0]
        readings = _readings(rest)
        spellings = ((spelt, size) for path, size in readings for spelt in _spellings(path))
        path, size = next((each for each in spellings if _exists(root, each[0])), ("", 0))
        resource = resource_among([each for each, _ in readings]) if resource_among else ""
        if len(resource) > len(path):
            end = found.end() + dict(readings)[resource]
            yield Resource(resource)
        elif path:
            end = found.end() + size
            yield Mention(path, *_line_range(_LINES.match(text, end)))
        elif readings and _SURELY_A_PATH.search(readings[-1][0]):
            yield Missing(readings[-1][0])


def _signs(text: str) -> list[re.Match[str]]:
    """Each costs many look-ups. Around a huge paste, the user's own words are at either end."""
    signs = (found for found in _CODE_OR_SIGN.finditer(text) if found["sign"])
    return [*islice(signs, _SIGNS_AT_EACH_END), *deque(signs, _SIGNS_AT_EACH_END)]


def _line_range(lines: re.Match[str] | None) -> list[int]:
    if not lines:
        return []
    first, last, is_open = lines.groups()
    return sorted(max(int(n), 1) for n in ([first] if is_open else [first, last or first]))


def _spellings(path: str) -> list[str]:
    """A name that came from a Mac may have its accents as characters of their own."""
    return [path] if path.isascii() else [path, unicodedata.normalize("NFD", path)]


def _readings(rest: str) -> list[tuple[str, int]]:
    """Each with the characters that it takes, the longest first."""
    if quoted := _QUOTED.match(rest):
        inner = quoted[1] or quoted[2]
        lines = re.search(f"{_LINES.pattern}$", inner)
        inside = [(inner[: lines.start()], lines.start() + 1)] if lines else []
        return [(inner, quoted.end()), *inside]
    ends = [found.start() for found in islice(_ENDING.finditer(rest), _MOST_ENDINGS)]
    spelt = ((rest[:end].replace("\\ ", " "), end) for end in reversed(ends))
    return [(path, end) for path, end in spelt if path.strip("./~") or path in ("./", "../")]


def _exists(root: Path, path: str) -> bool:
    if _IN_A_HOME.match(path):  # looking a user up is slow, so only for what can be a name
        path = os.path.expanduser(path)  # noqa: PTH111  pathlib's raises on ~typo
    return os.path.lexists(root / path)
