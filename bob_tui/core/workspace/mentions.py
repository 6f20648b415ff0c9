"""Finds the files and folders that a message names with @. What names none stays text."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

_LONGEST = 400
_MOST_ENDINGS = 24
# Code goes first, so that an @ inside it is passed over.
_CODE_OR_SIGN = re.compile(
    r"""^[ \t]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*(?P=fence)|\Z) | `[^`\n]*`
      | (?<![^\s(\[{<,;:"'„“‘«*]) (?P<sign>@)(?=\S)""",
    re.MULTILINE | re.VERBOSE,
)
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")
_LINES = re.compile(r"(?::|\#L)(\d{1,9})(?:[-–]L?(\d{1,9}))?(?!\w)")
_ENDING = re.compile(r"""(?<=\S)(?=\s|\Z|[,;!?)\]}>"'“”’»…*。，]|\.(?!\w)|:(?![^\W\d])|\#L\d)""")


@dataclass(frozen=True)
class Mention:
    path: str
    first: int = 1
    last: int | None = None

    def __str__(self) -> str:
        if self.last is None:
            return self.path
        return f"{self.path}:{self.first}" + f"-{self.last}" * (self.last != self.first)


@dataclass(frozen=True)
class Missing:
    """It is surely meant as a path, but there is none."""

    written: str


def mentions_in(text: str, root: Path) -> Iterator[Mention | Missing]:
    """It blocks. Of the paths that the words after an @ can be, the longest that exists counts."""
    end = 0
    for found in _CODE_OR_SIGN.finditer(text):
        if not found["sign"] or found.start() < end:
            continue
        rest = text[found.end() : found.end() + _LONGEST].partition("\n")[0]
        readings = _readings(rest)
        path, size = next((each for each in readings if _exists(root, each[0])), ("", 0))
        if path:
            end = found.end() + size
            lines = _LINES.match(text, end)
            ends = sorted(max(int(n), 1) for n in lines.groups(lines[1])) if lines else ()
            yield Mention(path, *ends)
        elif readings and re.search(r"/.*\.\w+$", readings[-1][0]):
            yield Missing(readings[-1][0])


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
    return os.path.lexists(root / os.path.expanduser(path)) if "\0" not in path else False  # noqa: PTH111  pathlib's raises on ~typo
