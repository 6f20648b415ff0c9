"""Files of gitignore patterns."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec


def read_patterns(path: Path, tidy: Callable[[str], str] = str) -> GitIgnoreSpec:
    """The file's patterns. Like git, skip a line that is not a valid pattern."""
    lines = path.read_text("utf-8-sig", "surrogateescape").split("\n") if path.is_file() else []
    valid = []
    for line in map(tidy, lines):
        with suppress(ValueError):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
