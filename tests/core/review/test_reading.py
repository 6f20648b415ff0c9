"""What a reviewer's tools can reach, in the work tree and in a commit."""

import pytest

from tests.support.model import call, says
from tests.support.repository import commit, git, write
from tests.support.reviewing import ONE_REVIEWER, reports, run_review

SECRET = "hunter2"
KEY = f"{SECRET}\n-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n"
WITHHELD = (".env", ".npmrc", ".bob/MEMORY.md", "hidden/a.py", "out/log.txt", "keys/site.pem")


@pytest.fixture(params=["work tree", "commit"])
def use(request, bob, workspace, home, model, configure):
    """Have a reviewer make calls, and give their results."""
    configure(ONE_REVIEWER)
    commit(workspace, files={".bobignore": "hidden/\n", ".gitignore": "out/\n"})
    git(workspace, "switch", "-c", "topic")
    write(workspace, dict.fromkeys(WITHHELD, f"{SECRET}\n"))
    write(workspace, {"notes.txt": KEY, "data.bin": f"{SECRET}\0", "src/a.py": "import hunt\n"})
    (home / "outside.txt").write_text(SECRET)
    (workspace / "link.txt").symlink_to(".env")
    (workspace / "up").symlink_to(home)
    commit(workspace)
    refs = {"base": "main"}
    if request.param == "commit":
        git(workspace, "switch", "main")
        write(workspace, {"src/a.py": "mine\n"})
        refs["head"] = "topic"

    async def use(*calls):
        model.script(says(*calls), reports())
        await bob.start(trust=True, auto_approve=True)
        result, _ = await run_review(bob, "git", **refs)
        assert result.ending == "completed"
        assert SECRET not in str(model.requests)
        return model.sent("tool", 1)

    return use


async def test_a_reviewer_reads_lists_and_searches_what_is_under_review(use, model):
    read, top, found = await use(
        call("read_file", path="src/a.py"),
        call("list_directory"),
        call("search_files", pattern="hunt"),
    )
    assert "import hunt" in read
    assert found.strip() == "src/a.py:1:import hunt"
    assert "src/" in top.split()
    assert not {".env", ".bob/", "hidden/", "out/", ".git/"} & set(top.split())
    offered = [tool["function"]["name"] for tool in model.requests[0]["tools"]]
    assert offered == ["read_file", "list_directory", "search_files"]


async def test_nothing_withheld_comes_through_a_tool(use, home):
    paths = [*WITHHELD, "notes.txt", "data.bin", "link.txt", "up/outside.txt", "src/../.env"]
    paths += [str(home / "outside.txt"), "../outside.txt", ".git/config"]
    results = await use(
        *(call("read_file", path=path) for path in paths),
        *(call("search_files", pattern="hunt|core", path=path) for path in paths),
        call("search_files", pattern="hunter", glob=".env"),
    )
    assert len(results) == 2 * len(paths) + 1
    assert not any("[core]" in result for result in results)


async def test_a_reviewer_can_neither_write_nor_run(use, workspace):
    results = await use(
        call("write_file", path="made.py", content="x"),
        call("run_command", command="touch made.py"),
        call("git_read", view="show", ref="topic"),
        call("spawn_subagent", task="Write made.py"),
    )
    assert [("A reviewer only reads" in result) for result in results] == [True] * 4
    assert not (workspace / "made.py").exists()
