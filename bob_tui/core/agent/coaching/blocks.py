"""Finds the code blocks in an answer, the file that each is headed with, and a runaway end."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bob_tui.core.markdown_code import FenceLine, fence_line

_DEEPEST_INDENT = 8
_HEADING = re.compile(
    r"(?:(?:\d+\.|[-*#/]+) +)?[*`]*(?:(?i:file|path):[* `]*)?(?:path/to/)?(?:\./)?"
    r"(?P<path>[\w./@+-]*\w)[*`:]*"
)
_FILE_NAME = re.compile(r"[^.]/|\.[A-Za-z]\w*$|\wfile$")
_CIRCLE_CHARS = 1200
_NOT_CONTENT = ("diff", "patch", "console")


class Block(NamedTuple):
    path: str
    """Empty where it has no such heading."""
    text: str


def blocks_in(answer: str) -> Iterator[Block]:
    """Only those that are closed, since an answer may have been cut off."""
    lines, before = iter(answer.replace("\r\n", "\n").split("\n")), ""
    for line in lines:
        if not (opening := _fence(line)):
            before = line.strip() or before
            continue
        indent, fence, language = opening
        if (body := _until_closed(lines, fence)) and language not in _NOT_CONTENT:
            body = [line.removeprefix(" " * indent) for line in body]
            path = _path_in(before) or _path_in(language)
            if named := body[0].startswith(("# ", "// ")) and _path_in(body[0]):
                path, body = path or named, body[not path :]
            if text := "\n".join(body).strip("\n"):
                yield Block(path, f"{text}\n")
        before = ""


def goes_in_circles(pieces: Sequence[str]) -> bool:
    """Whether an answer ends in one passage over and over. Inside a block, that may be meant."""
    tail = "".join(pieces[-_CIRCLE_CHARS:])[-_CIRCLE_CHARS:]
    again = tail.find(tail[: _CIRCLE_CHARS * 2 // 3], 1)
    is_periodic = len(tail) == _CIRCLE_CHARS and again > 0 and tail.startswith(tail[again:])
    return is_periodic and "".join(pieces).count("```") % 2 == 0


def _fence(line: str) -> FenceLine | None:
    """Small models fence with backticks. Tildes would be the underline of a heading."""
    found = fence_line(line)
    return found if found and found.marker[0] == "`" and found.indent <= _DEEPEST_INDENT else None


def _until_closed(lines: Iterator[str], fence: str) -> list[str]:
    body: list[str] = []
    depth = 1
    for line in lines:
        if (inner := _fence(line)) and inner.marker.startswith(fence):
            depth += 1 if inner.info else -1
            if not depth:
                return body
        body.append(line)
    return []


def _path_in(line: str) -> str:
    heading = _HEADING.fullmatch(line) if len(line) < 300 else None
    return heading["path"] if heading and _FILE_NAME.search(heading["path"]) else ""
