"""Lists the files that a search or a review covers: nothing that git ignores, or behind a link.

`rg` is not left to walk, as it would wait for ever on a `.gitignore` that is a pipe. Nor does
pathspec judge here: it lets a pattern for a folder decide for the files inside, where git does not.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bob_tui.core.workspace.ignore import read_lines

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|$)|\*+|\[[!^]?+.[^]]*\]|\\?.")
_WILDCARDS = {"**/": "(?:.+/)?", "?": "[^/]"}


class _Gitignore:
    def __init__(self, folder: str, file: Path | None = None) -> None:
        self._folder = folder
        self._rules: list[tuple[re.Pattern[str], bool, bool]] = []
        path, lines = file or Path(folder, ".gitignore"), []
        with suppress(OSError):
            if file or not path.is_symlink():
                lines = read_lines(path)
        for line in reversed(lines):
            line = line.rstrip(" ") + " " * (line.endswith(" ") and line.rstrip(" ").endswith("\\"))
            if (glob := line.removeprefix("!")) and not line.startswith("#"):
                with suppress(re.error, FutureWarning):  # like git, skip what is not valid
                    self._rules.append((_compile(glob), "/" in glob[:-1], glob == line))
        # Most entries match no rule, and these two tell so at once.
        self._any_name, self._any_path = (
            re.compile(
                "|".join(r.pattern for r, by_path, _ in self._rules if by_path == kind), re.S
            )
            for kind in (False, True)
        )

    def ignores(self, path: str, name: str) -> bool | None:
        """None where no rule speaks. A folder's path and name end in a slash."""
        path = path[len(self._folder) :]
        if self._any_name.fullmatch(name) or self._any_path.fullmatch(path):
            for regex, by_path, ignores in self._rules:
                if regex.fullmatch(path if by_path else name):
                    return ignores
        return None


def repository_top(start: Path) -> Path | None:
    return next((up for up in (start, *start.parents) if os.path.exists(up / ".git")), None)  # noqa: PTH110  never raises


def walk(
    start: Path,
    root: Path,
    *,
    enters: Callable[[str], bool] = lambda _: True,
    excludes: Sequence[Path] = (),
) -> Iterator[os.DirEntry[str]]:
    """All but the folders that it enters, in the order of their paths.

    Ignore files count from the repository's top, or else from `root`, and `excludes` after them.
    """
    top = repository_top(start) or root
    above = [_Gitignore(_as_folder(up)) for up in start.parents if up.is_relative_to(top)]
    above += (_Gitignore(_as_folder(top), file) for file in excludes)
    pending = [_entries(_as_folder(start), above, may_be_nested=False)]
    while pending:
        for entry, rules in pending[-1]:
            if entry.is_dir(follow_symlinks=False) and enters(entry.path):
                pending.append(_entries(f"{entry.path}/", rules, may_be_nested=True))
                break
            yield entry
        else:
            pending.pop()


def _entries(
    folder: str, rules: list[_Gitignore], *, may_be_nested: bool
) -> Iterator[tuple[os.DirEntry[str], list[_Gitignore]]]:
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        return
    if entries.pop(".git", None) and may_be_nested:
        rules = []  # a repository inside another has only its own
    if ".gitignore" in entries:
        rules = [_Gitignore(folder), *rules]
    for name in sorted(name + "/" * e.is_dir(follow_symlinks=False) for name, e in entries.items()):
        verdicts = (rule.ignores(folder + name, name) for rule in rules)
        if not next((verdict for verdict in verdicts if verdict is not None), False):
            yield entries[name.removesuffix("/")], rules


def _as_folder(path: Path) -> str:
    return f"{path}/".replace("//", "/")


def _compile(glob: str) -> re.Pattern[str]:
    stem = glob.removesuffix("/")
    ending = "/?" if stem == glob else "/"
    return re.compile(_TOKEN.sub(_translate, stem.removeprefix("/")) + f"(?<!/){ending}", re.S)


def _translate(found: re.Match[str]) -> str:
    token = found[0]
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if token[0] == "*":
        is_whole_name = found.string[: found.start()][-1:] in ("", "/") and token == "**"
        return ".+" if is_whole_name else "[^/]*"
    if token[0] == "[":
        return "(?!/)" + re.sub(r"^\[!", "[^", token)
    return re.escape(token[-1])
