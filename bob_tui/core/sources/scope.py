"""Turns what the user asked for into a selection, or says why that cannot be done."""

import os
import shlex
import threading
from dataclasses import replace
from pathlib import Path

from bob_tui.core.disk_faults import require_workspace
from bob_tui.core.errors import UsageError
from bob_tui.core.reviews import ReviewRequest
from bob_tui.core.sources.changed import changed_files
from bob_tui.core.sources.commits import Commits
from bob_tui.core.sources.screen import Screen, Withheld
from bob_tui.core.sources.selection import Selection
from bob_tui.core.sources.trees import SHORT_ID, tree_of
from bob_tui.core.wording import listed
from bob_tui.core.workspace.search_walk import repository_top

_FORM = "Use /review [git|all|BRANCH] [PATH]."
_NO_REPOSITORY = (
    "This folder is in no git repository. Review all files instead: /review all, or --all."
)


def parse_words(words: str, root: Path) -> ReviewRequest:
    """What follows /review. A name that is both a branch and a path means the branch."""
    first, rest = (*words.split(maxsplit=1), "", "")[:2]
    if not first:
        return ReviewRequest()
    if (mode := first.lower().removeprefix("--")) in ("git", "all"):
        return ReviewRequest("git" if mode == "git" else "all", _paths_in(rest, root))
    commits = Commits(root, threading.Event())
    if ref := commits.spelling(first):
        base = commits.fork_point(ref)
        if not base and commits.is_branch(ref):
            raise UsageError(
                f"{first} has no commits beyond the main line. Name the branch that has the work, "
                "or one commit. /review git covers what is not committed."
            )
        if first == commits.checked_out and base:
            return ReviewRequest("git", _paths_in(rest, root), base=base)
        return ReviewRequest("git", _paths_in(rest, root), head=first)
    paths = _paths_in(words, root)
    if not os.path.lexists(root / paths[0]):
        raise UsageError(f'"{paths[0]}" is neither a branch nor a path here. {_FORM}')
    return ReviewRequest(paths=paths)


def select(screen: Screen, request: ReviewRequest, stop: threading.Event) -> Selection:
    require_workspace(screen.root)  # or it would pass for a clean review
    is_in_git = repository_top(screen.root) is not None
    if not is_in_git and (request.mode == "git" or request.base or request.head):
        raise UsageError(_NO_REPOSITORY)
    if request.mode == "all" and request.base:
        raise UsageError("A review of all files compares nothing. Leave out --base or --all.")
    paths = tuple(dict.fromkeys(_inside(screen, path) for path in request.paths))
    request = replace(
        request,
        mode=request.mode or ("git" if is_in_git else "all"),
        paths=() if "." in paths else paths,
    )
    commits = Commits(screen.root, stop)
    selection = Selection(screen, stop, request, "all files", commits.checked_out)
    if request.head:
        selection = _of_commit(selection, commits)
    elif request.base:
        ref = commits.required(request.base)
        base = commits.merge_base(ref, commits.required("HEAD"))
        subject = f"changes since {base[:SHORT_ID] if ref == base else ref}"
        messages = commits.messages(base, "HEAD")
        selection = replace(selection, subject=subject, base=base, messages=messages)
    elif request.mode == "git":
        selection = replace(selection, subject="uncommitted changes", base=commits.find("HEAD"))
    for path in request.paths:
        _require(selection, path)
    where = f" in {listed(request.paths, 3)}" if request.paths else ""
    return replace(selection, subject=selection.subject + where)


def _of_commit(selection: Selection, commits: Commits) -> Selection:
    request = selection.request
    ref = commits.required(request.head)
    name, head = commits.name_of(ref), commits.find(ref)
    base, subject = "", f"all files of {name}"
    if request.base:
        base = commits.merge_base(commits.required(request.base), ref)
        subject = f"{name} since {request.base}"
    elif request.mode == "git":
        fork = commits.fork_point(ref)
        base = fork or commits.parent(ref)
        subject = f"{name} since {fork[:SHORT_ID]}" if fork else f"commit {head[:SHORT_ID]}"
    messages = commits.messages(base, head) if request.mode == "git" else ""
    selection = replace(selection, subject=subject, base=base, messages=messages)
    if name != commits.checked_out:
        return replace(selection, branch=name, head=head)
    screen = selection.screen
    if all(map(screen.withholds, changed_files(screen.root, head, "", selection.stop).paths)):
        return selection
    # Under the branch's own name, it would settle findings about code that is not committed.
    return replace(selection, branch=f"{name} as committed", head=head)


def _paths_in(words: str, root: Path) -> tuple[str, ...]:
    """One path may have spaces or quotes in its name."""
    words = words.strip()
    if "\0" in words:
        raise UsageError(f"A path cannot hold a NUL. {_FORM}")
    try:
        is_one = words and os.path.lexists(root / words.removeprefix("@"))
        paths = [words] if is_one else shlex.split(words)
    except ValueError:
        raise UsageError(f"A quotation mark is not closed. {_FORM}") from None
    return tuple(p if os.path.lexists(root / p) else p.removeprefix("@") for p in paths)


def _inside(screen: Screen, path: str) -> str:
    plain = screen.relative(path)
    if plain.startswith("/") and "\0" not in plain:
        plain = screen.relative(os.path.realpath(plain))
    if plain.startswith("/") or "\0" in plain:
        raise UsageError(f"{path} is outside the workspace. Start BOB in a folder that holds it.")
    return plain


def _require(selection: Selection, path: str) -> None:
    """A slip in a path must not pass for a clean review."""
    if not selection.head and os.path.lexists(selection.screen.root / path):
        return
    for commit in filter(None, (selection.head, selection.base)):
        tree = tree_of(selection.screen, commit)
        try:
            if tree.read(path) is not None or tree.names_in(path):
                return
        except Withheld:
            return
    raise UsageError(
        f"{path} does not exist{' in that commit' * bool(selection.head)}. Check the path."
    )
