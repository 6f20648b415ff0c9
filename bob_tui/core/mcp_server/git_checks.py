"""What a harmless git command would run and show, found out by asking git first."""

import os
import re
import shlex
import threading
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.mcp_server.bounds import ALL_COMMANDS, ALL_PATHS, Bounds, Refused
from bob_tui.core.mcp_server.harmless import GIT_LOOK, GIT_PATCH, GIT_SUMMARY, Reading
from bob_tui.core.permissions.git_programs import git_programs_for
from bob_tui.core.permissions.trust import is_trusted
from bob_tui.core.wording import listed
from bob_tui.core.workspace.git import Git, disarming_variables

GIT_VARIABLES = disarming_variables(
    {
        # A client can write all the files of a bare repository, config included.
        "safe.bareRepository": "explicit",
        # Each of these would show other files than git has named beforehand.
        "diff.submodule": "short",
        "diff.relative": "false",
        "log.follow": "false",
        # Otherwise `git diff` lists the files that were only touched.
        "diff.autoRefreshIndex": "true",
    }
)


def require_no_programs(command: str, folder: Path, bounds: Bounds, *, is_disarmed: bool) -> None:
    """With GIT_VARIABLES, hooks do not run and so do not count."""
    workspace = bounds.workspace
    if is_trusted(workspace.folders, workspace.root):
        return
    names = git_programs_for(command, folder)
    if is_disarmed:
        names = [n for n in names if not re.match(r"hooks/|core\.(?:hookspath|fsmonitor)$", n)]
    if names:
        raise Refused(
            f"This folder is not trusted, and could make git run a program: {listed(names, 3)}. "
            "The user can allow that by trusting it in bob, or with mcp.allowAllCommands = true."
        )


def require_own_repository(folder: Path, bounds: Bounds, stop: threading.Event) -> None:
    """Trust covers a repository whose config no client can have written."""
    try:
        found = Git(folder, stop).text("rev-parse", "--absolute-git-dir").removesuffix("\n")
    except ToolError:
        return  # the command will say so itself
    place = bounds.workspace.locate(found)
    if place.inside and not place.protected and not bounds.all_paths:
        raise Refused(f"{place.shown} is a bare repository, whose config git obeys. {ALL_PATHS}")


def require_open_content(
    reading: Reading, folder: Path, bounds: Bounds, stop: threading.Event
) -> None:
    view = reading.name.removeprefix("git ")
    is_patch = reading.has(GIT_PATCH) or (view != "log" and not reading.has(GIT_SUMMARY))
    if view not in ("diff", "show", "log") or (view == "log" and not is_patch):
        return
    git = Git(folder, stop, env=GIT_VARIABLES)
    # This also fails outside a repository, where `git diff` would compare whole folders.
    top = Path(git.text("rev-parse", "--show-toplevel").removesuffix("\n"))
    if not folder.is_relative_to(top):
        raise Refused(f"git's work tree is elsewhere, in {top}. {ALL_COMMANDS}")
    operands = [
        operand for operand in reading.operands if not _is_file(operand, view, git, top, bounds)
    ]
    for operand in operands:
        _require_commits(operand, git, folder)
    if is_patch and (operands or not reading.operands):
        chosen = [w for o in reading.options if not re.fullmatch(GIT_LOOK, o[0], re.S) for w in o]
        git.disarm_filters()
        names = git.names(
            *(view, "--format=", "--name-only", "--no-renames", "--no-ext-diff", "-z", *chosen),
            *operands,
            *(["--", *reading.after_dashes] if reading.after_dashes else []),
        )
        _require_open(set(names), top, folder, bounds)


def _is_file(operand: str, view: str, git: Git, top: Path, bounds: Bounds) -> bool:
    """Whether it is COMMIT:PATH, which must then be a file that may be read."""
    named = re.fullmatch(r"([^:{}]*):([^:/][^:]*)", operand)
    if view != "show" or not named:
        return False
    if named[1]:
        _require_commit(named[1], git)
    is_relative = named[2].startswith(("./", "../"))
    prefix = git.text("rev-parse", "--show-prefix").removesuffix("\n") if is_relative else ""
    bounds.admit(os.path.normpath(top / prefix / named[2]))
    return True


def _require_commits(operand: str, git: Git, folder: Path) -> None:
    """The id of a blob or a tree says nothing of the path that it had."""
    try:
        # It names both ends of a range, and nothing for a path.
        found = git.text("rev-parse", "--revs-only", operand).split()
    except ToolError:
        found = [] if os.path.lexists(folder / operand) else [operand]
    for revision in found:
        _require_commit(revision.removeprefix("^"), git, operand)


def _require_commit(revision: str, git: Git, typed: str = "") -> None:
    try:
        git.text("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except ToolError:
        raise Refused(
            f"{typed or revision} is not a commit. Name a file as COMMIT:PATH or after --; an "
            "object's id needs mcp.allowAllCommands = true."
        ) from None


def _require_open(names: set[str], top: Path, folder: Path, bounds: Bounds) -> None:
    workspace, rules = bounds.workspace, bounds.workspace.ignore_rules()
    paths = sorted(Path(os.path.normpath(top / name)) for name in names)
    if not (withheld := [path for path in paths if bounds.withholds(path, rules)]):
        return
    inside = [path for path in withheld if path.is_relative_to(workspace.root)]
    left_out = (shlex.quote(f":!{os.path.relpath(path, folder)}") for path in inside[:5])
    is_hidden = any(rules.hides(workspace.show(path)) for path in inside)
    raise Refused(
        f"This would show {listed([workspace.show(path) for path in withheld])}: secret, hidden "
        f"or outside the workspace. Name the files after --, or end it with: "
        f"{' '.join(['-- .', *left_out])}" + f"\n{ALL_PATHS}" * (not is_hidden)
    )
