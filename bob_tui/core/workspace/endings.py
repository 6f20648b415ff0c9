"""Line endings. Text is compared with LF alone, and written with the endings that the file has."""

import re
from collections.abc import Iterable, Iterator

from bob_tui.core.lines import split_lines
from bob_tui.core.workspace.diffs import align

# A CRLF file that was converted once more has two CRs. The look-behind keeps this linear.
_CRLF = re.compile(r"(?<!\r)\r+\n")


def flatten(text: str) -> str:
    return _CRLF.sub("\n", text) if "\r" in text else text


def bare(line: str) -> str:
    return line[:-1].rstrip("\r") if line.endswith("\n") else line


def usual_ending(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def keep_endings(old: str, new: str, default: str) -> str:
    """Give each new line the ending of the line it stands for. An explicit CRLF stays."""
    if "\n" not in new or (default == "\n" and "\r\n" not in old):
        return new
    old_lines, new_lines = split_lines(old), split_lines(new)
    old_bare, new_bare = list(map(bare, old_lines)), list(map(bare, new_lines))
    for span in align(old_bare, new_bare):
        for at, index in enumerate(range(span.new_start, span.new_end), span.old_start):
            given = new_lines[index][len(new_bare[index]) :]
            own = old_lines[at][len(old_bare[at]) :] if at < span.old_end else ""
            if given == "\n" or (given and own.endswith(given)):
                new_lines[index] = new_bare[index] + (own or default)
    return "".join(new_lines)


def splice(text: str, starts: Iterable[int], size: int, new: str) -> str:
    """Put `new` in place of `size` characters at each start, both counted in the flattened text."""
    edges = _unflatten(text, (edge for start in starts for edge in (start, start + size)))
    fitted: dict[tuple[str, str], str] = {}
    parts: list[str] = []
    done, line_end, ending = 0, -1, "\n"
    for start, end in zip(edges, edges, strict=True):
        if end - 1 > line_end:
            # Added lines end like the line they are added to, which so stays as it was.
            if (line_end := text.find("\n", end - 1)) < 0:
                line_end, ending = len(text), usual_ending(text)
            else:
                ending = "\r\n" if text.endswith("\r", 0, line_end) else "\n"
        if (key := (text[start:end], ending)) not in fitted:
            fitted[key] = keep_endings(key[0], new, ending)
        parts += text[done:start], fitted[key]
        done = end
    return "".join(parts) + text[done:]


def _unflatten(text: str, rising_offsets: Iterable[int]) -> Iterator[int]:
    endings, dropped = _CRLF.finditer(text), 0
    ending = next(endings, None)
    for offset in rising_offsets:
        while ending and ending.start() < offset + dropped:
            dropped += len(ending[0]) - 1
            ending = next(endings, None)
        yield offset + dropped
