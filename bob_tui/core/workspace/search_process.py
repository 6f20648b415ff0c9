"""Stands in for `rg`. It is a process because a runaway regex cannot be stopped in a thread."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from bob_tui.core.workspace.ignore import read_patterns

_Rules = list[tuple[Path, GitIgnoreSpec]]


def main(pattern: str, named: str, top: str) -> None:
    try:
        regex = re.compile(pattern)
    except re.error as error:
        sys.exit(f"regex parse error: {error}")
    start = Path(named).absolute()
    above = [folder for folder in reversed(start.parents) if folder.is_relative_to(top)]
    rules = [(folder, read_patterns(folder / ".gitignore")) for folder in above]
    for path in _files(start, rules) if start.is_dir() else [start]:
        with suppress(OSError):
            _search_file(path, Path(named) / path.relative_to(start), regex)


def _files(folder: Path, rules: _Rules) -> Iterator[Path]:
    with suppress(OSError):
        rules = [*rules, (folder, read_patterns(folder / ".gitignore"))]
        for path in sorted(folder.iterdir()):
            if path.name == ".git" or path.is_symlink() or _is_ignored(path, rules):
                continue
            if path.is_dir():
                yield from _files(path, rules)
            elif path.is_file():
                yield path


def _is_ignored(path: Path, rules: _Rules) -> bool:
    suffix = "/" if path.is_dir() else ""
    for folder, patterns in reversed(rules):
        if patterns.patterns:
            verdict = patterns.check_file(f"{path.relative_to(folder)}{suffix}").include
            if verdict is not None:
                return verdict
    return False


def _search_file(path: Path, shown: Path, regex: re.Pattern[str]) -> None:
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        for number, line in enumerate(file, start=1):
            if "\0" in line:
                return
            if regex.search(text := line.rstrip("\r\n")):
                hit = os.fsencode(shown) + f"\0{number}:{text[:1000]}\n".encode()
                sys.stdout.buffer.write(hit)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
