"""The process behind a search. It prints each hit as a line of JSON.

It picks the files itself and has `rg`, or else `re`, find the lines, so both cover the same files
in the same order.
"""

import json
import os
import re
import subprocess
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from bob_tui.core.errors import BobError
from bob_tui.core.workspace.paths import IgnoreRules
from bob_tui.core.workspace.search_walk import walk

LINE_CHARS = 300
_BLOCK_BYTES = 1 << 16
_ARGUMENT_CHARS = 50_000
_BATCHES_AT_ONCE = 4
_RG_OPTIONS = (
    *("--no-config", "--no-messages", "--null", "--with-filename", "--line-number"),
    *("--threads=1", "--text", "--crlf", "--encoding=utf-8"),
    *(f"--max-columns={4 * LINE_CHARS}", "--max-columns-preview"),
)
# Python would take these for plain sets of letters.
_POSIX_CLASSES = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:blank:]": r" \t",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r" \t-\r",
    "[:upper:]": "A-Z",
    "[:word:]": "0-9A-Za-z_",
    "[:xdigit:]": "0-9A-Fa-f",
}

_Hit = tuple[str, int, str]


def main(pattern: str, named: str, glob: str, rg: str) -> None:
    rules, is_folder = IgnoreRules(Path()), Path(named).is_dir()
    if not is_folder and _is_binary(named):
        sys.exit(f"{named} is a binary file.")
    paths = _files(named, glob, rules) if is_folder else iter([named])

    @cache
    def is_shown(path: str) -> bool:
        # A file that was named itself has been judged already, and approved if it is secret.
        return not is_folder or not (rules.withholds(path) or _is_binary(path))

    for path, number, text in _by_rg(rg, pattern, paths) if rg else _by_re(pattern, paths):
        if is_shown(path):
            print_hit(path, number, text)


def print_hit(path: str, number: int, text: str) -> None:
    print(json.dumps([path, number, text.rstrip("\r\n")[:LINE_CHARS]]), flush=True)


def _files(named: str, glob: str, rules: IgnoreRules) -> Iterator[str]:
    root, wanted = Path.cwd(), glob_patterns(glob)
    inside = f"{root}/".replace("//", "/")
    for entry in walk(root / named, root):
        path = entry.path.removeprefix(inside)
        is_file = entry.is_file(follow_symlinks=False)
        if is_file and (not glob or wanted.match_file(path)) and not rules.hides(path):
            with suppress(OSError):
                # A large binary file mostly shows it at once, which saves reading all of it.
                if entry.stat().st_size <= _BLOCK_BYTES or not _is_binary(path, _BLOCK_BYTES):
                    yield path


def _is_binary(path: str, within: int = sys.maxsize) -> bool:
    with Path(path).open("rb") as file:
        while file.tell() < within and (block := file.read(_BLOCK_BYTES)):
            if b"\0" in block:
                return True
    return False


def _by_rg(rg: str, pattern: str, paths: Iterator[str]) -> Iterator[_Hit]:
    """Several batches run while the next is listed. Their hits are taken in order."""
    running: deque[subprocess.Popen[bytes]] = deque()
    for batch in _batches(paths):
        command = [rg, *_RG_OPTIONS, f"--regexp={pattern}", "--", os.devnull, *batch]
        running.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        if len(running) > _BATCHES_AT_ONCE:
            yield from _hits_of(running.popleft())
    for process in running:
        yield from _hits_of(process)


def _hits_of(process: subprocess.Popen[bytes]) -> Iterator[_Hit]:
    with process:
        assert process.stdout and process.stderr
        record = b""
        for line in process.stdout:
            name, is_whole, rest = (record := record + line).partition(b"\0")
            if is_whole:  # a name may hold a line break
                number, _, text = rest.partition(b":")
                path, record = os.fsdecode(name).removeprefix("./"), b""
                yield path, int(number), text.decode(errors="replace")
        if complaint := process.stderr.read():
            sys.exit(complaint.decode(errors="replace"))


def _batches(paths: Iterator[str]) -> Iterator[list[str]]:
    """At least one, so that a bad pattern is reported even where there is no file."""
    batch: list[str] = []
    size = 0
    for path in paths:
        batch.append("./-" if path == "-" else path)
        if (size := size + len(path) + 8) > _ARGUMENT_CHARS:
            yield batch
            batch, size = [], 0
    yield batch


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(re.sub(r"\[:\w+:\]", lambda m: _POSIX_CLASSES.get(m[0], m[0]), pattern))
    except (re.error, FutureWarning, OverflowError, RecursionError) as error:
        sys.exit(f"regex parse error: {error}")


def _by_re(pattern: str, paths: Iterator[str]) -> Iterator[_Hit]:
    regex = compile_pattern(pattern)
    for path in paths:
        with (
            suppress(OSError),
            Path(path).open(encoding="utf-8-sig", errors="replace", newline="\n") as file,
        ):
            for number, line in enumerate(file, start=1):
                if "\0" in line:
                    break
                if regex.search(line.removesuffix("\n").removesuffix("\r")):
                    yield path, number, line


def glob_patterns(glob: str) -> GitIgnoreSpec:
    """Gitignore patterns for a glob, with its first `{a,b}` spelled out."""
    start, _, rest = glob.partition("{")
    choices, closed, end = rest.partition("}")
    globs = [start + choice + end for choice in choices.split(",")] if closed else [glob]
    try:
        return GitIgnoreSpec.from_lines(["*", *globs] if glob.startswith("!") else globs)
    except (ValueError, re.error, FutureWarning):
        sys.exit(f"{glob} is not a valid glob. Write one like *.py.")


def run(search: Callable[..., None]) -> None:
    warnings.simplefilter("error", FutureWarning)  # syntax that `re` reads otherwise than `rg`
    try:
        search(*sys.argv[1:])
    except (OSError, BobError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    run(main)
