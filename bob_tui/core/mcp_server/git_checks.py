"""What a harmless git command would run and show, found out by asking git first."""

import os
import re
import shlex
import threading
from itertools import chain
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.mcp_server.bounds import ALL_COMMANDS, ALL_PATHS, Bounds, Refused
from bob_tui.core.mcp_server.harmless import GIT_LOOK, GIT_PATCH, GIT_SUMMARY, Reading
from bob_tui.core.permissions.git_programs import git_programs_for
from bob_tui.core.permissions.trust import is_trusted
from bob_tui.core.wording import listed
from bob_tui.core.workspace.git import Git, disarming_variables

# Without the signs of a range or of peeling, which would make git read another path.
_COMMIT_AND_PATH = re.compile(r"([^:{}]*):(?!/|.*\.\.[^/])([^:^{]+)", re.DOTALL)
# Otherwise `git diff` also names the files that were only touched.
_REFRESH = {"diff.autoRefreshIndex": "true"}
GIT_VARIABLES = disarming_variables(
    {
        # A client can write all the files of a bare repository, config included.
        "safe.bareRepository": "explicit",
        # Each of these would show other files than git has named beforehand.
        "diff.submodule": "short",
        "diff.relative": "false",
        "log.follow": "false",
        **_REFRESH,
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
    git = Git(folder, stop, config=_REFRESH, env=GIT_VARIABLES)
    # Outside a repository this fails. There, `git diff` would compare whole folders.
    top = Path(git.text("rev-parse", "--show-toplevel").removesuffix("\n"))
    named = (folder / name for name in (".", *reading.operands, *reading.after_dashes))
    if not all(Path(os.path.normpath(path)).is_relative_to(top) for path in named):
        raise Refused(f"This reaches beyond the repository in {top}. {ALL_COMMANDS}")
    operands = []
    for operand in reading.operands:
        if view == "show" and (file := _COMMIT_AND_PATH.fullmatch(operand)):
            _commit(file[1] or "HEAD", operand, git)
            start = folder if file[2].startswith(("./", "../")) else top
            bounds.admit(os.path.normpath(start / file[2]))
        else:
            commits = _commits(operand, git)
            # Of a tag, `git show` would print the message among the names.
            operands.append(commits[0] if view == "show" and len(commits) == 1 else operand)
    if is_patch and (operands or not reading.operands):
        _require_open(_files_shown(view, reading, operands, git), top, folder, bounds)


def _files_shown(view: str, reading: Reading, operands: list[str], git: Git) -> set[str]:
    choosing = (o for o in reading.options if not re.fullmatch(GIT_LOOK, o[0], re.DOTALL))
    arguments = [view, "--format=", "--name-only", "--no-renames", "-z", *chain(*choosing)]
    if view == "log" and reading.has("--graph"):
        arguments.append("--topo-order")  # which decides the commits that -n leaves
    paths = ["--", *reading.after_dashes] if reading.after_dashes else []
    return set(git.names(*arguments, *operands, *paths))


def _commits(operand: str, git: Git) -> list[str]:
    """One, the ends of a range, or none for a path."""
    found = git.text("rev-parse", "--revs-only", operand).split()
    return ["^" * r.startswith("^") + _commit(r.removeprefix("^"), operand, git) for r in found]


def _commit(revision: str, typed: str, git: Git) -> str:
    """The id of a blob or a tree says nothing of the path that it had."""
    try:
        return git.text("rev-parse", "--verify", f"{revision}^{{commit}}").strip()
    except ToolError:
        raise Refused(
            f"{typed} does not name a commit. Name a file after --, or to git show as "
            "COMMIT:PATH. The id of a blob or a tree needs mcp.allowAllCommands = true."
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
