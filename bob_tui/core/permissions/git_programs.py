"""Finds what a repository's own config and hooks could make git run."""

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.permissions.command_paths import Unchecked, folders_entered
from bob_tui.core.permissions.shell_words import any_word, plain_parts
from bob_tui.core.workspace.git import Git

_HARMLESS_KEY = re.compile(
    r"""core\.(?: repositoryformatversion | filemode | bare | logallrefupdates | ignorecase
                | precomposeunicode | symlinks | worktree | autocrlf | eol | safecrlf | quotepath
                | sparsecheckout(?:cone)? | untrackedcache | longpaths | sharedrepository )
      | remote\..+\.(?: url | pushurl | fetch | push | mirror | tagopt | prune | promisor
                      | partialclonefilter | gh-resolved )
      | branch\..+\.(?: remote | pushremote | merge | rebase | description | [\w-]+-merge-base
                      | github-pr-[\w-]+ )
      | submodule\.(?: active | .+\.(?:url|active|branch) )
      | extensions\.(?: objectformat | refstorage | worktreeconfig | partialclone )
      | lfs\.(?: repositoryformatversion | .+\.(?:access|locksverify) )
      | user\.(?: name | email | signingkey ) | color\..+ | advice\..+ | index\.sparse
      | pull\.(?: rebase | ff ) | push\.(?: default | autosetupremote ) | fetch\.prune
      | remote\.pushdefault | init\.defaultbranch | gc\.auto | maintenance\.(?:auto|strategy)
      | rerere\.enabled | (?:commit|tag)\.gpgsign""",
    re.VERBOSE,
)
_REMOTE_HELPER = re.compile(r"[\w+.-]+::")
_GIT_USER = re.compile(r"(?<![\w.-])(?:git(?:-[\w-]+)?|gh|glab|tig)(?![\w./-])", re.IGNORECASE)
_UNREADABLE = "unreadable config"


def git_programs(root: Path) -> list[str]:
    """Keys that are not known to be harmless, and active hooks. Submodules' count too."""
    if not shutil.which("git"):
        return []
    found, pending, seen = list[str](), [root], set[str]()
    while pending:
        folder = pending.pop()
        if os.path.realpath(folder) in seen or not os.access(f"{folder}/.", os.X_OK):
            continue
        seen.add(os.path.realpath(folder))
        git = Git(folder, threading.Event())
        try:
            found += _keys_and_hooks(git, folder)
            pending += _submodules(git)
        except (ToolError, OSError):
            found.append(_UNREADABLE)
    return list(dict.fromkeys(found))


def git_programs_for(command: str, start: Path) -> list[str]:
    """Those of the repositories in which the command uses git."""
    unquoted = re.sub(r"\\\n|['\"\\]", "", command)
    if not _GIT_USER.search(unquoted):
        return []
    parts = plain_parts(command) or [
        tuple(map(any_word, re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", text)))
        for text in re.split(r"[\n;&|()`\0]|\b(?:then|do|else)\b|\{ ", command)
    ]
    try:
        folders = sorted(folders_entered(parts, start))
    except (Unchecked, ValueError):
        return ["more repositories than BOB can check"]
    return list(dict.fromkeys(name for folder in folders for name in git_programs(folder)))


def _keys_and_hooks(git: Git, folder: Path) -> Iterator[str]:
    listing = git.names("config", "--list", "--includes", "--show-scope", "-z")
    hook_folders = []
    for scope, entry in zip(listing[::2], listing[1::2], strict=False):
        key, _, value = entry.partition("\n")
        if scope in ("local", "worktree"):
            names_helper = key.endswith("url") and _REMOTE_HELPER.match(value)
            if names_helper or not _HARMLESS_KEY.fullmatch(key):
                yield key
        elif key == "core.hookspath" and not value.startswith(("/", "~")):
            # The user's own setting, but it points into each repository.
            hook_folders.append((_top(git) or folder) / value)
    with suppress(ToolError):  # not a repository
        common = git.text("rev-parse", "--git-common-dir").removesuffix("\n")
        hook_folders.append(folder / common / "hooks")
    for hooks in filter(Path.is_dir, hook_folders):
        for hook in sorted(hooks.iterdir()):
            if "." not in hook.name and hook.is_file() and os.access(hook, os.X_OK):
                yield f"hooks/{hook.name}"


def _top(git: Git) -> Path | None:
    with suppress(ToolError):  # no work tree
        return Path(git.text("rev-parse", "--show-toplevel").removesuffix("\n"))
    return None


def _submodules(git: Git) -> list[Path]:
    """From the index, as `git status` enters them even without a .gitmodules."""
    if not (top := _top(git)):
        return []
    with tempfile.TemporaryDirectory(prefix="bob-") as scratch:
        git.divert_objects(Path(scratch))
        entries = git.names("ls-files", "--stage", "--full-name", "-z", ":/")
    folders = (top / entry.partition("\t")[2] for entry in entries if entry.startswith("160000"))
    return [folder for folder in folders if os.path.lexists(folder / ".git")]
