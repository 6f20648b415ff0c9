"""Tools that look at files."""

import os
import re
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, Protocol

from pydantic import Field

from bob_tui.core.errors import ToolError
from bob_tui.core.events import FileOpened
from bob_tui.core.tools.base import INTERRUPTED, Arguments, Context, Outcome, Tool, acts
from bob_tui.core.wording import count
from bob_tui.core.workspace import files
from bob_tui.core.workspace.edits import BOM
from bob_tui.core.workspace.endings import flatten
from bob_tui.core.workspace.paths import Place, Workspace
from bob_tui.core.workspace.search import TIMEOUT_SECONDS, SearchResult, search

_ROOM_FOR_NOTE = 200
_BLOCK_BYTES = 1 << 20
_FEW_LINES = 10_000
_CUT_NOTE = re.compile(r"at the size limit\. Go on with start_line=\d+\.]\Z")


class Spot(Protocol):
    """What reading and listing need of a tool's context."""

    @property
    def workspace(self) -> Workspace: ...
    @property
    def place(self) -> Place: ...
    @property
    def result_chars(self) -> int: ...


class ReadFile(Arguments):
    path: str
    start_line: int = Field(default=1, ge=0, description="Counts from 1")
    end_line: int | None = Field(default=None, ge=1)


def read_file(arguments: ReadFile, context: Spot, stop: threading.Event) -> Outcome:
    files.require_regular_file(context.place)
    with context.place.path.open("rb") as file:
        return excerpt(file, context.place.shown, arguments, context, stop)


def excerpt(
    file: BinaryIO,
    shown: str,
    arguments: ReadFile,
    context: Spot,
    stop: threading.Event,
    room: int = 0,
) -> Outcome:
    first, last = max(arguments.start_line, 1), arguments.end_line
    if last is not None and last < first:
        raise ToolError("end_line is before start_line.")
    room = room or context.result_chars - _ROOM_FOR_NOTE
    skipped = _skip_lines(file, first - 1, stop)
    data = file.read(room + 1)
    if stop.is_set():
        return INTERRUPTED
    files.require_text(context.place, data)
    if not data:
        if first > 1:
            raise ToolError(f"{shown} has only {count(skipped, 'line')}.")
        return Outcome("[The file is empty.]", "empty")
    if last is not None and data.count(b"\n", 0, room) > last - first:
        data = b"\n".join(data.split(b"\n")[: last - first + 1]) + b"\n"
    note = ""
    if len(data) > room:
        data = data[: data.rfind(b"\n", 0, room) + 1 or room]
        following = first + max(data.count(b"\n"), 1)
        cut = "[Cut"
        if not data.endswith(b"\n"):
            cut = f"\n[Only a command can show more than {room:,} bytes of a line.]"
            cut += f"\n[Line {first} was cut"
        note = f"{cut} at the size limit. Go on with start_line={following}.]"
    text = flatten(data.decode(errors="replace").removeprefix(BOM if first == 1 else ""))
    lines = text.count("\n") + (not text.endswith("\n"))
    whole = first == 1 and last is None and not note
    return Outcome(
        text + note, count(lines, "line") if whole else f"lines {first}–{first + lines - 1}"
    )


def is_cut(read: Outcome) -> bool:
    return bool(_CUT_NOTE.search(read.text[-_ROOM_FOR_NOTE:]))


def _skip_lines(file: BinaryIO, wanted: int, stop: threading.Event) -> int:
    """Move past that many lines in constant memory, and return how many there were."""
    skipped, inside_line = 0, False
    while skipped < wanted and not stop.is_set():
        # A block has no more lines than bytes, so it cannot reach past the wanted one.
        left = min(wanted - skipped, _BLOCK_BYTES)
        if not (part := file.read(left) if left > _FEW_LINES else file.readline(_BLOCK_BYTES)):
            break
        inside_line = not part.endswith(b"\n")
        skipped += part.count(b"\n")
    return skipped + inside_line


class ListDirectory(Arguments):
    path: str = "."


def list_directory(_: ListDirectory, context: Spot, stop: threading.Event) -> Outcome:
    place = context.place
    if not place.path.is_dir():
        if not place.path.exists():
            raise ToolError(f"{place.shown} does not exist.")
        files.require_regular_file(place)
        raise ToolError(f"{place.shown} is a file. Use read_file.")
    names = names_in(context, stop)
    return INTERRUPTED if stop.is_set() else listing(names, context)


def names_in(context: Spot, stop: threading.Event) -> list[str]:
    workspace = context.workspace
    rules, names = workspace.ignore_rules(), []
    with os.scandir(context.place.path) as entries:
        for entry in entries:
            if stop.is_set():
                break
            is_folder = os.path.isdir(entry)  # noqa: PTH112  never raises, unlike the entry's own
            if not rules.hides(workspace.show(Path(entry)), is_folder):
                names.append(entry.name + "/" * is_folder)
    return names


def listing(names: Sequence[str], context: Spot) -> Outcome:
    text = _fit(sorted(names, key=str.casefold), context, "Use search_files to find one")
    return Outcome(text or "[The folder is empty.]", count(len(names), "entry", "entries"))


class SearchFiles(Arguments):
    pattern: str = Field(min_length=1, description="A regular expression")
    path: str = "."
    glob: str = Field(default="", description="Only these files, such as *.py")

    def subject(self) -> str:
        scope = " ".join(part for part in (self.path, self.glob) if part not in ("", "."))
        return f'"{self.pattern}"' + (f" in {scope}" if scope else "")


def search_files(arguments: SearchFiles, context: Context, stop: threading.Event) -> Outcome:
    place = context.place
    if not place.path.is_dir():
        files.require_regular_file(place)
    if place.secret_folder:
        raise ToolError(f"Search skips the secret files in {place.shown}. Name one file to ask.")
    found = search(context.workspace, place, arguments.pattern, arguments.glob, stop)
    return INTERRUPTED if stop.is_set() else hit_list(found, context)


def hit_list(found: SearchResult, context: Context) -> Outcome:
    advice = "Narrow the pattern, path or glob"
    text = _fit((f"{hit.path}:{hit.line}:{hit.text}" for hit in found.hits), context, advice)
    hits = count(len(found.hits), "hit")
    if not found.complete:
        why = f", at the limit of {TIMEOUT_SECONDS} seconds" * found.timed_out
        return Outcome(f"{text}\n[The search stopped early{why}. {advice}.]", f"first {hits}")
    if not found.hits:
        return Outcome("No matches.", "no hits")
    return Outcome(text, f"{hits} in {count(len({hit.path for hit in found.hits}), 'file')}")


class OpenFile(Arguments):
    path: str
    line: int = Field(default=1, ge=0)


def open_file(arguments: OpenFile, context: Context, _: threading.Event) -> Outcome:
    place, line = context.place, max(arguments.line, 1)
    context.publish(FileOpened(place.shown, files.read_text(place).removeprefix(BOM), line))
    return Outcome(
        f"The user was pointed to {place.shown}, line {line}. To see it yourself, use read_file.",
        f"line {line}",
    )


def _fit(lines: Iterable[str], context: Spot, advice: str) -> str:
    text, room = "\n".join(lines), context.result_chars - _ROOM_FOR_NOTE
    if len(text) <= room:
        return text
    kept = text[:room].rpartition("\n")[0]
    left_out = text.count("\n", len(kept))
    return f"{kept}\n[{left_out:,} more were cut at the size limit. {advice}.]"


TOOLS = (
    Tool(
        "read_file",
        "Read",
        "read",
        "Read a text file, or a range of its lines.",
        ReadFile,
        acts(read_file),
    ),
    Tool(
        "list_directory",
        "List",
        "read",
        "List the files and folders in a folder.",
        ListDirectory,
        acts(list_directory),
    ),
    Tool(
        "search_files",
        "Search",
        "read",
        "Search the text of files. Returns path:line:text.",
        SearchFiles,
        acts(search_files),
    ),
    Tool(
        "open_file",
        "Open",
        "read",
        "Show a file on the user's screen, when they ask to see it. Returns no content.",
        OpenFile,
        acts(open_file),
    ),
)
