"""What a line is. `str.splitlines` also breaks at form feeds and U+2028; editors and git do not."""

import re
from collections.abc import Iterable
from itertools import islice

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def split_lines(text: str) -> list[str]:
    """The lines with their endings."""
    return _LINE.findall(text)


def lines_between(text: str, start: int, end: int) -> list[str]:
    """A slice of `split_lines`, without the memory that the other lines would take."""
    return [line[0] for line in islice(_LINE.finditer(text), start, end)]


def without_ending(line: str) -> str:
    return line[:-2] if line.endswith("\r\n") else line.removesuffix("\n")


def joined(spans: Iterable[range]) -> list[range]:
    """In order, and made one where they touch."""
    result: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if result and span.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, span.stop))
        else:
            result.append(span)
    return result
