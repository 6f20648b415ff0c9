"""Lists the files and folders that `@` offers.

A large workspace is listed by running this module as a process: in a thread, the walk would hold
the interpreter's lock against the event loop.
"""

import hashlib
import os
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path

from bob_tui.core.workspace.paths import IgnoreRules, folded
from bob_tui.core.workspace.search_walk import repository_top, walk

MOST_PATHS = 500_000
MOST_SECONDS = 15


def list_paths(root: Path) -> Iterator[str]:
    """A folder comes before what is in it, and ends in a slash."""
    rules, inside = IgnoreRules(root), f"{root}/".replace("//", "/")
    folders: list[str] = []

    def enters(path: str) -> bool:
        if is_shown := not rules.hides(relative := path.removeprefix(inside), is_folder=True):
            folders.append(f"{relative}/")
        return is_shown

    excludes = [(repository_top(root) or root) / ".git/info/exclude"]
    for entry in walk(root, root, enters=enters, excludes=excludes):
        yield from folders
        folders.clear()
        relative = entry.path.removeprefix(inside)
        if not entry.is_dir(follow_symlinks=False) and not rules.hides(relative):
            yield relative
    yield from folders


def tabulate(paths: Iterable[str], *, is_partial: bool = False) -> str:
    """What `FileIndex` is made from: the paths, their folded forms, and their folded names."""
    ordered = sorted(filter(_can_be_mentioned, paths), key=_prominence)
    lines = "".join(f"{path}\n" for path in ordered)
    names = "".join(f"{path.rstrip('/').rpartition('/')[2]}\n" for path in ordered)
    return "\0".join((lines, folded(lines), folded(names), "partial" * is_partial))


def _can_be_mentioned(path: str) -> bool:
    return not any(character in path for character in '\n\r"')


def _prominence(path: str) -> tuple[bool, int, int]:
    return "/." in f"/{path}", path.count("/", 0, -1), len(path)


def main(root: Path, known_digest: str) -> None:
    """Taking a table in delays keys, so one that has not changed is not sent again."""
    if known_digest:  # nobody waits for it
        os.nice(10)
    deadline, paths = time.monotonic() + MOST_SECONDS, list_paths(root)
    listed = list(takewhile(lambda _: time.monotonic() < deadline, islice(paths, MOST_PATHS)))
    table = tabulate(listed, is_partial=next(paths, None) is not None)
    data = table.encode(errors="surrogateescape")
    digest = hashlib.sha256(data).hexdigest()
    sys.stdout.buffer.write(f"{digest}\n".encode() + data * (digest != known_digest))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
