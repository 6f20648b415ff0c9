"""Files of gitignore patterns."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec


def read_patterns(path: Path, tidy: Callable[[str], str] = str) -> GitIgnoreSpec:
    return _compiled(tuple(map(tidy, read_lines(path))))


@lru_cache(maxsize=1)
def _compiled(lines: tuple[str, ...]) -> GitIgnoreSpec:
    """The file is read again for each path that is judged, and seldom changes."""
    return parse_patterns(lines)


def read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig", "surrogateescape").split("\n") if path.is_file() else []


def parse_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Like git, skip a line that is not a valid pattern."""
    valid = []
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
