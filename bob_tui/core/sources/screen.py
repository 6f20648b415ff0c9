"""What no reviewer may see, judged by a file's name and by its content.

A name is judged as it is written, in any letter case. Links are for the trees to refuse.
"""

import os
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from bob_tui.core.errors import BobError
from bob_tui.core.limits import MB
from bob_tui.core.reviews import Skipped
from bob_tui.core.workspace.endings import flatten
from bob_tui.core.workspace.paths import IgnoreRules, Workspace, folded, is_secret

FILE_BYTES = 2 * MB
TOO_LARGE = "over the limit of 2 MB"
OUTSIDE = "outside the workspace"

_BINARY = "binary"
_OWN = "BOB's own files"
_FOLDERS_REMEMBERED = 256
_BINARY_NAME = re.compile(
    r"""\.(?: png|jpe?g|gif|webp|ico|bmp|tiff?|mp[34]|wav|ogg|mov | woff2?|ttf|otf
            | zip|gz|tgz|bz2|xz|zst|7z|tar|jar|whl | exe|dll|so|dylib|o|class|pyc|wasm
            | sqlite3?|pdf|docx|xlsx|pptx )\Z""",
    re.VERBOSE,
)
_GENERATED = re.compile(
    r"""(?: \.lock(?:b|file)? | [-.]lock\.(?:json|ya?ml|hcl) | \.min\.(?:[cm]?js|css)
          | \.(?:[cm]?js|ts|css)\.map | _pb2(?:_grpc)?\.pyi? | \.pb\.(?:go|cc|h)
          | (?:^|/) (?: go\.(?:work\.)?sum | npm-shrinkwrap\.json | package\.resolved ) )\Z""",
    re.IGNORECASE | re.VERBOSE,
)
# Not secret enough to ask the user each time, but no reviewer needs them.
_MAY_HOLD_TOKENS = re.compile(
    r"\.env[.-].*|\.dev\.vars.*|\.yarnrc(?:\.yml)?|(?:\.mcp|auth|local\.settings)\.json"
)
# The first line alone is no key: code that reads keys has it too.
_PRIVATE_KEY = re.compile(
    r"""BEGIN\ [A-Z0-9 ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?\ ?-{4,5}
            (?: [ \t]* (?:[\r\n]|\\[rn]){1,4} \s{0,80} [A-Za-z0-9] | .{0,200}? [A-Za-z0-9+/]{40} )
      | PuTTY-User-Key-File-\d:\ (?:ssh|ecdsa)- | AGE-SECRET-KEY-1[A-Z0-9]{50}""",
    re.DOTALL | re.VERBOSE,
)


class Withheld(BobError):
    """The message is the short reason."""


class Screen:
    """It remembers the `.bobignore` files that it has read, so make one for each job."""

    def __init__(self, workspace: Workspace, memory_folder: str) -> None:
        self.workspace = workspace
        self.root = workspace.root
        self._memory_folder = memory_folder
        self._rules = lru_cache(_FOLDERS_REMEMBERED)(lambda at: IgnoreRules(self.root / at))
        self._judge_folder = lru_cache(_FOLDERS_REMEMBERED)(self._judge)

    def relative(self, path: str) -> str:
        """The plain spelling from the workspace. It is absolute for a path outside."""
        whole, inside = os.path.normpath(os.path.join(self.root, path)), os.path.join(self.root, "")  # noqa: PTH118
        return "." if whole == str(self.root) else whole.removeprefix(inside)

    def withholds(self, path: str) -> str:
        """The reason, or nothing. A folder's path ends in a slash."""
        found = self.first_withheld(path)
        return found.reason if found else ""

    def first_withheld(self, path: str) -> Skipped | None:
        """The outermost folder on the way that is withheld, or else the file."""
        plain = self.relative(path)
        if plain.startswith("/") or "\0" in plain:
            return Skipped(path, OUTSIDE)
        if plain == ".":
            return None
        for step in steps_to(plain + "/" * path.endswith("/")):
            if reason := self._judge_folder(step) if step.endswith("/") else self._judge(step):
                return Skipped(step, reason)
        return None

    def text_of(self, path: str, data: bytes) -> str:
        """With LF and without a BOM."""
        if reason := self.withholds(path):
            raise Withheld(reason)
        if len(data) > FILE_BYTES:
            raise Withheld(TOO_LARGE)
        if b"\0" in data:
            raise Withheld(f"{_BINARY}, or text in UTF-16")
        text = flatten(data.decode("utf-8-sig", "replace"))
        if holds_private_key(text):
            raise Withheld("holds a private key")
        return text

    def _judge(self, step: str) -> str:
        plain, is_folder = step.removesuffix("/"), step.endswith("/")
        name = folded(plain.rpartition("/")[2])
        if name in (".git", ".hg", ".svn"):
            return "version control's own files"
        if name == ".bob" or not self._own_folders.isdisjoint((".", folded(plain))):
            return _OWN
        if is_secret(step) or _MAY_HOLD_TOKENS.fullmatch(name):
            return "may hold credentials"
        for folder in ("", *steps_to(plain))[:-1]:
            if self._rules(folder).hides(plain[len(folder) :], is_folder):
                return "hidden by .bobignore"
        return _BINARY if not is_folder and _BINARY_NAME.search(name) else ""

    @cached_property
    def _own_folders(self) -> set[str]:
        folders = self.workspace.folders
        named = (".bob", self._memory_folder, self.workspace.output_folder)
        own = [Path(self.root, at) for at in (*named, folders.config, folders.data, folders.logs)]
        return {folded(self.relative(at)) for f in own for at in (str(f), os.path.realpath(f))}


def steps_to(path: str) -> Iterator[str]:
    """For a/b/c: a/, a/b/ and a/b/c."""
    return (path[: found.end()] for found in re.finditer(r"[^/]+/?", path))


def holds_private_key(text: str) -> bool:
    return ("KEY" in text or "PuTTY" in text) and bool(_PRIVATE_KEY.search(text))


def is_generated(path: str) -> bool:
    return bool(_GENERATED.search(path))
