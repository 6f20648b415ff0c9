"""Judges paths by .gitignore files as git does, one step of a walk at a time.

pathspec cannot: it lets a pattern for a folder decide for the files inside, where git does not.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bob_tui.core.workspace.ignore import read_lines

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|$)|\*+|\[[!^]?+.[^]]*\]|\\?.")
_WILDCARDS = {"**/": "(?:.+/)?", "?": "[^/]"}


class Gitignore:
    """`folder` ends in a slash. `file` is a list of excludes that counts from there."""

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

    def covers(self, relative: str) -> bool:
        """Whether it ignores the file, or a folder on the way to it."""
        steps = re.finditer(r"[^/]+/?", relative)
        return any(self.ignores(self._folder + relative[: step.end()], step[0]) for step in steps)


def is_ignored(path: str, name: str, nearest_first: Iterable[Gitignore]) -> bool:
    verdicts = (rules.ignores(path, name) for rules in nearest_first)
    return next((verdict for verdict in verdicts if verdict is not None), False)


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
