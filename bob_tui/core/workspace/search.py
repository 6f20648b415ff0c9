"""Searches files with `rg`, or else with a Python process that prints the same lines."""

import os
import shutil
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from bob_tui.core.errors import ToolError
from bob_tui.core.workspace.paths import Place, Workspace
from bob_tui.core.workspace.processes import run_process

TIMEOUT_SECONDS = 30
MOST_HITS = 200
LINE_CHARS = 300

_RG_OPTIONS = (
    *("--no-config", "--no-messages", "--null", "--with-filename", "--line-number"),
    *("--hidden", "--no-ignore-dot", "--crlf", "--glob=!.git"),
    *("--no-ignore-global", "--no-ignore-exclude"),
    *(f"--max-columns={4 * LINE_CHARS}", "--max-columns-preview"),
)


@dataclass(frozen=True, order=True)
class Hit:
    path: str
    line: int
    text: str


@dataclass
class SearchResult:
    hits: list[Hit] = field(default_factory=list)
    complete: bool = True


def search(
    workspace: Workspace, place: Place, pattern: str, glob: str, stop: threading.Event
) -> SearchResult:
    rules, result = workspace.ignore_rules(), SearchResult()
    wanted = _glob_patterns(glob)
    unfinished, errors = b"", bytearray()

    def read(data: bytes) -> bool:
        nonlocal unfinished
        *lines, unfinished = (unfinished + data).split(b"\n")
        for line in lines:
            name, separator, rest = line.partition(b"\0")
            number, _, text = rest.partition(b":")
            if not (separator and number.isdigit()):
                continue  # rg's remarks about binary files
            path = os.fsdecode(name).removeprefix("./")
            named_itself = path == place.shown  # and so already judged, and approved if secret
            if named_itself or (wanted.match_file(path) and not rules.withholds(path)):
                shown = text.decode(errors="replace").rstrip("\r")[:LINE_CHARS]
                result.hits.append(Hit(path, int(number), shown))
        return len(result.hits) > MOST_HITS

    ended = run_process(
        _command(workspace.root, pattern, place.shown),
        cwd=workspace.root,
        read=read,
        read_errors=errors.extend,
        stop=stop,
        timeout=TIMEOUT_SECONDS,
    )
    if errors and not result.hits and not ended.cut:
        raise ToolError(f"The search failed: {errors.decode(errors='replace').strip()[:1000]}")
    return SearchResult(sorted(result.hits)[:MOST_HITS], complete=not ended.cut)


def _command(root: Path, pattern: str, path: str) -> list[str]:
    """Ignore files count from the repository's top, or from the workspace where there is none."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    rg = shutil.which("rg")
    if rg is None:
        # -P keeps a module in the workspace from being imported in place of BOB's own.
        module = f"{__package__}.search_process"
        return [sys.executable, "-P", "-m", module, pattern, path, str(top or root)]
    options = list(_RG_OPTIONS)
    if top is None:
        options += ["--no-require-git", "--no-ignore-parent"]
        options += ["--ignore-file=.gitignore"] * (root / ".gitignore").is_file()
    return [rg, *options, f"--regexp={pattern}", "--", path]


def _glob_patterns(glob: str) -> GitIgnoreSpec:
    """Gitignore patterns for a glob, with its first `{a,b}` spelled out."""
    start, _, rest = (glob or "*").partition("{")
    choices, closed, end = rest.partition("}")
    globs = [start + choice + end for choice in choices.split(",")] if closed else [glob or "*"]
    try:
        return GitIgnoreSpec.from_lines(["*", *globs] if glob.startswith("!") else globs)
    except ValueError:
        raise ToolError(f"{glob} is not a valid glob. Write one like *.py.") from None
