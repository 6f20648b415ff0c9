"""Finds the paths among a command's words, and holds each against the bounds."""

import os
import re
import shlex
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path, PurePath

from bob_tui.core.errors import ToolError
from bob_tui.core.mcp_server import git_checks
from bob_tui.core.mcp_server.bounds import ALL_COMMANDS, ALL_PATHS, Bounds, Refused
from bob_tui.core.mcp_server.harmless import GREP_LETTERS, Reading
from bob_tui.core.mcp_server.trees import Sieve, Survey
from bob_tui.core.permissions.command_paths import Unchecked, folders_entered
from bob_tui.core.permissions.programs import inner_position, table_keys
from bob_tui.core.permissions.shell_words import Part
from bob_tui.core.wording import listed

_MAX_PATHS = 5000
_GIT_COST = 10  # asking git takes about as long as judging this many paths
_EXCLUDES = re.compile(r":[!^]|:\(exclude")
_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack", "git grep"}
_READS_FOLDERS = {*_SEARCHERS, "diff", "cp", "rsync", "tar", "zip"}
_TAKES_PATTERNS = {*_SEARCHERS, "sed", "awk"}


def innermost(part: Part) -> Part:
    while 0 < (position := inner_position(part)) < len(part):
        part = part[position:]
    return part


class PathCheck:
    """Any `cd` may fail, so each word is judged from every folder that the command may be in."""

    def __init__(
        self, bounds: Bounds, parts: Sequence[Part], start: Path, stop: threading.Event
    ) -> None:
        self._bounds, self._survey, self._stop = bounds, Survey(bounds), stop
        self._left = _MAX_PATHS
        try:
            entered = folders_entered(parts, start)
        except Unchecked:
            raise Refused(f"This enters too many folders to check. {ALL_COMMANDS}") from None
        self._folders = sorted({bounds.admit(str(folder)).path for folder in entered})
        for program, *words in ([word.text for word in innermost(part)] for part in parts):
            if program == "popd" or (program in ("cd", "pushd") and "-" in words):
                raise Refused(f"This goes back to a folder that BOB cannot know. {ALL_COMMANDS}")

    def harmless(self, reading: Reading) -> None:
        names = [*reading.operands, *reading.after_dashes]
        if reading.name == "grep":
            self._grep(reading, names)
        elif reading.name.startswith("git "):
            self._admit_all(n for n in names if not _EXCLUDES.match(n) or self._exists(n))
        elif reading.name == "find":
            self._admit_all(names)
        elif reading.name != "echo":
            self._admit_all([*names, *reading.after_first_operand])

    def git(self, readings: Sequence[Reading]) -> None:
        for folder in filter(Path.is_dir, self._folders):
            git_checks.require_own_repository(folder, self._bounds, self._stop)
            for reading in readings:
                self._spend(_GIT_COST * (1 + len(reading.operands)))
                git_checks.require_open_content(reading, folder, self._bounds, self._stop)

    def listed(self, part: Part) -> None:
        """BOB does not know this program's options, so all that could be a path counts as one."""
        inner = innermost(part)
        keys, wrappers = set(table_keys(inner)), part[: len(part) - len(inner) + 1]
        if not self._bounds.all_paths and any(table_keys((w,))[0] == "xargs" for w in wrappers):
            raise Refused(f"xargs takes paths from its input, where BOB cannot see. {ALL_PATHS}")
        words = [word.text for word in part[1:]]
        for name in (name for word in words for name in _possible_paths(word)):
            self._spend()
            if name.startswith("/"):
                is_text = bool(keys & _TAKES_PATTERNS) and not self._exists(_first_folder(name))
            else:
                is_text = " " in name and "/" not in name and not self._exists(name)
            if not is_text:
                self._admit_all([name])
        if keys & _READS_FOLDERS:
            searches_here = keys & _SEARCHERS and not _names_a_path(inner, keys)
            # rg and git pass over .git by themselves.
            skipped = [("exclude-dir", ".git")] if keys & {"rg", "ag", "ack", "git"} else []
            sieve = Sieve(skipped, follows_links=True)
            if found := self._withheld([*words, *(["."] if searches_here else [])], sieve):
                raise Refused(
                    f"This could read {listed(found)}: secret, hidden or outside the workspace. "
                    f"Name other folders or files, after the pattern. {self._lift(found)}"
                )

    def _grep(self, reading: Reading, names: list[str]) -> None:
        if not reading.has(f"-[{GREP_LETTERS}]*e.*"):
            del names[:1]  # the pattern
        self._admit_all(names)
        if not reading.has(f"-[{GREP_LETTERS}]*r.*|--recursive.*"):
            return
        spelled = ("=".join(option).removeprefix("--").partition("=") for option in reading.options)
        sieve = Sieve([(kind, glob) for kind, _, glob in spelled])
        if found := self._withheld(names or ["."], sieve):
            options = (
                f"--exclude{'-dir' * name.endswith('/')}={shlex.quote(PurePath(name).name)}"
                for name in found
            )
            raise Refused(
                f"This would read {listed(found)}: secret, hidden or git's own. Name other "
                f"folders, or add: {' '.join(dict.fromkeys(options))}\n{self._lift(found)}"
            )

    def _lift(self, withheld: Sequence[str]) -> str:
        """The narrower setting, where that will do."""
        rules = self._bounds.workspace.ignore_rules()
        is_hidden = self._bounds.all_paths or any(map(rules.hides, withheld))
        return ALL_COMMANDS if is_hidden else ALL_PATHS

    def _withheld(self, names: Sequence[str], sieve: Sieve) -> list[str]:
        paths = {
            os.path.realpath(folder / os.path.expanduser(name))  # noqa: PTH111  never raises
            for name in names
            for folder in self._folders
        }
        folders = sorted(map(Path, filter(os.path.isdir, paths)))
        return [name for folder in folders for name in self._survey.withheld_in(folder, sieve)]

    def _admit_all(self, names: Iterable[str]) -> None:
        for name in names:
            for folder in self._folders if name != os.devnull else ():
                self._admit(name, folder)

    def _exists(self, name: str) -> bool:
        return any(os.path.lexists(folder / name) for folder in self._folders)

    def _spend(self, cost: int = 1) -> None:
        self._left -= cost
        if self._left < 0:
            raise Refused(f"This names too much to check at once. {ALL_COMMANDS}")

    def _admit(self, name: str, folder: Path) -> None:
        self._spend(1 + name.count("/") // 4)  # each folder on the way is looked at
        written = str(folder / os.path.expanduser(name))  # noqa: PTH111  never raises
        # Some programs drop `link/..` before they open a path, and the system does not.
        for spelling in dict.fromkeys((written, os.path.normpath(written))):
            try:
                self._bounds.admit(spelling)
            except Refused:
                raise
            except (ToolError, OSError):
                # No file has that name, as with a long message. It must still not lead anywhere.
                if (
                    ".." in name.split("/")
                    or name.startswith(("/", "~"))
                    or os.path.lexists(spelling)
                ):
                    raise


def _possible_paths(word: str) -> Iterator[str]:
    """The word, and what follows an option's letter or a sign, as in -fPATH and --file=PATH."""
    yield word
    if "://" in word:
        word = re.sub(r"(?i)\bfile://(?:localhost)?|\b[a-z][a-z\d+.-]{1,20}://", _url_start, word)
        yield word
    if letters := re.match(r"-\w+", word):
        yield from (word[end:] for end in range(2, letters.end() + 1))
    for piece in re.finditer("[=@:,]([^=@:,]*)", word):
        yield from {word[: piece.start()], piece[1], word[piece.start(1) :]}


def _url_start(scheme: re.Match[str]) -> str:
    return "" if scheme[0].lower().startswith("file:") else "url/"


def _first_folder(name: str) -> str:
    return "/" + name.lstrip("/").partition("/")[0]


def _names_a_path(search: Part, keys: set[str]) -> bool:
    """Whether a word is sure to follow the pattern. One after an option may be its value."""
    words = [word.text for word in search["git" in keys :]]
    sure = [
        word
        for before, word in pairwise(words)
        if not word.startswith("-") and re.fullmatch(r"[^-].*|-[FRScilnrsvw]+|--", before, re.S)
    ]
    return len(sure) > 1
