"""Tools that change files. Each proposes a diff, and writes only if the file is still as it was."""

import os
import threading
from pathlib import Path

from pydantic import Field

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import ToolError
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.state import FileChange, ToolDetail
from bob_tui.core.tools.base import Arguments, Context, Outcome, Proposal, Tool, in_thread
from bob_tui.core.wording import line_changes
from bob_tui.core.workspace import edits, files
from bob_tui.core.workspace.diffs import describe_change, unified
from bob_tui.core.workspace.paths import Place, Workspace
from bob_tui.core.workspace.terminals import Terminals

_DONE = {"create": "Created", "edit": "Edited", "delete": "Deleted"}


class WriteFile(Arguments):
    path: str
    content: str


def write_file(arguments: WriteFile, context: Context) -> Proposal:
    place = context.place
    if not place.path.exists():
        return _propose_write(place, None, arguments.content)
    before = files.read_text(place)
    return _propose_write(place, before, edits.rewrite(before, arguments.content))


class EditFile(Arguments):
    path: str
    old_text: str = Field(description="Copied exactly from the file; must appear only once")
    new_text: str
    replace_all: bool = False


def edit_file(arguments: EditFile, context: Context) -> Proposal:
    before = files.read_text(context.place)
    after = edits.replace_text(
        before, arguments.old_text, arguments.new_text, everywhere=arguments.replace_all
    )
    return _propose_write(context.place, before, after)


class DeleteFile(Arguments):
    path: str

    def reach(self, workspace: Workspace, terminals: Terminals) -> Reach:
        # Deleting a link removes the link, not what it points to.
        return Reach(workspace.locate(self.path, follow_last_link=False))


def delete_file(_: DeleteFile, context: Context) -> Proposal:
    place = context.place
    if not place.path.is_symlink():
        files.require_regular_file(place)
    found = _content(place)
    if isinstance(found, bytes) and b"\0" not in found:
        shown = found.decode(errors="surrogateescape")
    else:
        shown = f"(a link to {found})\n" if isinstance(found, Path) else "(a binary file)\n"
    return _propose(place, found, None, describe_change(place.shown, "delete", shown, ""))


def _propose_write(place: Place, before: str | None, after: str) -> Proposal:
    if before == after:
        raise ToolError(f"That would leave {place.shown} as it is, so nothing was written.")
    # A rename would replace a read-only file without complaint.
    if before is not None and not os.access(place.path, os.W_OK):
        raise ToolError(f"{place.shown} is read-only.")
    data = files.to_bytes(after)
    files.require_editable_size(place, len(data))
    if before is None:
        return _propose(place, None, data, describe_change(place.shown, "create", "", after))
    change = describe_change(place.shown, "edit", before, after)
    return _propose(place, files.to_bytes(before), data, change)


def _propose(
    place: Place, expected: bytes | Path | None, data: bytes | None, change: FileChange
) -> Proposal:
    def apply(_: threading.Event) -> Outcome:
        folder = place.path.parent
        if _content(place) != expected or os.path.realpath(folder) != str(folder):
            raise ToolError(
                f"{place.shown} changed while this waited, so nothing was written. Read it again."
            )
        if data is None:
            place.path.unlink()
        else:
            write_bytes(place.path, data)
        summary = line_changes(change.added, change.removed)
        return Outcome(
            f"{_DONE[change.kind]} {place.shown} (+{change.added} -{change.removed} lines).",
            summary,
            detail=ToolDetail(unified(change), is_diff=True),
        )

    return in_thread(apply, change)


def _content(place: Place) -> bytes | Path | None:
    """The file's bytes, a link's target, or None where there is nothing."""
    if place.path.is_symlink():
        return place.path.readlink()
    return files.read_bytes(place) if place.path.exists() else None


TOOLS = (
    Tool(
        "edit_file",
        "Edit",
        "edit",
        "Replace an exact piece of text in a file that you have read.",
        EditFile,
        edit_file,
    ),
    Tool(
        "write_file",
        "Write",
        "edit",
        "Create a file, or replace all of it. For a small change use edit_file.",
        WriteFile,
        write_file,
    ),
    Tool("delete_file", "Delete", "edit", "Delete one file.", DeleteFile, delete_file),
)
