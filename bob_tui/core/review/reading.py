"""A reviewer's tools. They show one tree, less what the screen withholds and what git ignores."""

import io
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from bob_tui.core.errors import ToolError
from bob_tui.core.permissions.policy import Reach
from bob_tui.core.sources.screen import Screen, Withheld, steps_to
from bob_tui.core.sources.trees import CommitTree, Tree
from bob_tui.core.tools.base import INTERRUPTED, Arguments, Context, Outcome, Tool, acts
from bob_tui.core.tools.read import (
    ListDirectory,
    ReadFile,
    SearchFiles,
    excerpt,
    hit_list,
    listing,
)
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.search import Search, SearchResult, run_search, search
from bob_tui.core.workspace.terminals import Terminals


class _InCommit(Arguments):
    def reach(self, workspace: Workspace, terminals: Terminals) -> Reach:
        """What the work tree has at that path, a link perhaps, says nothing about the commit."""
        return Reach(workspace.locate("."))


class _ReadInCommit(_InCommit, ReadFile):
    pass


class _ListInCommit(_InCommit, ListDirectory):
    pass


class _SearchInCommit(_InCommit, SearchFiles):
    pass


class _View:
    """The tree as one call finds it."""

    def __init__(self, screen: Screen, tree: Tree) -> None:
        self._screen = screen
        self._tree = tree
        self._names_in = cache(lambda folder: set(tree.names_in(folder)))

    def read_file(self, arguments: ReadFile, context: Context, stop: threading.Event) -> Outcome:
        path, is_folder = self._find(arguments.path)
        if is_folder:
            raise ToolError(f"{path} is a folder. Use list_directory.")
        return excerpt(io.BytesIO(self._text(path).encode()), path, arguments, context, stop)

    def list_directory(self, arguments: ListDirectory, context: Context) -> Outcome:
        path, is_folder = self._find(arguments.path)
        if not is_folder:
            raise ToolError(f"{path} is not a folder. Use read_file.")
        withholds = self._screen.withholds
        return listing([n for n in self._names_in(path) if not withholds(f"{path}/{n}")], context)

    def search_files(
        self, arguments: SearchFiles, context: Context, stop: threading.Event
    ) -> Outcome:
        path, is_folder = self._find(arguments.path)
        if not is_folder:
            self._text(path)
        found = self._search(path, arguments.pattern, arguments.glob, stop)
        return INTERRUPTED if stop.is_set() else hit_list(found, context)

    def _search(self, path: str, pattern: str, glob: str, stop: threading.Event) -> SearchResult:
        screen = self._screen
        if isinstance(self._tree, CommitTree):
            asked = Search(pattern, path, glob, self._tree.commit)
            module = "bob_tui.core.sources.commit_search"
            return run_search(module, screen.root, asked, stop, lambda p: not screen.withholds(p))
        place = screen.workspace.locate(str(screen.root / path))
        return search(screen.workspace, place, pattern, glob, stop, cache(self._is_readable))

    def _find(self, named: str) -> tuple[str, bool]:
        """The plain path, and whether it is a folder. Each step must be listed just as written."""
        path, folder, is_folder = self._screen.relative(named), ".", True
        for step in steps_to(path) if path != "." and not path.startswith("/") else ():
            here, name = step.removesuffix("/"), step.removesuffix("/").rpartition("/")[2]
            is_folder = f"{name}/" in self._names_in(folder)
            if not is_folder and (here != path or name not in self._names_in(folder)):
                self._require_allowed(path)
                raise _absent(path)
            folder = here
        self._require_allowed(path + "/" * is_folder)
        return path, is_folder

    def _require_allowed(self, path: str) -> None:
        if reason := self._screen.withholds(path):
            raise _refusal(path, reason)

    def _text(self, path: str) -> str:
        try:
            text = self._tree.read(path)
        except Withheld as reason:
            raise _refusal(path, str(reason)) from None
        if text is None:
            raise _absent(path)
        return text

    def _is_readable(self, path: str) -> bool:
        with suppress(ToolError):
            self._text(self._find(path)[0])
            return True
        return False


def reading_tools(screen: Screen, tree: Tree) -> Mapping[str, Tool[Any]]:
    in_commit = isinstance(tree, CommitTree)
    tools: tuple[Tool[Any], ...] = (
        Tool(
            "read_file",
            "Read",
            "read",
            "Read a file, or a range of its lines.",
            _ReadInCommit if in_commit else ReadFile,
            acts(lambda *call: _View(screen, tree).read_file(*call)),
        ),
        Tool(
            "list_directory",
            "List",
            "read",
            "List a folder.",
            _ListInCommit if in_commit else ListDirectory,
            acts(lambda given, context, _: _View(screen, tree).list_directory(given, context)),
        ),
        Tool(
            "search_files",
            "Search",
            "read",
            "Search files. Returns path:line:text.",
            _SearchInCommit if in_commit else SearchFiles,
            acts(lambda *call: _View(screen, tree).search_files(*call)),
        ),
    )
    return {tool.name: tool for tool in tools}


def _refusal(path: str, reason: str) -> ToolError:
    return ToolError(f"{path} is withheld from reviewers ({reason}). Go on without it.")


def _absent(path: str) -> ToolError:
    return ToolError(f"{path} does not exist, is ignored by git or lies behind a link.")
