"""The tools that read and write the project's memory."""

import threading
from dataclasses import replace
from functools import partial

from bob_tui.core.atomic import write_bytes
from bob_tui.core.changes.content import read_content
from bob_tui.core.errors import ToolError
from bob_tui.core.memory import names
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.memory.text import appended, read_if_there
from bob_tui.core.redaction import redact
from bob_tui.core.tools.base import Arguments, Context, Outcome, Proposal, Tool, acts, in_thread
from bob_tui.core.tools.edit import outcome_of, propose_write
from bob_tui.core.tools.read import ReadFile, read_file
from bob_tui.core.wording import count
from bob_tui.core.workspace import edits, files
from bob_tui.core.workspace.paths import Place

_MOST_LISTED = 60


class InMemory(Arguments):
    def subject(self) -> str:
        return "the list of files"

    def place_in(self, folder: MemoryFolder) -> Place:
        return folder.place("")


def memory_list(_: InMemory, context: Context, stop: threading.Event) -> Outcome:
    sizes = context.memory.folder.files()
    lines = [f"{name}: {names.purpose_of(name)}, {count(n, 'byte')}" for name, n in sizes.items()]
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"[{len(lines) - _MOST_LISTED:,} more. Use list_directory.]"]
    return Outcome("\n".join(lines) or "The memory is empty.", count(len(sizes), "file"))


class OneFile(InMemory):
    file: str

    def subject(self) -> str:
        return self.file

    def place_in(self, folder: MemoryFolder) -> Place:
        return folder.place(folder.meant_by(self.file))


def memory_read(_: OneFile, context: Context, stop: threading.Event) -> Outcome:
    place = context.place
    if not place.path.exists():
        raise ToolError(f"{place.shown} does not exist yet. memory_list names those that do.")
    context.memory.note_seen(_name(context))
    outcome = read_file(ReadFile(path=place.shown), context, stop)
    if outcome.summary.startswith("lines"):
        return replace(outcome, text=f"{outcome.text}\n[Use read_file on {place.shown} for that.]")
    return outcome


class WithContent(OneFile):
    content: str


def memory_write(arguments: WithContent, context: Context) -> Proposal:
    before = read_if_there(context.place)
    if not before and names.day_of(_name(context)):  # it loses nothing, so undo leaves it
        return memory_append(arguments, context)
    if not context.memory.is_as_seen(_name(context)):  # no one would be asked, and git has no copy
        raise ToolError(
            f"{context.place.shown} has changed since you saw it, so nothing was written. "
            "Use memory_read, and keep what is new."
        )
    return _propose(context, before, edits.rewrite(before or "", redact(arguments.content)))


def memory_append(arguments: WithContent, context: Context) -> Proposal:
    folder, place, name = context.memory.folder, context.place, _name(context)
    addition = redact(arguments.content)
    if not addition.strip():
        raise ToolError("content is empty, so nothing was written.")
    before = read_if_there(place)
    edits.rewrite(before or "", addition)  # refuses text that the file cannot hold
    after = appended(files.to_bytes(before or ""), addition).decode(errors="surrogateescape")
    proposal = _propose(context, before, after)
    change = proposal.change
    assert change

    def apply(_: threading.Event) -> Outcome:
        """It adds to the file as it is by now, so that what others have added stays."""
        if names.day_of(name):
            folder.add_to_log(name, addition)
        else:
            with context.memory.writing(name):
                data = appended(files.to_bytes(read_if_there(place) or ""), addition)
                with context.tracker.editing(place.path, read_content(place.path), data):
                    write_bytes(place.path, data)
        return outcome_of(change, _advice(context, after))

    return replace(in_thread(apply, change), amend=proposal.amend)


def _propose(context: Context, before: str | None, after: str) -> Proposal:
    guard = partial(context.memory.writing, _name(context))
    return propose_write(context, before, after, _advice(context, after), guard)


def _name(context: Context) -> str:
    return str(context.place.path.relative_to(context.memory.folder.path))


def _advice(context: Context, text: str) -> str:
    settings = context.settings.memory
    most = settings.max_chars_per_file
    if settings.auto_inject and 0 < most < len(text) and not names.day_of(_name(context)):
        return f"Later chats start with only its first {most:,} characters, so keep it shorter."
    return ""


TOOLS = (
    Tool(
        "memory_read",
        "Recall",
        "memory",
        "Read a memory file.",
        OneFile,
        acts(memory_read),
        reads=True,
    ),
    Tool(
        "memory_write",
        "Memory",
        "memory",
        "Replace a whole memory file, such as MEMORY.md.",
        WithContent,
        memory_write,
    ),
    Tool("memory_append", "Note", "memory", "Add to a memory file.", WithContent, memory_append),
    Tool(
        "memory_list",
        "Recall",
        "memory",
        "List memory files.",
        InMemory,
        acts(memory_list),
        reads=True,
    ),
)
