"""What a line is. `str.splitlines` also breaks at form feeds and U+2028; editors and git do not."""

import re

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def split_lines(text: str) -> list[str]:
    """The lines with their endings."""
    return _LINE.findall(text)


def without_ending(line: str) -> str:
    return line[:-2] if line.endswith("\r\n") else line.removesuffix("\n")
