import os
import shutil

import pytest

from tests.support.changes import tree, turn
from tests.support.model import call


@pytest.fixture
def write(open_folder):
    def write(name="MEMORY.md", **settings):
        open_folder(**settings).prepare(name).write_text("text")

    return write


def untracked(git):
    return set(git("ls-files", "-oz", "--exclude-standard").split("\0")) - {"", ".gitignore"}


async def test_the_first_write_says_so_once(bob, workspace):
    await turn(bob, *(call("memory_append", file=name, content="x") for name in ("SOUL", "today")))
    told = [notice for notice in await bob.notices() if ".gitignore" in notice]
    assert told == ["Added .bob/ to .gitignore, to keep the memory out of git."]
    assert (workspace / ".gitignore").read_text() == ".bob/\n"


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"dist", b"\n.bob/\n"),
        (b"a\r\ndist", b"\r\n.bob/\r\n"),
        (b"\xef\xbb\xbf", b".bob/\n"),
        (b"# f\xfcr .bob/\n.bobignore\n", b".bob/\n"),
        *((line, b"") for line in (b".bob", b"/.bob/ \r\n", b"\xef\xbb\xbf.bob/*\n", b".*\n")),
    ],
)
def test_each_byte_stays(write, put, git, before, added):
    file = put(".gitignore", before)
    write()
    assert file.read_bytes() == before + added
    assert untracked(git) == set()


def test_an_exception_by_the_user_is_not_overruled(write, put, git):
    put(".gitignore", ".bob/*\n!.bob/MEMORY.md\n")
    write()
    assert untracked(git) == {".bob/MEMORY.md"}


def test_nothing_is_added_when_git_ignores_it_or_the_setting_is_off(write, put, git, workspace):
    write(gitignore=False)
    put(".git/info/exclude", ".bob/\n")
    write()
    assert not (workspace / ".gitignore").exists()


def test_a_removed_line_stays_away_until_the_folder_is_new(write, workspace):
    write()
    (file := workspace / ".gitignore").write_text("")
    write("TASKS.md")
    assert file.read_text() == ""
    shutil.rmtree(workspace / ".bob")
    write()
    assert file.read_text() == ".bob/\n"


@pytest.mark.parametrize("kind", ["link", "read-only", "binary", "pipe"])
def test_a_file_that_bob_should_not_write_is_left_with_one_warning(
    write, put, workspace, told, kind
):
    file = workspace / ".gitignore"
    if kind == "link":
        file.symlink_to(put("other"))
    elif kind == "pipe":
        os.mkfifo(file)
    else:
        put(".gitignore", "a\n".encode("utf-16" if kind == "binary" else "ascii"))
        file.chmod(0o444 if kind == "read-only" else 0o644)
    before = tree(workspace)
    write()
    write()
    assert {k: v for k, v in tree(workspace).items() if k != ".bob/MEMORY.md"} == before
    assert len(told) == 1
    assert kind in told[0]


@pytest.mark.parametrize(
    "shared", ["config.toml", "mcp.json", "commands/a.md", "skills/a/SKILL.md"]
)
def test_team_files_stay_visible(write, put, git, shared):
    put(f".bob/{shared}")
    for name in ("MEMORY.md", "api.md", "TASKS.md", "memory/2030-05-20.md"):
        write(name)
    assert untracked(git) == {f".bob/{shared}"}


def test_team_files_that_come_later_are_pointed_out_once(write, put, told):
    write()
    write()
    put(".bob/commands/a.md")
    write()
    write()
    assert len(told) == 2
    assert "hides commands from git" in told[1]


def test_memory_that_git_tracks_is_named_and_not_ignored(write, put, git, told):
    put(".bob/CONVENTIONS.md")
    git("add", ".")
    write()
    write("memory/2030-05-20.md")
    assert untracked(git) == set()
    assert git("ls-files", "-ci", "--exclude-standard") == ""
    assert "Git still tracks CONVENTIONS.md" in told[0]


@pytest.mark.parametrize("name", ["#notes", "!notes", "n[o]tes", "*", "my notes", "memory"])
def test_any_folder_name_is_ignored_as_it_is(write, put, git, name):
    put("notes/kept")
    write(folder_name=name)
    assert untracked(git) == {"notes/kept"}
