"""The process behind a search in a commit. It prints hits as that for the work tree does."""

from pathlib import Path

from bob_tui.core.settings.folders import Folders
from bob_tui.core.sources.screen import Screen
from bob_tui.core.sources.trees import CommitTree
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.search_process import compile_pattern, glob_patterns, print_hit, run


def main(pattern: str, named: str, glob: str, commit: str) -> None:
    regex, wanted, folders = compile_pattern(pattern), glob_patterns(glob), Folders.locate()
    # This screen is for the content. The caller's has the last word on names.
    tree = CommitTree(Screen(Workspace(Path.cwd(), folders, folders.data), ".bob"), commit)
    inside = "" if named == "." else f"{named}/"
    paths = [
        path
        for path in tree.paths(lambda _: True)
        if path == named or (path.startswith(inside) and (not glob or wanted.match_file(path)))
    ]
    for path, text in zip(paths, tree.read_each(paths), strict=True):
        if isinstance(text, str) and text:
            for number, line in enumerate(text.removesuffix("\n").split("\n"), start=1):
                if regex.search(line):
                    print_hit(path, number, line)


if __name__ == "__main__":
    run(main)
