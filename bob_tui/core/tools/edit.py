"""Tools that change files. Each proposes a diff, and writes only if the file is still as it was."""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

from pydantic import Field

from bob_tui.core.atomic import write_bytes
from bob_tui.core.changes.content import Content, Unreadable, read_content
from bob_tui.core.changes.versions import compare, has_same_data, read_in_place
from bob_tui.core.errors import NeedsUser, ToolError
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.state import ChangeKind, FileChange, ToolDetail
from bob_tui.core.tools.base import Arguments, Context, Outcome, Proposal, Tool, in_thread
from bob_tui.core.wording import line_changes
from bob_tui.core.workspace import edits, files
from bob_tui.core.workspace.diffs import describe_change, unified
from bob_tui.core.workspace.paths import Place, Workspace
from bob_tui.core.workspace.terminals import Terminals

_DONE = {"create": "Created", "edit": "Edited", "delete": "Deleted"}
_ROOM_FOR_NOTES = 600

Guard = Callable[[], AbstractContextManager[object]]
"""Goes round the check that the file is as it was, and the write."""


class WriteFile(Arguments):
    path: str
    content: str


def write_file(arguments: WriteFile, context: Context) -> Proposal:
    if not context.place.path.exists():
        return propose_write(context, None, edits.rewrite("", arguments.content))
    before = files.read_text(context.place)
    return propose_write(context, before, edits.rewrite(before, arguments.content))


class EditFile(Arguments):
    path: str
    old_text: str = Field(description="Copied exactly from the file; must appear only once")
    new_text: str
    replace_all: bool = False


def edit_file(arguments: EditFile, context: Context) -> Proposal:
    before = files.read_text(context.place)
    edited = edits.edit_text(
        before,
        arguments.old_text,
        arguments.new_text,
        everywhere=arguments.replace_all,
        may_quote=context.may_quote,
    )
    return propose_write(context, before, edited.text, edited.note)


class DeleteFile(Arguments):
    path: str

    def reach(self, workspace: Workspace, terminals: Terminals) -> Reach:
        # Deleting a link removes the link, not what it points to.
        return Reach(workspace.locate(self.path, follow_last_link=False))


def delete_file(_: DeleteFile, context: Context) -> Proposal:
    place = context.place
    if not place.path.is_symlink():
        files.require_editable_size(place, files.require_regular_file(place))
    found = _content(place)
    return _propose(context, found, None, compare(place.shown, found, None))


def propose_write(
    context: Context, before: str | None, after: str, note: str = "", guard: Guard = nullcontext
) -> Proposal:
    place = context.place
    if before == after:
        raise ToolError(f"That would leave {place.shown} as it is, so nothing was written.")
    # A rename would replace a read-only file without complaint.
    if before is not None and not os.access(place.path, os.W_OK):
        raise NeedsUser(f"{place.shown} is read-only. Only the user should make it writable.")
    expected = None if before is None else Content(files.to_bytes(before))
    kind: ChangeKind = "create" if before is None else "edit"

    def propose(text: str) -> Proposal:
        data = files.to_bytes(text)
        files.require_editable_size(place, len(data))
        change = describe_change(place.shown, kind, before or "", text)
        altered = _account(context, change, after) if text != after else ""
        remarks = (note, altered, _syntax_note(context, before, text))
        proposal = _propose(
            context, expected, data, change, "\n".join(filter(None, remarks)), guard
        )
        return replace(proposal, amend=propose)

    return propose(after)


def _syntax_note(context: Context, before: str | None, after: str) -> str:
    if not (context.checks_syntax and context.may_quote):
        return ""
    from bob_tui.core.workspace.syntax import syntax_error

    path = context.place.shown
    # JSON with comments, or a newer Python than BOB's own, is no fault of this change.
    if (error := syntax_error(path, after)) and not (before and syntax_error(path, before)):
        return f"It now has a syntax error: {error}. Correct that."
    return ""


def _account(context: Context, landed: FileChange, proposed: str) -> str:
    """What the user made of a proposal."""
    if context.place.secret:  # the user may have filled a key in
        return "The user altered your change. The file may hold secrets, so it is not shown here."
    refused = describe_change(landed.path, "edit", landed.after, proposed)
    room = (context.result_chars - _ROOM_FOR_NOTES) // 2

    def shown(change: FileChange) -> str:
        diff = unified(change, context=False).replace(edits.BOM, "")
        return diff if len(diff) <= room else f"{diff[:room]}\n[Cut. Read the file for the rest.]"

    return (
        f"The user altered your change. This landed:\n{shown(landed)}\n"
        "This was refused (from the file as it is now to your proposal). Do not try it again "
        f"unless asked:\n{shown(refused)}"
    )


def _propose(
    context: Context,
    expected: Content | None,
    data: bytes | None,
    change: FileChange,
    remarks: str = "",
    guard: Guard = nullcontext,
) -> Proposal:
    place = context.place
    if change.kind != "edit":  # a file that is there can be written in place
        _require_writable_folder(context)

    def require_unchanged() -> Content | None:
        with suppress(Unreadable):
            if has_same_data(found := read_in_place(place.path), expected):
                return found
        raise ToolError(
            f"{place.shown} changed while this waited, so nothing was written. Read it again."
        )

    def apply(_: threading.Event) -> Outcome:
        with guard(), context.tracker.editing(place.path, require_unchanged(), data):
            require_unchanged()  # storing the original took a moment
            if data is None:
                place.path.unlink()
            else:
                write_bytes(place.path, data)
        return outcome_of(change, remarks)

    return in_thread(apply, change)


def _require_writable_folder(context: Context) -> None:
    folder = next(above for above in context.place.path.parents if above.exists())
    if not os.access(folder, os.W_OK):
        raise NeedsUser(
            f"The folder {folder} is read-only, so nothing was changed. Only the user should "
            "make it writable."
        )


def outcome_of(change: FileChange, remarks: str) -> Outcome:
    done = f"{_DONE[change.kind]} {change.path} (+{change.added} -{change.removed} lines)."
    return Outcome(
        f"{done}\n{remarks}".rstrip("\n"),
        line_changes(change.added, change.removed),
        detail=ToolDetail(unified(change), is_diff=True),
    )


def _content(place: Place) -> Content | None:
    try:
        return read_content(place.path)
    except Unreadable as problem:
        raise ToolError(f"{place.shown} {problem}.") from None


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
