import os
import random
import shutil
import subprocess
import threading

import pytest

from bob_tui.core.errors import ToolError
from bob_tui.core.workspace import search as searching
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.search_walk import walk

needs_rg = pytest.mark.skipif(not shutil.which("rg"), reason="rg is not installed")


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


@pytest.fixture
def find(workspace, home):
    class Folders:
        config = data = home / "bob"

    space = Workspace(workspace, Folders, home / "output")
    return lambda pattern, path=".", glob="": searching.search(
        space, space.locate(path), pattern, glob, threading.Event()
    )


@pytest.fixture(params=[pytest.param("rg", marks=needs_rg), "re"])
def each_engine(request, home, monkeypatch):
    if request.param == "re":
        monkeypatch.setenv("PATH", str(home))


def places(found):
    return [(hit.path, hit.line) for hit in found.hits]


WORDS = [
    "ab",
    "AB",
    "Äb",
    "äb",
    "你好",
    "😀",
    "x1",
    "٣",
    "_",
    "a.b",
    " ",
    " ",
    "\t",
    "\f",
    "-",
    "(",
]
PATTERNS = [
    *(
        "ab",
        "^ab",
        "b$",
        "^$",
        r"^\s*$",
        r"\s$",
        "(?i)äb",
        r"\bab\b",
        r"\w\d",
        r"a.b|你.",
        "^.{3}$",
    ),
    *(r"[^a-z ]{2}$", r"[[:upper:]][[:alpha:]]", r"[[:punct:][:space:]]x", r"f.r", r"\(-?", "."),
]


@needs_rg
def test_rg_and_the_fallback_agree_on_generated_files(workspace, home, find, monkeypatch):
    dice = random.Random(4)
    for number in range(40):
        lines = [
            "".join(dice.choices(WORDS, k=dice.randrange(5))) for _ in range(dice.randrange(30))
        ]
        lines += dice.choice([[], [], ["😀" * 2000 + "ab"], ["f\udcfcr ab"], ["ab\0"]])
        text = "".join(line + dice.choice(["\n", "\r\n"]) for line in lines) + dice.choice(
            ["", "ab"]
        )
        encoding = dice.choice(["utf-8", "utf-8", "utf-8", "utf-8-sig", "utf-16"])
        data = text.encode(encoding, "replace" if encoding == "utf-16" else "surrogateescape")
        folder = dice.choice(["", "a/", "a/b/", "a.b/", ".hidden/", "Ä ö/"])
        write(workspace, {f"{folder}{number}{dice.choice(['.py', '.log', ''])}": data})
    write(workspace, {".gitignore": b"*.log\n", "a/.gitignore": b"!*.log\n/b/*.py\n"})
    (workspace / "link").symlink_to("a")
    by_rg = [find(pattern) for pattern in PATTERNS]
    monkeypatch.setenv("PATH", str(home))
    for pattern, expected in zip(PATTERNS, by_rg, strict=True):
        assert expected.hits, pattern
        assert find(pattern) == expected, pattern
    assert {found.complete for found in by_rg} == {True, False}


def test_the_files_are_those_that_git_does_not_ignore(workspace):
    dice = random.Random(4)
    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    write(
        workspace, {f + name: b"" for f in folders for name in ("x.py", "y.log", "ab", "#", "c ")}
    )
    parts = ["a", "b", "*", "**", "*.py", "*.log", "?", "a?", "[ab]", "[!a]*", r"\#", r"c\ ", "["]
    for _ in range(150):
        for folder in folders[:3]:
            rules = [
                dice.choice(["", "", "!", "!", "/", "!/", "#"])
                + "/".join(dice.choices(parts, k=dice.choice([1, 1, 2, 3])))
                + dice.choice(["\n", "\n", "/\n", "\r\n", "  \n"])
                for _ in range(dice.randrange(5))
            ]
            bom = dice.choice(["", "\ufeff"])
            write(workspace, {f"{folder}.gitignore": (bom + "".join(rules)).encode()})
        listed = subprocess.check_output(
            ["git", "ls-files", "-z", "--others", "--exclude-standard"], cwd=workspace, text=True
        )
        walked = {os.path.relpath(entry, workspace) for entry in walk(workspace, workspace)}
        assert walked == set(listed.split("\0")[:-1])


def test_the_cut_keeps_the_first_hits(workspace, find, each_engine):
    write(workspace, {f"{'folder' * 30}/{n:03}": b"x\n" for n in range(400)})
    found = find("x")
    assert [hit.path[-3:] for hit in found.hits] == [f"{n:03}" for n in range(200)]
    assert not found.complete
    assert find("x", glob="[01]??").complete


def test_a_nul_anywhere_makes_a_file_binary(workspace, find, each_engine):
    late = b"x\n" + b"-\n" * 100_000 + b"\0"
    write(workspace, {"late": late, "wide": "x\n".encode("utf-16"), "text": b"\xef\xbb\xbfx\r\n"})
    assert find("^x$").hits == [searching.Hit("text", 1, "x")]
    with pytest.raises(ToolError, match="late is a binary file"):
        find("x", "late")


def test_odd_names_are_found_and_get_round_no_rule(workspace, find, each_engine):
    write(workspace, dict.fromkeys(["-", "--help", "a\nb", "c:1:d", ".ssh/a\nshown"], b"x\n"))
    assert [hit.path for hit in find("x").hits] == ["-", "--help", "a\nb", "c:1:d"]


def test_no_link_is_followed_and_no_pipe_is_opened(workspace, home, find, each_engine):
    write(home, {"outside/file": b"x\n", "outside/rules": b"*\n", "shop/a/f": b"x", "shop/f": b"x"})
    (workspace / "folder").symlink_to(home / "outside")
    (workspace / "file").symlink_to(home / "outside/file")
    (workspace / "loop").symlink_to("loop")
    (workspace / "a/.gitignore").symlink_to(home / "outside/rules")
    for name in ("pipe", ".gitignore", ".bobignore"):
        os.mkfifo(workspace / name)
    assert places(find("x")) == [("a/f", 1), ("f", 1)]
    assert places(find("x", "a")) == [("a/f", 1)]


def test_bobignore_holds_in_a_search_from_above(workspace, home, find, each_engine):
    write(workspace, {".bobignore": b"/private/\n", "private/f": b"x", "f": b"x", "../f": b"x"})
    assert places(find("^x", "..")) == [(str(home / "f"), 1), ("f", 1)]


def test_an_ignored_folder_is_searched_when_it_is_named(workspace, find, each_engine):
    write(workspace, {".gitignore": b"build/\n*.log\n", "build/f": b"x", "build/f.log": b"x"})
    assert places(find("x", "build")) == [("build/f", 1)]


@pytest.mark.parametrize(
    ("pattern", "glob", "complaint"),
    [
        ("(", "", "regex parse error"),
        ("a{99999999999999999999}", "", "regex parse error"),
        ("a\0", "", "NUL"),
        ("a" * 30_000, "", "limit"),
        ("a", "!", "not a valid glob"),
    ],
    ids=range(5),
)
def test_a_bad_pattern_is_named(find, each_engine, pattern, glob, complaint):
    with pytest.raises(ToolError, match=complaint):
        find(pattern, glob=glob)


def test_a_runaway_regex_is_killed(workspace, home, find, monkeypatch):
    write(workspace, {"f": b"a" * 100 + b"!"})
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setattr(searching, "TIMEOUT_SECONDS", 0.5)
    assert find("(a+)+$") == searching.SearchResult([], complete=False, timed_out=True)
