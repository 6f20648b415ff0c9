"""Reads the files of a commit from git's store, many to a process."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.limits import MB
from bob_tui.core.workspace.git import Git

T = TypeVar("T")

_BATCH_FILES = 200
_BATCH_BYTES = MB
_MISSING = "This clone lacks files of that commit. Check it out once, or clone without --filter."


@frozen
class Entry:
    mode: str
    id: str
    size: int

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


def batches(items: Iterable[T], size_of: Callable[[T], int] = lambda _: 0) -> Iterator[list[T]]:
    """As much as one git process should be given."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= _BATCH_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def entries_at(git: Git, commit: str, paths: Sequence[str]) -> dict[str, Entry]:
    """A path that ends in a slash stands for what is in that folder."""
    if not paths:
        return {}
    found = {}
    for row in git.names("ls-tree", "-z", "-l", commit, "--", *(f":(literal){p}" for p in paths)):
        facts, _, path = row.partition("\t")
        mode, kind, id, size = facts.split()
        if kind == "blob" and not size.isdigit():
            raise ToolError(_MISSING)
        found[path] = Entry(mode, id, int(size) if kind == "blob" else 0)
    return found


def contents_of(git: Git, entries: Iterable[Entry]) -> Iterator[bytes]:
    for batch in batches(entries, lambda entry: entry.size):
        ids = "".join(f"{entry.id}\n" for entry in batch)
        output = io.BytesIO(git.answer(("cat-file", "--batch"), ids.encode()))
        for entry in batch:
            if output.readline().endswith(b" missing\n"):
                raise ToolError(_MISSING)
            yield output.read(entry.size + 1)[:-1]
