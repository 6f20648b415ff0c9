"""Files of gitignore patterns."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec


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
