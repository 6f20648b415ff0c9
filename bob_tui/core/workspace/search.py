"""Searches files in a process of its own, since a runaway regex cannot be stopped in a thread."""

import json
import shutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bob_tui.core.errors import ToolError
from bob_tui.core.workspace.paths import Place, Workspace
from bob_tui.core.workspace.processes import run_process

TIMEOUT_SECONDS = 30
MOST_HITS = 200
_PATTERN_CHARS = 20_000


class Search(NamedTuple):
    """The arguments of the process."""

    pattern: str
    path: str
    glob: str
    means: str
    """The path of `rg`, or the commit to look in."""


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
    workspace: Workspace,
    place: Place,
    pattern: str,
    glob: str,
    stop: threading.Event,
    keeps: Callable[[str], bool] = lambda _: True,
) -> SearchResult:
    module, rg = f"{__package__}.search_process", shutil.which("rg") or ""
    return run_search(module, workspace.root, Search(pattern, place.shown, glob, rg), stop, keeps)


def run_search(
    module: str, root: Path, asked: Search, stop: threading.Event, keeps: Callable[[str], bool]
) -> SearchResult:
    """Hits in files that `keeps` turns down leave no trace, and do not count towards the limit."""
    if "\0" in asked.pattern + asked.glob:
        raise ToolError("A pattern or glob cannot hold a NUL character.")
    if len(asked.pattern + asked.glob) > _PATTERN_CHARS:
        raise ToolError(f"The pattern is over the limit of {_PATTERN_CHARS:,} characters.")
    hits: list[Hit] = []
    unfinished, errors = b"", bytearray()

    def read(data: bytes) -> bool:
        nonlocal unfinished
        *lines, unfinished = (unfinished + data).split(b"\n")
        hits.extend(hit for line in lines if keeps((hit := Hit(*json.loads(line))).path))
        return len(hits) > MOST_HITS

    ended = run_process(
        # -P keeps a module in the workspace from being imported in place of BOB's own.
        [sys.executable, "-P", "-m", module, *asked],
        cwd=root,
        read=read,
        read_errors=errors.extend,
        stop=stop,
        timeout=TIMEOUT_SECONDS,
    )
    if ended.code and not ended.cut and not hits:
        raise ToolError(f"The search failed: {errors.decode(errors='replace').strip()[:1000]}")
    complete = not (ended.cut or ended.code)
    return SearchResult(sorted(hits[:MOST_HITS]), complete, timed_out=ended.cut == "timeout")
