import os

import pytest

from tests.support.disk import full_disk
from tests.support.repository import write


@pytest.mark.parametrize("tool", ["read_file", "write_file", "list_directory"])
@pytest.mark.parametrize(
    "path",
    [
        *("../outside/notes.txt", "door/notes.txt", "door/new.txt", "~/outside/notes.txt"),
        *("../shop-2/a.txt", ".env", "alias", "conf/SITE.PEM", ".ssh/config", ".git/config"),
        *(".GIT/hooks/pre-commit", ".bob/config.toml", ".mcp.json", ".vscode/mcp.json"),
    ],
)
def test_what_would_ask_is_refused_and_names_the_setting(served, shop, home, tool, path):
    before = {p: p.read_bytes() for p in home.rglob("*") if p.is_file()}
    told = served()(tool, path=path, **({"content": "x"} if tool == "write_file" else {}))
    assert told.startswith("Refused: ")
    assert "mcp.allowAllPaths" in told
    assert {p: p.read_bytes() for p in home.rglob("*") if p.is_file()} == before


def test_allow_all_paths_lifts_all_but_the_ignore_file(served, shop, home):
    server = served(allow_all_paths=True)
    assert server("read_file", path="door/notes.txt") == "PRIVATE outside\n"
    assert server("read_file", path=".env") == "PRIVATE=1\n"
    server("write_file", path="~/outside/new.txt", content="new")
    assert (home / "outside/new.txt").read_text() == "new"
    assert "hidden by .bobignore" in server("read_file", path="drafts/plan.md")
    assert "mc_get_env" in server("read_file", path="/proc/self/environ")


def test_allow_all_commands_leaves_the_file_tools_in_the_workspace(served, shop):
    assert "mcp.allowAllPaths" in served(allow_all_commands=True)(
        "read_file", path="door/notes.txt"
    )


def test_a_home_folder_as_the_workspace_keeps_its_dotfiles(served, home):
    server = served(home)
    for path in (".gitconfig", ".config/git/config", "bob/config.toml"):
        assert "mcp.allowAllPaths" in server("write_file", path=path, content="x")
    assert server("write_file", path="shop/.gitignore", content="x") == "Created shop/.gitignore."


def test_a_listing_marks_folders_and_leaves_out_hidden_ones(served, shop):
    names = served()("list_directory").split("\n")
    assert {"a.txt", "src/"} <= set(names)
    assert "drafts/" not in names


def test_a_write_keeps_endings_mark_mode_and_links(served, workspace):
    write(workspace, {"run.bat": b"\xef\xbb\xbfone\r\ntwo\r\n"})
    (workspace / "run.bat").chmod(0o750)
    (workspace / "link").symlink_to("run.bat")
    server = served()
    with (workspace / "run.bat").open("rb") as reader:
        server("write_file", path="link", content=server("read_file", path="link") + "three\n")
        assert reader.read() == b"\xef\xbb\xbfone\r\ntwo\r\n"  # replaced, never half written
    assert (workspace / "run.bat").read_bytes() == b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\n"
    assert (workspace / "run.bat").stat().st_mode & 0o777 == 0o750
    assert sorted(path.name for path in workspace.iterdir()) == ["link", "run.bat"]
    assert (workspace / "link").is_symlink()


def test_an_empty_file_in_a_new_folder_reads_back_and_can_be_written_again(served, workspace):
    server = served()
    assert server("write_file", path="a/b.txt", content="") == "Created a/b.txt."
    assert server("read_file", path="a/b.txt") == ""
    assert server("write_file", path="a/b.txt", content="") == "a/b.txt already has this content."


def test_a_long_file_is_cut_with_a_command_that_goes_on(served, workspace):
    write(workspace, {"my log": "".join(f"line {n}\n" for n in range(1, 9000))})
    server = served()
    told = server("read_file", path="my log")
    *_, last, note = told.split("\n")
    assert len(told) <= 50_000
    rest = server.output(note.partition("mc_run_command: ")[2].removesuffix("]"))
    assert rest.startswith(f"line {int(last.split()[1]) + 1}\n")


def test_so_is_a_long_line(served, workspace):
    write(workspace, {"min.js": (whole := "".join(f"{n};" for n in range(14_000)))})
    server = served()
    start, note = server("read_file", path="min.js").split("\n")
    rest = server.output(note.partition("mc_run_command: ")[2].removesuffix("]"))
    assert start + rest.strip() == whole


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("read_file", {"path": "missing"}, "does not exist. Find it with mc_list_directory."),
        ("read_file", {"path": "src"}, "is a folder. Use mc_list_directory."),
        ("read_file", {"path": "pipe"}, "a pipe or a device"),
        ("read_file", {"path": "image"}, "binary"),
        ("read_file", {"path": "a\0"}, "NUL"),
        ("read_file", {}, "path: Field required"),
        ("read_file", {"path": "a.txt", "line": 2}, "mc_read_file takes: path."),
        ("list_directory", {"path": "a.txt"}, "is a file. Use mc_read_file."),
        ("write_file", {"path": "src", "content": ""}, "is a folder"),
        ("write_file", {"path": "new/", "content": ""}, "is a folder"),
        ("write_file", {"path": "a.txt/b", "content": ""}, "Check it with mc_list_directory."),
        ("write_file", {"path": "image", "content": "x"}, "binary"),
        ("write_file", {"path": "a.txt", "content": None}, "content: Field required"),
        ("write_file", {"path": "a.txt", "content": "x" * (11 << 20)}, "10 MB"),
        ("run_command", {"command": " "}, "empty"),
        ("run_command", {"command": "ls", "cwd": "a.txt"}, "not a folder"),
        ("run_command", {"command": "ls", "timeout": 0}, "timeout: "),
        ("run_command", {"command": "ls " * 40_000}, "100,000 characters"),
        ("get_command_output", {"id": "cmd-9"}, "Known ids: none"),
    ],
)
def test_bad_input_gets_its_cause(served, shop, tool, arguments, cause):
    os.mkfifo(shop / "pipe")
    write(shop, {"image": b"\0\1"})
    told = served()(tool, **arguments)
    assert told.startswith("Error: ")
    assert cause in told
    assert (shop / "a.txt").read_text() == "one\ntwo\n"


def test_a_write_on_a_full_disk_names_the_way_out_and_leaves_nothing(served, workspace):
    with full_disk():
        told = served()("write_file", path="new/f", content="x")
    assert told.startswith("Error: Cannot write new/f (File too large). Free some space")
    assert not [*workspace.iterdir()]


def test_a_deleted_workspace_stays_deleted(served, workspace):
    server = served()
    workspace.rmdir()
    assert f"{workspace} no longer exists" in server("write_file", path="f", content="x")
    assert not workspace.exists()
