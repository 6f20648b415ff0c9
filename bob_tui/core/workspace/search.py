"""Searches files in a process of its own, since a runaway regex cannot be stopped in a thread."""

import json
import shutil
import sys
import threading
from dataclasses import dataclass, field

from bob_tui.core.errors import ToolError
from bob_tui.core.workspace.paths import Place, Workspace
from bob_tui.core.workspace.processes import run_process

TIMEOUT_SECONDS = 30
MOST_HITS = 200
_PATTERN_CHARS = 20_000


@dataclass(frozen=True, order=True)
class Hit:
    path: str
    line: int
    text: str


@dataclass
class SearchResult:
    hits: list[Hit] = field(default_factory=list)
    complete: bool = True
    timed_out: bool = False


def search(
    workspace: Workspace, place: Place, pattern: str, glob: str, stop: threading.Event
) -> SearchResult:
    if "\0" in pattern + glob:
        raise ToolError("A pattern or glob cannot hold a NUL character.")
    if len(pattern + glob) > _PATTERN_CHARS:
        raise ToolError(f"The pattern is over the limit of {_PATTERN_CHARS:,} characters.")
    hits: list[Hit] = []
    unfinished, errors = b"", bytearray()

    def read(data: bytes) -> bool:
        nonlocal unfinished
        *lines, unfinished = (unfinished + data).split(b"\n")
        hits.extend(Hit(*json.loads(line)) for line in lines)
        return len(hits) > MOST_HITS

    # -P keeps a module in the workspace from being imported in place of BOB's own.
    program = [sys.executable, "-P", "-m", f"{__package__}.search_process"]
    ended = run_process(
        [*program, pattern, place.shown, glob, shutil.which("rg") or ""],
        cwd=workspace.root,
        read=read,
        read_errors=errors.extend,
        stop=stop,
        timeout=TIMEOUT_SECONDS,
    )
    if ended.code and not ended.cut and not hits:
        raise ToolError(f"The search failed: {errors.decode(errors='replace').strip()[:1000]}")
    complete = not (ended.cut or ended.code)
    return SearchResult(sorted(hits[:MOST_HITS]), complete, timed_out=ended.cut == "timeout")
