import os
import random
import shutil
import subprocess
import tempfile
import threading
from contextlib import suppress

import pytest

from bob_tui.core.changes.content import Content, read_content
from bob_tui.core.changes.watch import CommandWatch
from bob_tui.core.settings.folders import Folders
from bob_tui.core.workspace.paths import Workspace
from tests.support.disk import plain_user

__all__ = ["plain_user"]

COMMIT = "git add -A; git commit -qm files --allow-empty"
REPOSITORY = f"git init -qb main; echo one >a; mkdir d; echo two >d/b; {COMMIT}"
PLAIN = "echo one >a; mkdir d; echo two >d/b"
EDIT = "echo new >a; rm d/b; echo made >c"
EDITED = {"a": (b"one\n", b"new\n"), "d/b": (b"two\n", None), "c": (None, b"made\n")}

everywhere = pytest.mark.parametrize("start", [REPOSITORY, PLAIN], ids=["git", "plain"])


class Shell:
    def __init__(self, root):
        self.root = root
        self.watch = CommandWatch(Workspace(root, Folders.locate(), root.parent / "output"))

    def run(self, command, check=True):
        bash = ["/bin/bash", "-ec", command]
        done = subprocess.run(bash, cwd=self.root, capture_output=True)
        assert not (check and done.returncode), done.stderr

    def see(self, command):
        survey = self.watch.before(threading.Event())
        self.run(command)
        return self.watch.after(survey)

    def changes(self, command):
        seen = self.see(command)
        assert seen.gaps == []
        return bytes_of(seen)


def bytes_of(seen):
    return {c.path: (c.before and c.before.data, c.after and c.after.data) for c in seen.changes}


def files_in(root, skip=".git"):
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != skip]
        for path in (root / folder / name for name in folders + files if name != skip):
            if path.is_symlink() or path.is_file():
                found[str(path.relative_to(root))] = read_content(path)
    return found


@pytest.fixture
def scratch(home, monkeypatch):
    (home / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home / "tmp"))
    return home / "tmp"


@pytest.fixture
def shell_in(home, scratch):
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[protocol.file]\nallow = always\n"
        "[maintenance]\nauto = false\n"
    )
    umask, shells = os.umask(0o022), []
    yield lambda root: shells.append(Shell(root)) or shells[-1]
    os.umask(umask)
    for shell in shells:
        shell.watch.close()
    assert list(scratch.iterdir()) == []


@pytest.fixture
def shell(shell_in, workspace):
    return shell_in(workspace)


@pytest.mark.parametrize(
    "start",
    [
        PLAIN,
        REPOSITORY,
        f"git init -q; {PLAIN}",
        f"git init -q; {PLAIN}; git add .",
        f"git init -q; {PLAIN}; git add -N .",
        f"git init -q --object-format=sha256; {PLAIN}; {COMMIT}",
        f"git init -q; echo old >a; {COMMIT}; {PLAIN}; git update-index --assume-unchanged a",
        f"git init -q; echo old >a; {COMMIT}; {PLAIN}; git update-index --skip-worktree a",
        f"{REPOSITORY}; git update-index --split-index --index-version 4",
        f"{REPOSITORY}; git read-tree HEAD",
        f"{REPOSITORY}; echo d/ >.gitignore",
        f"{REPOSITORY}; git replace $(git rev-parse :a :d/b)",
        f"{REPOSITORY}; echo broken >.git/index",
        f"{REPOSITORY}; git config core.worktree $HOME/bob",
        f"{REPOSITORY}; git config core.repositoryFormatVersion 9",
        f"(mkdir ../main; cd ../main; {REPOSITORY}; git worktree add -q ../shop)",
        f"{PLAIN}; cd ..; git init -q; git add shop; git commit -qm files",
        f"{PLAIN}; cd ..; git init -q",
        f"{PLAIN}; cd ..; git init -q; echo shop >.gitignore",
        f"{PLAIN}; cd ..; git init -q; echo '*' >.gitignore",
        f"{PLAIN}; cd d; git init -q; {COMMIT}",
        f"git init -q; {PLAIN}; cd d; git init -q; {COMMIT}",
        f"(mkdir ../d; cd ../d; git init -q; echo two >b; {COMMIT}); git init -q; echo one >a;"
        f"git submodule -q add $HOME/d; {COMMIT}",
    ],
)
def test_an_edit_a_removal_and_a_new_file_are_seen_exactly(shell, start):
    shell.run(start)
    assert shell.changes("touch a d/b") == {}
    assert shell.changes(EDIT) == EDITED
    assert shell.changes("echo end >a") == {"a": (b"new\n", b"end\n")}


@pytest.mark.parametrize("rule", ["shop/", "/home/", "home/*"])
def test_a_workspace_deep_in_an_ignored_folder_is_walked(shell, rule):
    shell.run(f"{PLAIN}; cd ../..; git init -q; echo '{rule}' >.gitignore")
    assert shell.changes(EDIT) == EDITED


def test_git_init_in_an_untracked_workspace_hides_no_new_file(shell):
    shell.run(f"{PLAIN}; git init -q ..")
    assert shell.changes(f"git init -q; {EDIT}") == EDITED


@everywhere
def test_an_invalid_ignore_pattern_is_skipped(shell, start):
    shell.run(f"{start}; printf '[z-a]\\n!\\n*.log' | tee .gitignore >.bobignore")
    assert shell.changes(f"{EDIT}; touch x.log") == EDITED


@everywhere
def test_an_exception_for_a_folder_leaves_what_is_ignored_inside_it(shell, start):
    shell.run(f"{start}; printf 'build/\\n!d' >.gitignore")
    assert shell.changes(f"{EDIT}; mkdir d/build; touch d/build/x") == EDITED


def test_without_git_the_files_are_walked(shell, monkeypatch):
    shell.run(REPOSITORY)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert shell.changes(EDIT) == EDITED


def test_a_repository_of_another_owner_is_walked(shell, monkeypatch):
    shell.run(REPOSITORY)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert shell.changes(f"git status && exit 1; {EDIT}") == EDITED


def test_git_commands_count_for_what_they_do_to_files(shell):
    shell.run(f"{REPOSITORY}; echo mine >a")
    assert shell.changes("git stash -q") == {"a": (b"mine\n", b"one\n")}
    assert shell.changes(f"git checkout -qb other; {EDIT}; {COMMIT}") == EDITED
    assert shell.changes("git checkout -q main") == {p: s[::-1] for p, s in EDITED.items()}
    shell.run(f"echo ours >a; {COMMIT}; git merge other || true; echo solved >a")
    assert shell.changes("git reset -q --hard")["a"] == (b"solved\n", b"ours\n")
    assert shell.changes("git rm -q --cached a; git commit -qm untrack") == {}


def test_a_sparse_checkout_that_widens_creates_files(shell):
    shell.run(f"{REPOSITORY}; git sparse-checkout set --cone --sparse-index")
    assert shell.changes("git sparse-checkout add d") == {"d/b": (None, b"two\n")}
    assert shell.changes("git sparse-checkout set") == {"d/b": (b"two\n", None)}


@everywhere
@pytest.mark.parametrize("where", [".", "d"])
def test_git_init_creates_no_file(shell, start, where):
    shell.run(f"{start}; mkdir e; echo loose >e/f")
    assert shell.changes(f"git init -q {where}; git init -q e; {EDIT}") == EDITED


@pytest.mark.parametrize("outer", ["true", "git init -q"])
def test_removing_a_repository_is_a_gap_and_makes_no_file_new(shell, outer):
    shell.run(f"{outer}; mkdir r; cd r; {REPOSITORY}; echo mine >u")
    seen = shell.see("cd r; rm -rf .git u; echo new >a")
    assert bytes_of(seen) == {"r/u": (b"mine\n", None)}
    assert "Git could not read r after" in seen.gaps[0]


def test_an_original_that_git_lost_is_a_gap(shell):
    shell.run(REPOSITORY)
    seen = shell.see("rm -rf .git; git init -q; echo newer >a")
    assert (seen.changes, seen.gaps) == ([], ["a has no earlier version left in git."])


def test_losing_the_private_index_makes_no_file_new(shell, scratch):
    shell.run(REPOSITORY)
    seen = shell.see(f"rm -r {scratch}/*")
    assert (seen.changes, len(seen.gaps)) == ([], 1)
    assert shell.changes(EDIT) == EDITED


def test_line_endings_that_git_converts_come_back_as_they_were(shell):
    shell.run(
        "git init -q; git config core.autocrlf true; printf 'a\\r\\nb\\r\\n' >crlf;"
        f"printf 'a\\nb\\n' >lf; printf 'a\\r\\nb\\n' >mixed; {COMMIT}"
    )
    seen = shell.see("printf 'a\\nb\\n' >crlf; rm lf mixed")
    assert bytes_of(seen) == {"crlf": (b"a\r\nb\r\n", b"a\nb\n"), "lf": (b"a\nb\n", None)}
    assert [gap.split()[0] for gap in seen.gaps] == ["mixed"]


@pytest.mark.parametrize("staged", ["a", "."])
@pytest.mark.parametrize("command", ["rm a", "rm a .gitattributes"])
def test_a_filtered_file_is_a_gap_even_at_the_same_size(shell, staged, command):
    shell.run(
        "git init -q; git config filter.x.clean 'tr a-z A-Z'; echo 'a filter=x' >.gitattributes;"
        f"echo one >a; touch -t 202001010000 a; git add {staged}"
    )
    seen = shell.see(command)
    assert "a" not in bytes_of(seen)
    assert seen.gaps[0].startswith("a is stored by git in another form")


@everywhere
def test_modes_and_links_are_changes(shell, start):
    shell.run(f"ln -s a link; {start}")
    seen = shell.see("chmod +x a; rm link; ln -s d link")
    assert [(c.before, c.after) for c in seen.changes] == [
        (Content(b"one\n", 0o644), Content(b"one\n", 0o755)),
        (Content(b"a", is_link=True), Content(b"d", is_link=True)),
    ]


@everywhere
def test_no_link_is_followed(shell, start):
    shell.run(f"{start}; echo loose >d/u")
    assert shell.changes("mv d ../away; ln -s ../away d") == {
        "d": (None, b"../away"),
        "d/b": (b"two\n", None),
        "d/u": (b"loose\n", None),
    }
    assert shell.changes("echo new >d/b") == {}


@everywhere
def test_a_change_that_keeps_size_and_time_is_seen(shell, start):
    shell.run(start)
    assert shell.changes("cp -p a ../was; echo eno >a; touch -r ../was a") == {
        "a": (b"one\n", b"eno\n")
    }


@everywhere
@pytest.mark.parametrize("rules", [".gitignore", ".bobignore"])
def test_changing_what_is_ignored_creates_and_deletes_nothing(shell, start, rules):
    shell.run(f"{start}; printf 'out/\\n*.log\\n' >{rules}; mkdir -p out/x; touch out/x/y z.log u")
    assert shell.changes("echo new >z.log; touch out/new new.log") == {}
    assert list(shell.changes(f"echo u >{rules}; echo newer >out/x/y")) == [rules]


@everywhere
def test_caches_and_bobs_own_folders_are_left_out(shell_in, workspace, start, monkeypatch):
    monkeypatch.setenv("BOB_HOME", str(workspace / "own"))
    shell = shell_in(workspace)
    shell.run(start)
    made = "for f in own d/__pycache__ node_modules/x .venv; do mkdir -p $f; touch $f/y; done"
    assert shell.changes(made) == {}


def test_a_tracked_file_in_a_cache_folder_is_watched(shell):
    shell.run(f"mkdir node_modules; echo one >node_modules/x; {REPOSITORY}")
    assert shell.changes("rm -r node_modules") == {"node_modules/x": (b"one\n", None)}


@everywhere
def test_a_secret_is_never_copied_and_its_change_is_a_gap(shell, start, monkeypatch):
    written, write = [], os.pwrite
    monkeypatch.setattr(os, "pwrite", lambda *given: written.append(given[1]) or write(*given))
    shell.run(f"echo TOKEN >.env; {start}; echo TOKEN >b.key; echo loose >u")
    assert shell.changes("touch .env b.key") == {}
    seen = shell.see("echo 1 >.env; rm b.key; echo 1 >c.pem")
    assert seen.changes == []
    assert [gap.split()[0] for gap in seen.gaps] == [".env", "b.key", "c.pem"]
    assert b"loose\n" in written
    assert b"TOKEN\n" not in written


@everywhere
def test_a_file_from_elsewhere_is_marked_but_a_renamed_one_is_not(shell, start):
    shell.run(f"{start}; echo only >../x; touch -t 202001010000 ../x a")
    seen = shell.see("mv ../x x; mv a renamed; echo made >c")
    assert {c.path: c.moved_in for c in seen.changes} == {
        "a": False,
        "c": False,
        "renamed": False,
        "x": True,
    }


@everywhere
def test_a_large_file_is_a_gap_only_when_it_changes(shell, start):
    shell.run(f"head -c 10485761 /dev/zero >big.bin; {start}")
    assert shell.changes(EDIT) == EDITED
    seen = shell.see("echo small >big.bin")
    assert (seen.changes, seen.gaps) == ([], ["big.bin is over the limit of 10 MB."])


@everywhere
def test_past_the_limit_of_files_none_is_taken_for_new(shell, start, monkeypatch):
    monkeypatch.setattr("bob_tui.core.changes.watch.MOST_FILES", 5)
    shell.run(f"{start}; for n in 1 2 3 4 5 6 7 8; do echo old >d/$n; done")
    seen = shell.see("rm a; for n in 1 2 3 4 5 6 7 8; do echo new >d/$n; done")
    assert bytes_of(seen)["a"] == (b"one\n", None)
    assert all(change.before for change in seen.changes)
    assert "limit of 20,000" in seen.gaps[0]


def test_past_the_limit_of_bytes_a_changed_file_is_a_gap(shell, monkeypatch):
    monkeypatch.setattr("bob_tui.core.changes.copies.MOST_BYTES", 7)
    shell.run(PLAIN)
    for old, new in zip(["one", "new", "end", "one"], ["new", "end", "one", "new"], strict=True):
        seen = shell.see(f"echo {new} | tee a >d/b")
        assert bytes_of(seen) == {"a": (f"{old}\n".encode(), f"{new}\n".encode())}
        assert seen.gaps[0].startswith("d/b was not copied")


@everywhere
@pytest.mark.parametrize(
    ("limit", "value", "named"), [("MOST_FILES", 2, "20,000 files"), ("MOST_BYTES", 8, "200 MB")]
)
def test_a_command_past_a_limit_keeps_what_it_destroyed(
    shell, start, limit, value, named, monkeypatch
):
    monkeypatch.setattr(f"bob_tui.core.changes.comparison.{limit}", value)
    shell.run(start)
    seen = shell.see(EDIT)
    assert list(bytes_of(seen)) == ["a", "d/b"]
    assert named in seen.gaps[0]


def test_gaps_are_few(shell):
    seen = shell.see("for n in $(seq 30); do touch $n.key; done")
    assert len(seen.gaps) == 10
    assert seen.gaps[-1] == "21 more files could not be covered."


@everywhere
@pytest.mark.parametrize("mode", ["000", "444"])
def test_a_folder_that_becomes_readable_holds_no_new_file(plain_user, shell, start, mode):
    if not plain_user:
        pytest.skip("root's git reads everything")
    shell.run(f"{start}; echo mine >d/u; echo own >d/b; chmod {mode} d")
    assert shell.changes("true") == {}
    seen = shell.see("chmod 755 d")
    assert seen.changes == []
    assert seen.gaps


def test_a_stopped_survey_reports_nothing_as_new(shell):
    shell.run(REPOSITORY)
    stop = threading.Event()
    stop.set()
    seen = shell.watch.after(shell.watch.before(stop))
    assert (seen.changes, seen.gaps) == ([], ["The files were not surveyed before the command."])
    assert shell.changes(EDIT) == EDITED


@pytest.mark.parametrize(
    "more",
    [
        "true",
        "git config core.splitIndex true; git update-index --split-index",
        "git sparse-checkout set --cone d; echo 2 >d/e; git add d; git config index.sparse true",
    ],
)
def test_git_is_untouched_and_runs_no_configured_program(shell, home, more):
    trap = home / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {home}/ran\ncat\n")
    trap.chmod(0o755)
    shell.run(f"{REPOSITORY}; {more}; echo 't filter=x' >.gitattributes; echo 1 >t; git add t")
    shell.run(
        f"touch -t 202001010000 a t; cp {trap} .git/hooks/post-index-change;"
        "git config hook.x.event post-index-change;"
        "for name in core.fsmonitor filter.x.clean filter.x.smudge hook.x.command;"
        f"do git config $name {trap}; done"
    )
    untouched = files_in(shell.root / ".git")
    assert bytes_of(shell.see(f"{EDIT}; echo 2 >t")).items() >= EDITED.items()
    assert files_in(shell.root / ".git") == untouched
    assert not (home / "ran").exists()


NAMES = ["a", "b", "d", "d/a", "d/e", "d/e/f", "s p", "new\nline", "*", ":x", "-é", "r/a", "r/d/b"]
GIT_STEPS = [
    "git add -A",
    "git add -N .",
    COMMIT,
    "git stash -u",
    "git stash pop",
    "git reset --hard",
    "git reset --hard HEAD~",
    "git checkout -b other",
    "git checkout main",
    "git clean -fd",
    "git rm -r --cached d",
    "git update-index --assume-unchanged a",
    "git update-index --skip-worktree b",
    f"cd r; {COMMIT}",
]


def disturb(shell, dice, names, in_git):
    path, other = (shell.root / dice.choice(names) for _ in range(2))
    step = dice.choice(["write"] * 4 + ["remove", "move", "link", "mode", "touch"] + ["git"] * 3)
    if step == "git":
        if in_git:
            shell.run(dice.choice(GIT_STEPS), check=False)
        return
    if any(folder.is_symlink() for folder in (*path.parents, *other.parents)):
        return
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if step in ("remove", "link") and path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif step in ("remove", "link"):
            path.unlink(missing_ok=True)
        if step == "write":
            path.write_bytes(bytes(dice.choices(b"ab\r\n\0\xff", k=dice.randrange(4))))
        elif step == "move":
            other.rename(path)
        elif step == "link":
            path.symlink_to(dice.choice(["a", "d", "nowhere"]))
        elif step == "mode" and path.is_file():
            path.chmod(dice.choice([0o644, 0o755]))
        elif step == "touch":
            os.utime(path)


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_random_commands_are_seen_as_they_happened(shell, seed, in_git):
    dice, names = random.Random(seed), list(NAMES)
    with suppress(OSError):  # macOS refuses such a name
        (shell.root / "caf\udce9").write_text("latin")
        names.append("caf\udce9")
    if in_git:
        shell.run(f"{REPOSITORY}; mkdir r; cd r; {REPOSITORY}" if seed % 2 else REPOSITORY)
    changed = 0
    for _ in range(15):
        for _ in range(dice.randrange(3)):
            disturb(shell, dice, names, in_git)
        before, survey = files_in(shell.root), shell.watch.before(threading.Event())
        for _ in range(dice.randrange(6)):
            disturb(shell, dice, names, in_git)
        seen, after = shell.watch.after(survey), files_in(shell.root)
        truth = {path: (before.get(path), after.get(path)) for path in before | after}
        assert seen.gaps == []
        assert [(c.path, (c.before, c.after)) for c in seen.changes] == sorted(
            (path, sides) for path, sides in truth.items() if sides[0] != sides[1]
        )
        changed += len(seen.changes)
    assert changed
