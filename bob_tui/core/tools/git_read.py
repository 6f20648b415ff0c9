"""The tool that reads a repository's state and history."""

import tempfile
import threading
from pathlib import Path
from typing import Literal

from pydantic import Field

from bob_tui.core.errors import ToolError
from bob_tui.core.tools.base import Arguments, Context, Outcome, Tool, acts
from bob_tui.core.wording import count
from bob_tui.core.workspace.git import Git, leaves_work_tree
from bob_tui.core.workspace.output import OutputCapture

_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-submodules=all")
# Formats are given here because a configured one can start gpg.
_VIEWS = {
    "status": ("status", "--short", "--branch", "--no-renames", "--ignore-submodules=all"),
    "diff": ("diff", "--relative", *_PLAIN_DIFF),
    "log": ("log", "--max-count=50", "--date=short", "--format=%h %ad %an: %s"),
    "show": ("show", "--relative", "--format=medium", *_PLAIN_DIFF),
    # The complaint about a configured file of revisions would quote from it, wherever it lies.
    "blame": ("blame", "--no-textconv", "--no-ignore-revs-file", "--date=short"),
}


class GitRead(Arguments):
    view: Literal["status", "diff", "log", "show", "blame"]
    ref: str = Field(default="", description="A commit, branch or range")
    path: str = "."

    def subject(self) -> str:
        return " ".join(part for part in (self.view, self.ref, self.path) if part not in ("", "."))


def git_read(arguments: GitRead, context: Context, stop: threading.Event) -> Outcome:
    git = Git(context.workspace.root, stop)
    git.disarm_filters()
    if arguments.view != "log":
        _check_work_tree(git)
    with tempfile.TemporaryDirectory() as scratch:
        git.divert_objects(Path(scratch))
        return _read(git, arguments, context)


def _check_work_tree(git: Git) -> None:
    if "true" not in git.text("rev-parse", "--is-inside-work-tree", "--is-bare-repository"):
        raise ToolError(
            "The workspace is outside the repository's work tree, so only log is available. "
            "Check core.worktree in git's config."
        )


def _read(git: Git, arguments: GitRead, context: Context) -> Outcome:
    view, ref, place = arguments.view, arguments.ref.strip(), context.place
    command = [*_VIEWS[view], *([_commits(git, ref)] if ref and view != "status" else [])]
    paths = [place.shown if view == "blame" else f":(literal){place.shown}"]
    if view == "show" and place.shown == ".":
        paths = []  # with a path, git would skip a commit that changes nothing in it
    withheld = _withheld(git, view, command, paths, context)
    output = OutputCapture(context.result_chars, context.workspace.output_folder)
    try:
        git.run([*command, "--", *paths, *(f":(exclude,literal){p}" for p in withheld)], output.add)
    finally:
        text = output.finish()
    summary = count(text.count("\n"), "line")
    if withheld:
        text += f"[Left out {count(len(withheld), 'secret or hidden file')}.]"
    return Outcome(text or "[No output.]", summary)


def _commits(git: Git, ref: str) -> str:
    """Refuse options, and names of blobs and trees, which would get round the path rules."""
    ends = [end for end in ref.replace("...", "..").split("..") if end]
    try:
        if ref.startswith("-") or ":" in ref:
            raise ToolError
        for end in ends:
            git.text("rev-parse", "--verify", "--end-of-options", f"{end}^{{commit}}")
    except ToolError:
        raise ToolError(f"{ref} is not a commit, branch or range. A file goes in path.") from None
    return ref


def _withheld(
    git: Git, view: str, command: list[str], paths: list[str], context: Context
) -> list[str]:
    rules = context.workspace.ignore_rules()
    if view == "status":
        # Status names files from the repository's top, and shows no content.
        prefix = git.text("rev-parse", "--show-prefix").strip("\n")
        changed = (row[3:].removeprefix(prefix) for row in git.names(*command, "-z", "--", *paths))
        return [name for name in changed if rules.hides(name)]
    if view not in ("diff", "show"):
        return []
    names = git.names(*command, "--format=", "--name-only", "-z", "--", *paths)
    if any(map(leaves_work_tree, names)):
        raise ToolError("The repository names files outside its work tree. Run git fsck.")
    return [name for name in names if name != context.place.shown and rules.withholds(name)]


TOOLS = (Tool("git_read", "Git", "read", "Read git's state or history.", GitRead, acts(git_read)),)
