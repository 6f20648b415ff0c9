"""The folders that a command enters and the files that it names, as far as its words show."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from bob_tui.core.permissions.shell_words import Part, Word
from bob_tui.core.workspace.paths import IgnoreRules, Workspace, is_secret

_MAX_FOLDERS = 32
_MAX_NAMES = 10_000


class Unchecked(Exception):
    """The command names more than can be looked at quickly, or a folder that only it knows."""


def folders_entered(parts: Sequence[Part], start: Path) -> set[Path]:
    """Any `cd` may fail or be skipped, so each counts from every folder before it."""
    folders, names = {start}, _Names()
    for target in (target for part in parts for target in _folder_words(part)):
        if target.text == "-":
            continue
        for path in [path for folder in folders for path in names.expand(target, folder)]:
            folders |= {Path(os.path.realpath(path)), Path(os.path.normpath(path))}
            if len(folders) > _MAX_FOLDERS:
                raise Unchecked
    return folders


def reason_to_ask(parts: Sequence[Part], start: Path, workspace: Workspace) -> str:
    """Why allow rules do not cover these parts, or ""."""
    rules, names = workspace.ignore_rules(), _Names()
    try:
        folders = sorted(folders_entered(parts, start))
        if not all(folder.is_relative_to(workspace.root) for folder in folders):
            return "This leaves the workspace."
        if any(word.text == "-" for part in parts for word in _folder_words(part)):
            return "This may leave the workspace."
        for word, must_exist in dict.fromkeys(w for part in parts for w in _file_words(part)):
            for path in (path for folder in folders for path in names.expand(word, folder)):
                is_named = not must_exist or os.path.lexists(path)
                if is_named and (reason := _why_withheld(path, workspace, rules)):
                    return reason
    except Unchecked:
        return "This names too many files to check for secrets."
    return ""


def _folder_words(part: Part) -> Iterator[Word]:
    texts = [word.text for word in part]
    for position, text in enumerate(texts):
        before = texts[position - 1] if position else "command"
        if text in ("cd", "pushd", "popd") and before in ("command", "builtin", "time", "-p"):
            operands = (w for w in part[position + 1 :] if not re.fullmatch(r"-[-LPe]+", w.text))
            yield Word("-") if text == "popd" else next(operands, Word("~"))
        elif before in ("-C", "--git-dir") and not text.isdigit():
            yield part[position]
        elif text.startswith(("--git-dir=", "GIT_DIR=")):
            yield Word(text.partition("=")[2])


def _file_words(part: Part) -> Iterator[tuple[Word, bool]]:
    """Each word that may be a path, and whether it is one only if such a file exists."""
    is_git, after_dashes = any(word.text == "git" for word in part), False
    for word in part:
        # git also reads files that are only in its history.
        yield word, not (is_git and after_dashes)
        after_dashes |= word.text == "--"
        if is_git and re.fullmatch(r"\S*:[^\s:]+", word.text):
            yield Word(word.text.rpartition(":")[2]), False
        if attached := re.match(r"[^=@]*[=@]+", word.text):
            yield Word(word.text[attached.end() :], word.expands), True
        if cluster := re.match(r"-\w{1,8}", word.text):
            yield from ((Word(word.text[end:]), True) for end in range(2, cluster.end() + 1))


def _why_withheld(path: str, workspace: Workspace, rules: IgnoreRules) -> str:
    is_folder = os.path.isdir(path)  # noqa: PTH112  pathlib's raises on a long name
    for spelling in (os.path.normpath(path), os.path.realpath(path)):
        shown = workspace.show(Path(spelling))
        if is_secret(shown + "/" * is_folder):
            return f"{shown} may hold secrets."
        if rules.hides(shown, is_folder):
            return f"{shown} is hidden by .bobignore."
    return ""


class _Names:
    """Expands words to at least the paths that a shell would, with a limit on the work."""

    def __init__(self) -> None:
        self._left = _MAX_NAMES

    def expand(self, word: Word, folder: Path) -> list[str]:
        self._spend()
        text = os.path.expanduser(word.text)  # noqa: PTH111  pathlib's raises on ~typo
        paths = ["" if text.startswith("/") else str(folder)]
        for step in filter(None, text.split("/") if word.expands else [text.lstrip("/")]):
            if word.expands and re.search(r"[*?[]", step):
                paths = [f"{path}/{name}" for path in paths for name in self._matches(path, step)]
            else:
                paths = [f"{path}/{step}" for path in paths]
        return [path or "/" for path in paths]

    def _matches(self, folder: str, step: str) -> Iterator[str]:
        # Shells differ over what brackets match, so they stand for anything.
        head, bracket, rest = step.partition("[")
        pattern = head + ("*" + rest.rpartition("]")[2].replace("[", "?") if bracket else "")
        if step.startswith("."):
            yield from (name for name in (".", "..") if fnmatchcase(name, pattern))
        with suppress(OSError), os.scandir(folder or "/") as entries:
            for entry in entries:
                self._spend()
                is_visible = step.startswith(".") or not entry.name.startswith(".")
                if is_visible and fnmatchcase(entry.name, pattern):
                    yield entry.name

    def _spend(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise Unchecked
