"""Comparing, joining and writing what is at a path."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bob_tui.core.atomic import replace_link, write_bytes, write_link
from bob_tui.core.changes.content import Content, Unreadable, read_content
from bob_tui.core.state import ChangeKind, FileChange
from bob_tui.core.wording import count
from bob_tui.core.workspace.diffs import describe_change
from bob_tui.core.workspace.files import to_bytes
from bob_tui.core.workspace.merge import merge


def text_of(content: Content | None) -> str | None:
    if content is None or content.is_link or b"\0" in content.data:
        return None
    return content.data.decode(errors="surrogateescape")


def read_in_place(path: Path) -> Content | None:
    """Refuses a path that now leads somewhere else than when it was recorded."""
    if os.path.realpath(path.parent) != str(path.parent):
        raise Unreadable("is in a folder that has become a link")
    return read_content(path)


def write_content(path: Path, now: Content | None, wanted: Content | None) -> None:
    if wanted is None:
        if now:
            path.unlink()
    elif wanted.is_link:
        write_link(path, os.fsdecode(wanted.data))
    else:
        if now and now.is_link:
            replace_link(path, wanted.data)
            now = None
        elif not has_same_data(now, wanted):
            write_bytes(path, wanted.data, private=True)
        if now is None and wanted.owner:
            with suppress(PermissionError):  # only root may give a file away
                os.chown(path, *wanted.owner)
        if now is None or now.mode != wanted.mode:
            path.chmod(wanted.mode)


def merge_contents(
    ancestor: Content | None, ours: Content | None, theirs: Content | None
) -> tuple[Content | None, bool]:
    """Like `merge`, for files of any kind and their modes."""
    merged, is_clean = theirs, has_same_data(ours, ancestor) or has_same_data(ours, theirs)
    if has_same_data(theirs, ancestor):
        merged, is_clean = ours, True
    elif theirs and not is_clean:
        texts = [text for text in map(text_of, (ancestor, ours, theirs)) if text is not None]
        if len(texts) == 3:
            text, is_clean = merge(*texts)
            merged = replace(theirs, data=to_bytes(text))
    if merged and ours and theirs and not (ours.is_link or theirs.is_link):
        is_ours = ancestor is None or ours.mode != ancestor.mode
        merged = replace(merged, mode=ours.mode if is_ours else theirs.mode)
    return merged, is_clean


def has_hunks(before: Content | None, after: Content | None) -> bool:
    return None not in (text_of(before), text_of(after)) and not has_same_data(before, after)


def compare(path: str, before: Content | None, after: Content | None) -> FileChange:
    kind: ChangeKind = "create" if before is None else "delete" if after is None else "edit"
    if before and after and has_same_data(before, after):
        return describe_change(path, kind, *(f"(mode {c.mode:o})\n" for c in (before, after)))
    old, new = _shown(before), _shown(after)
    return describe_change(path, kind, old, new if new != old or not new else f"(changed) {new}")


def _shown(content: Content | None) -> str:
    if content is None:
        return ""
    if content.is_link:
        return f"(a link to {os.fsdecode(content.data)})\n"
    text = text_of(content)
    return f"(a binary file of {count(len(content.data), 'byte')})\n" if text is None else text


def has_same_data(one: Content | None, other: Content | None) -> bool:
    if one is None or other is None:
        return one is other
    return (one.data, one.is_link) == (other.data, other.is_link)
