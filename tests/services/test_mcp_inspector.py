"""The MCP inspector as the client of `bob mcp serve`."""

import json
import subprocess

import pytest

from tests.support.repository import write
from tests.support.terminal import BOB
from tests.support.waiting import LIMIT_SECONDS


@pytest.fixture
def inspect(home, workspace):
    """The entry is the manual's, with this Python in place of `bob`."""
    variables = {"BOB_HOME": str(home / "bob"), "SHOP_TOKEN": "never-to-be-shown"}
    entry = {"command": BOB[0], "args": [*BOB[1:], "mcp", "serve"], "env": variables}
    write(workspace, {".mcp.json": json.dumps({"mcpServers": {"bob": entry}})})

    def inspect(method, *options):
        argv = ["mcp-inspector", "--cli", "--config", ".mcp.json", "--server", "bob"]
        done = subprocess.run(
            [*argv, "--method", method, *options],
            cwd=workspace,
            input="",
            capture_output=True,
            text=True,
            timeout=LIMIT_SECONDS,
        )
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return inspect


@pytest.fixture
def call(inspect):
    def call(tool, /, *, fails=False, **arguments):
        pairs = [word for item in arguments.items() for word in ("--tool-arg", "=".join(item))]
        result = inspect("tools/call", "--tool-name", tool, *pairs)
        assert result.get("isError", False) == fails, result
        return result["content"][0]["text"]

    return call


def test_the_inspector_lists_the_tools(inspect):
    tools = {tool["name"]: tool for tool in inspect("tools/list")["tools"]}
    assert len(tools) == 8
    assert tools["mc_write_file"]["inputSchema"]["required"] == ["path", "content"]
    assert tools["mc_read_file"]["annotations"]["readOnlyHint"] is True


def test_the_inspector_writes_reads_and_runs(call, workspace):
    call("mc_write_file", path="notes/a.txt", content="grüße\n")
    assert (workspace / "notes/a.txt").read_text() == "grüße\n"
    assert call("mc_read_file", path="notes/a.txt") == "grüße\n"
    told = call("mc_run_command", command="ls | wc -l", cwd="notes", timeout="10")
    assert told == "1\n[exit code 0]"
    assert "SHOP_TOKEN=[hidden]" in call("mc_get_env").split("\n")


def test_the_inspector_is_refused_until_the_user_allows_it(call, home, workspace):
    assert "mcp.allowAllPaths" in call("mc_list_directory", path="..", fails=True)
    assert "mcp.allowedCommands" in call("mc_run_command", command="touch made", fails=True)
    assert not (workspace / "made").exists()
    write(home, {"bob/config.toml": '[mcp]\nallowedCommands = ["touch"]\n'})
    call("mc_run_command", command="touch made")
    assert (workspace / "made").exists()
