"""Lists the files that a search or a review covers: nothing that git ignores, or behind a link.

`rg` is not left to walk, as it would wait for ever on a `.gitignore` that is a pipe.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bob_tui.core.workspace.gitignore import Gitignore, is_ignored


def repository_top(start: Path) -> Path | None:
    return next((up for up in (start, *start.parents) if os.path.exists(up / ".git")), None)  # noqa: PTH110  never raises


def walk(
    start: Path,
    root: Path,
    *,
    enters: Callable[[str], bool] = lambda _: True,
    excludes: Sequence[Path] = (),
) -> Iterator[os.DirEntry[str]]:
    """All but the folders that it enters, in the order of their paths.

    Ignore files count from the repository's top, or else from `root`, and `excludes` after them.
    """
    top = repository_top(start) or root
    above = [Gitignore(_as_folder(up)) for up in start.parents if up.is_relative_to(top)]
    above += (Gitignore(_as_folder(top), file) for file in excludes)
    pending = [_entries(_as_folder(start), above, may_be_nested=False)]
    while pending:
        for entry, rules in pending[-1]:
            if entry.is_dir(follow_symlinks=False) and enters(entry.path):
                pending.append(_entries(f"{entry.path}/", rules, may_be_nested=True))
                break
            yield entry
        else:
            pending.pop()


def _entries(
    folder: str, rules: list[Gitignore], *, may_be_nested: bool
) -> Iterator[tuple[os.DirEntry[str], list[Gitignore]]]:
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        return
    if entries.pop(".git", None) and may_be_nested:
        rules = []  # a repository inside another has only its own
    if ".gitignore" in entries:
        rules = [Gitignore(folder), *rules]
    for name in sorted(name + "/" * e.is_dir(follow_symlinks=False) for name, e in entries.items()):
        if not is_ignored(folder + name, name, rules):
            yield entries[name.removesuffix("/")], rules


def _as_folder(path: Path) -> str:
    return f"{path}/".replace("//", "/")
