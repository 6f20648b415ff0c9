"""Which files a review gets, in real repositories."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.sources.documents import Change
from bob_tui.core.sources.hunks import changes_in
from bob_tui.core.sources.screen import FILE_BYTES
from tests.support.repository import commit, git, write

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA\n"
ODD_NAMES = (
    *("with space.py", "-n.py", 'q"uote.py', "tab\there.py", "new\nline.py", "back\\slash.py"),
    *("größe.py", "[a]*.py", ":(top)x.py", "a/b b/c.py", os.fsdecode(b"latin\xfc.py")),
)
WITHHELD = {
    ".env": "may hold credentials",
    "app/.ENV.local": "may hold credentials",
    ".npmrc": "may hold credentials",
    "deploy/site.pem": "may hold credentials",
    "logo.png": "binary",
    "data.bin": "binary, or text in UTF-16",
    "notes.txt": "holds a private key",
    "huge.py": "over the limit of 2 MB",
    "uv.lock": "generated",
    "hidden.py": "hidden by .bobignore",
    "link.py": "a link",
}


def test_git_mode_covers_staged_unstaged_and_untracked_files(workspace, choose):
    commit(workspace, files=dict.fromkeys(("staged", "unstaged", "same", "gone"), "a\nb\nc\n"))
    write(workspace, {"staged": "a\nB\nc\n", "unstaged": "a\nc\n", "new/file": "x\ny\n"})
    git(workspace, "add", "staged")
    (workspace / "gone").unlink()
    chosen = choose()
    assert {path: each.changes for path, each in chosen.files.items()} == {
        "staged": (Change(2, 2, ("b",)),),
        "unstaged": (Change(2, 1, ("b",)),),
        "new/file": (Change(1, 2),),
    }
    assert chosen.skipped == {"gone": "deleted"}
    assert (chosen.selection.subject, chosen.selection.branch) == ("uncommitted changes", "main")


def test_git_mode_works_before_the_first_commit(workspace, choose):
    git(workspace, "init", "-b", "trunk")
    write(workspace, {"staged": "a\n", "untracked": "b\n"})
    git(workspace, "add", "staged")
    chosen = choose()
    assert (list(chosen.files), chosen.selection.branch) == (["staged", "untracked"], "trunk")


@pytest.mark.parametrize("mode", ["git", "all", "commit", "no repository"])
def test_what_must_not_be_sent_is_skipped_with_its_reason(workspace, choose, mode):
    if mode != "no repository":
        commit(workspace)
    write(workspace, dict.fromkeys(WITHHELD.keys() - {"link.py"}, "x\n"))
    write(workspace, {"data.bin": b"a\0b", "notes.txt": KEY, "huge.py": "x" * (FILE_BYTES + 1)})
    write(workspace, {".bobignore": "hidden.py\n", "app/.gitignore": "*.out\n!kept.out\n"})
    more = ("app/ignored.out", "app/kept.out", "top.out", ".bob/MEMORY.md", "node_modules/a/b.js")
    write(workspace, dict.fromkeys(more, "x\n"))
    (workspace / "link.py").symlink_to(".env")
    if mode == "commit":
        git(workspace, "switch", "-c", "topic")
        commit(workspace)
        git(workspace, "switch", "main")
        write(workspace, {".bobignore": "hidden.py\n"})
    chosen = choose(head="topic") if mode == "commit" else choose(mode * (mode in ("git", "all")))
    assert sorted(chosen.files) == [".bobignore", "app/.gitignore", "app/kept.out", "top.out"]
    folders = {".bob/": "BOB's own files", "node_modules/": "dependencies or a cache"}
    assert chosen.skipped == WITHHELD | folders


def test_any_file_name_will_do(workspace, choose):
    commit(workspace, files=dict.fromkeys(ODD_NAMES, "old\n"))
    git(workspace, "switch", "-c", "topic")
    write(workspace, {name: f"{at}\n" for at, name in enumerate(ODD_NAMES)})
    ways = [choose("git"), choose("all"), choose("git", *ODD_NAMES)]
    commit(workspace)
    git(workspace, "switch", "main")
    for chosen in (*ways, choose(head="topic"), choose("all", *ODD_NAMES, head="topic")):
        assert [chosen.files[name].text for name in ODD_NAMES] == [f"{n}\n" for n in range(11)]
        assert not chosen.skipped


def test_the_old_side_of_a_diff_is_screened_too(workspace, choose):
    secrets = "".join(f"TOKEN_{n}=hunter2\n" for n in range(20))
    commit(workspace, files={"settings.py": f"a\n{KEY}", ".env": secrets, ".npmrc": "hunter3\n"})
    write(workspace, {"settings.py": "a\n"})
    git(workspace, "mv", ".env", "plain.txt")
    (workspace / ".npmrc").rename(workspace / "by_hand.txt")
    chosen = choose()
    assert [each.changes for each in chosen.files.values()] == [(Change(1, 1),)]
    assert chosen.skipped["plain.txt"] == "renamed from .env: may hold credentials"
    assert chosen.skipped["by_hand.txt"] == "renamed from .npmrc: may hold credentials"


def test_changes_that_leave_the_text_alone_are_named(workspace, choose):
    lines = "".join(f"line {n}\n" for n in range(20))
    commit(workspace, files={"crlf": "a\nb\n", "undone": "a\n", "one": "1\n", "two": lines})
    write(workspace, {"crlf": "\ufeffa\r\nb\r\n", "undone": "b\n"})
    git(workspace, "add", "undone")
    git(workspace, "mv", "one", "moved")
    git(workspace, "mv", "two", "edited")
    write(workspace, {"undone": "a\n", "edited": f"{lines}more\n"})
    chosen = choose()
    assert chosen.files["edited"].changes == (Change(21, 21),)
    assert chosen.skipped["crlf"] == "its text is unchanged"
    assert chosen.skipped["undone"] == "its staged change is undone in the work tree"
    assert chosen.skipped["moved"] == "only renamed, from one"


def test_the_settings_of_git_hide_nothing_and_run_nothing(workspace, home, choose):
    commit(workspace, files={"a.py": "1\n2\n3\n", ".gitattributes": "*.py -diff filter=x\n"})
    marker = f"touch {home / 'ran'}"
    wishes = {"diff.external": marker, "filter.x.clean": marker, "core.fsmonitor": marker}
    for name, value in (wishes | {"diff.noprefix": "true", "diff.interHunkContext": "9"}).items():
        git(workspace, "config", "--global", name, value)
    write(workspace, {"a.py": "x\n2\ny\n"})
    assert choose().files["a.py"].changes == (Change(1, 1, ("1",)), Change(3, 3, ("3",)))
    assert not (home / "ran").exists()


def test_a_workspace_inside_a_repository_sees_only_itself(workspace, choose):
    commit(workspace, files={"app/a.py": "a\n", "b.py": "b\n", ".gitignore": "*.out\n"})
    write(workspace, {"app/a.py": "A\n", "b.py": "B\n", "app/new.py": "n\n", "app/x.out": "x\n"})
    for mode in ("git", "all"):
        assert list(choose(mode, root=workspace / "app").files) == ["a.py", "new.py"]
    assert choose(root=workspace / "app").files["a.py"].changes == (Change(1, 1, ("a",)),)


def test_a_named_path_is_reviewed_or_explained(workspace, choose):
    names = ("src/a.py", "src2/b.py", "uv.lock", "venv/c.py", "build/d.py", ".ssh/config")
    write(workspace, dict.fromkeys(names, "x\n") | {".gitignore": "build/\n"})
    assert list(choose("all", "./src/").files) == ["src/a.py"]
    chosen = choose("all", str(workspace / "uv.lock"), "venv", "build/d.py", ".ssh/config")
    assert list(chosen.files) == ["uv.lock", "venv/c.py"]
    assert chosen.skipped == {
        "build/d.py": "ignored by git, empty or behind a link",
        ".ssh/": "may hold credentials",
    }


_LINES = st.lists(
    st.sampled_from(["a", "b", "", "-- x", "++ x", "@@ -1 +1 @@", "\\", "\f", "c\rd"])
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(_LINES, _LINES), max_size=12))
def test_taking_the_changes_back_gives_the_old_text(pairs):
    texts = [tuple("".join(f"{line}\n" for line in side) for side in pair) for pair in pairs]
    for (old, new), changes in zip(pairs, changes_in(texts), strict=True):
        lines = list(new)
        for change in reversed(changes):
            lines[change.first - 1 : change.last] = change.removed
        assert lines == old
