import os
import re
import shutil

import pytest

from bob_tui.core import events


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({}, "one\ntwo\nthree"),
        ({"start_line": 2}, "two\nthree"),
        ({"start_line": "2", "end_line": 2}, "two\n"),
        ({"start_line": None, "end_line": 99}, "one\ntwo\nthree"),
        ({"start_line": 4}, "Error: f has only 3 lines."),
        ({"start_line": 3, "end_line": 1}, "Error: end_line is before start_line."),
    ],
)
async def test_read_file_gives_the_lines_without_bom_or_cr(bob, arguments, told):
    (bob.workspace / "f").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\nthree")
    assert await bob.use("read_file", path="f", **arguments) == told


async def test_a_long_file_is_read_whole_in_parts_that_fit_the_window(bob, configure):
    configure("contextWindow = 4096\n[contextWindow]\nautoSummarizeThreshold = 0")
    content = "".join(f"line {number}\n" for number in range(1000))
    (bob.workspace / "f").write_text(content)
    gathered, start = "", 1
    while start:
        told = await bob.use("read_file", path="f", start_line=start)
        assert len(told) <= 4096
        text, _, note = told.partition("[Cut")
        gathered += text
        start = note and int(re.search(r"start_line=(\d+)", note)[1])
    assert gathered == content


async def test_a_line_longer_than_the_limit_is_cut_and_marked(bob):
    (bob.workspace / "f").write_text("x" * 3_000_000 + "\nnext\n")
    told = await bob.use("read_file", path="f")
    assert told.endswith("[Line 1 was cut at the size limit. Go on with start_line=2.]")
    assert await bob.use("read_file", path="f", start_line=2) == "next\n"


async def test_pipes_and_binaries_are_refused(bob):
    os.mkfifo(bob.workspace / "pipe")
    (bob.workspace / "image").write_bytes(b"PNG\0")
    assert "pipe or a device" in await bob.use("read_file", path="pipe")
    assert "pipe or a device" in await bob.use("search_files", pattern="x", path="pipe")
    assert "binary" in await bob.use("read_file", path="image")


async def test_list_directory_marks_folders(bob):
    (bob.workspace / "Src").mkdir()
    (bob.workspace / "a.py").touch()
    assert await bob.use("list_directory") == "a.py\nSrc/"


async def test_open_file_tells_the_front_end(bob):
    (bob.workspace / "f").write_text("one\ntwo\n")
    await bob.use("open_file", path="f", line=2)
    assert bob.all(events.FileOpened) == [events.FileOpened("f", "one\ntwo\n", 2)]


@pytest.fixture(params=["with the programs on PATH", "without rg"])
def searched(request, workspace, home, monkeypatch):
    if request.param == "without rg":
        monkeypatch.setenv("PATH", str(home))
        assert not shutil.which("rg")
    files = {
        ".gitignore": "build/\n*.log\n",
        "a.py": "x\r\nneedle = 1\r\n",
        ".github/b c.yml": "needle: 2\n",
        "src/.gitignore": "!keep.log\nmade.py\n",
        "src/keep.log": "needle 3\n",
        **dict.fromkeys(("build/x", "x.log", "src/made.py", ".env", ".git/HEAD"), "needle\n"),
        "image": "\0needle\n",
        "pathspec.py": "raise SystemExit('the workspace was imported')\n",
        "../outside/x": "needle\n",
        "../.gitignore": "*\n",
    }
    for name, text in files.items():
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_text(text)
    (workspace / "link").symlink_to(home / "outside")


@pytest.mark.parametrize("in_repository", [True, False])
async def test_search_skips_what_is_ignored_secret_binary_or_outside(bob, searched, in_repository):
    if not in_repository:
        shutil.rmtree(bob.workspace / ".git")
    assert (await bob.use("search_files", pattern="need.e")).split("\n") == [
        ".github/b c.yml:1:needle: 2",
        "a.py:2:needle = 1",
        "src/keep.log:1:needle 3",
    ]
    assert await bob.use("search_files", pattern="1$", glob="*.{py,js}") == "a.py:2:needle = 1"
    assert await bob.use("search_files", pattern="needle", path="src") == "src/keep.log:1:needle 3"
    assert await bob.use("search_files", pattern="--files") == "No matches."
    assert "regex parse error" in await bob.use("search_files", pattern="(")


async def test_a_search_with_too_many_hits_says_so(bob, searched):
    (bob.workspace / "many").write_text("straw\n" * 100_000)
    told = (await bob.use("search_files", pattern="straw")).split("\n")
    assert (len(told), told[0]) == (201, "many:1:straw")
    assert "stopped early" in told[-1]


@pytest.mark.parametrize("path", [".ssh", ".ssh/old", "alias", ".aws"])
async def test_a_folder_of_secrets_is_not_searched(bob, path):
    for name in (".ssh/old", "dotfiles"):
        (bob.workspace / name).mkdir(parents=True)
        (bob.workspace / name / "config").write_text("needle\n")
    (bob.workspace / "alias").symlink_to(".ssh")
    (bob.workspace / ".aws").symlink_to("dotfiles")
    assert "skips the secret files" in await bob.use("search_files", pattern="needle", path=path)


FILE_TOOLS = {
    "read_file": {},
    "open_file": {},
    "list_directory": {},
    "search_files": {"pattern": "x"},
    "edit_file": {"old_text": "x", "new_text": "y"},
    "write_file": {"content": "x"},
    "delete_file": {},
}


@pytest.mark.parametrize("tool", FILE_TOOLS)
async def test_every_file_tool_names_what_is_wrong_with_a_path(bob, home, tool):
    for name in ("pipe", ".bobignore", ".gitignore"):
        os.mkfifo(bob.workspace / name)
    (bob.workspace / "loop").symlink_to("loop")
    (bob.workspace / "out").symlink_to(home)
    (bob.workspace / "file").touch()
    (home / "f").write_text("x")
    complaints = {
        "pipe": "pipe or a device",
        ".bobignore": "pipe or a device",
        "loop/f": "loop of symbolic links",
        "loop/../out/f": "loop of symbolic links",
        "file/f": "through a file",
        "n" * 300: "too long",
        "n/" * 3000: "too long",
    }
    for path, complaint in complaints.items():
        assert complaint in await bob.use(tool, path=path, **FILE_TOOLS[tool])


async def test_a_link_to_itself_cannot_be_read_but_can_be_deleted(bob):
    (bob.workspace / "loop").symlink_to("loop")
    assert "loop of symbolic links" in await bob.use("read_file", path="loop")
    await bob.use("delete_file", "once", path="loop")
    assert not (bob.workspace / "loop").is_symlink()


async def test_bobignore_hides_a_name_however_its_accents_are_encoded(bob):
    (bob.workspace / ".bobignore").write_bytes("\ufeff CAF\u00c9/ \r\n".encode())
    (bob.workspace / "cafe\u0301").mkdir()
    assert await bob.use("list_directory") == ".bobignore"
    assert "hidden by .bobignore" in await bob.use("read_file", path="cafe\u0301/f")
