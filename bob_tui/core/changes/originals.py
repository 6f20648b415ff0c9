"""The bytes that clean files had in the work tree, rebuilt from git's objects or not at all."""

import os
import re
from collections.abc import Iterator, Sequence

from bob_tui.core.changes.content import Content, Unreadable
from bob_tui.core.frozen import frozen
from bob_tui.core.limits import EDITED_FILE_BYTES, MB
from bob_tui.core.workspace.git import Git

CONVERTING_ATTRIBUTES = ("filter", "ident", "working-tree-encoding")
CONVERTED = "is stored by git in another form, so its earlier bytes are not known"

_BATCH_BYTES = 16 * MB
# Git compares each named path with each entry, so past this it is quicker to list them all.
_MOST_NAMED = 50
_ENTRY = re.compile(rb"(\d{6}) (\w+) 0\t([^\0]+)\0(?:  [^\n]*\n){4}  size: (\d+)[^\n]*\n")


@frozen
class _Entry:
    name: str
    mode: bytes
    blob: bytes
    size: int
    """Of the file in the work tree."""


def read_originals(git: Git, names: Sequence[str]) -> Iterator[tuple[str, Content | Unreadable]]:
    """Answer for each name. A file has the mode 666 or 777, as git keeps only that much."""
    entries, converted = _entries(git, names), _converted(git, names)
    sizes = _blob_sizes(git, list(entries.values()))
    batch: list[_Entry] = []
    batch_bytes = 0
    for name in names:
        entry = entries.get(name)
        if entry is None or entry.blob not in sizes:
            yield name, Unreadable("has no earlier version left in git")
        elif max(entry.size, sizes[entry.blob]) > EDITED_FILE_BYTES:
            yield name, Unreadable("is over the limit of 10 MB")
        elif name in converted and entry.mode != b"120000":
            yield name, Unreadable(CONVERTED)
        else:
            batch.append(entry)
            batch_bytes += sizes[entry.blob]
        if batch_bytes > _BATCH_BYTES:
            yield from _read(git, batch)
            batch, batch_bytes = [], 0
    if batch:
        yield from _read(git, batch)


def _entries(git: Git, names: Sequence[str]) -> dict[str, _Entry]:
    named = [f":(literal){name}" for name in names] if len(names) <= _MOST_NAMED else []
    output, wanted = bytearray(), set(map(os.fsencode, names))
    git.run(("ls-files", "-z", "--stage", "--debug", "--", *named), output.extend)
    rows = (match.groups() for match in _ENTRY.finditer(bytes(output)))
    return {
        os.fsdecode(name): _Entry(os.fsdecode(name), mode, blob, int(size))
        for mode, blob, name, size in rows
        if name in wanted
    }


def _converted(git: Git, names: Sequence[str]) -> set[str]:
    """A conversion can keep a file's size, so the size alone does not rule one out."""
    questions = b"".join(os.fsencode(name) + b"\0" for name in names)
    found: set[str] = set()
    # The index is asked too, as the command may have changed the attributes in the work tree.
    for source in ((), ("--cached",)):
        asked = ("check-attr", *source, "-z", "--stdin", *CONVERTING_ATTRIBUTES)
        fields = os.fsdecode(git.answer(asked, questions)).split("\0")
        answers = zip(fields[::3], fields[2::3], strict=False)
        found.update(name for name, value in answers if value not in ("unspecified", "unset"))
    return found


def _blob_sizes(git: Git, entries: Sequence[_Entry]) -> dict[bytes, int]:
    output = git.answer(("cat-file", "--batch-check", "--buffer"), _blobs(entries))
    return {blob: int(size) for blob, size in re.findall(rb"(\w+) blob (\d+)\n", output)}


def _read(git: Git, entries: Sequence[_Entry]) -> Iterator[tuple[str, Content | Unreadable]]:
    output, at = git.answer(("cat-file", "--batch", "--buffer"), _blobs(entries)), 0
    for entry in entries:
        start = output.index(b"\n", at) + 1
        header = output[at:start].split()
        if header[1] != b"blob":
            yield entry.name, Unreadable("has no earlier version left in git")
            at = start
            continue
        at = start + int(header[2]) + 1
        yield entry.name, _as_it_was(entry, output[start : at - 1])


def _as_it_was(entry: _Entry, data: bytes) -> Content | Unreadable:
    if len(data) != entry.size and b"\r\n" not in data:
        data = data.replace(b"\n", b"\r\n")
    if len(data) != entry.size:
        return Unreadable(CONVERTED)
    if entry.mode == b"120000":
        return Content(data, is_link=True)
    return Content(data, 0o777 if entry.mode == b"100755" else 0o666)


def _blobs(entries: Sequence[_Entry]) -> bytes:
    return b"".join(entry.blob + b"\n" for entry in entries)
