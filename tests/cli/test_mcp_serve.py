"""The real `bob mcp serve` process, with the official client and on the bare pipe."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from bob_tui.core.permissions.trust import record_trust
from bob_tui.core.settings.folders import Folders
from tests.support.command_line import cli
from tests.support.repository import write
from tests.support.terminal import BOB
from tests.support.waiting import LIMIT_SECONDS, is_gone, pid_in, until, wait_until

pytestmark = pytest.mark.slow

__all__ = ["cli"]

SERVE = [*BOB, "mcp", "serve"]
ARGUMENTS = {
    "mc_read_file": (["path"], []),
    "mc_write_file": (["path", "content"], []),
    "mc_list_directory": ([], ["path"]),
    "mc_run_command": (["command"], ["cwd", "timeout"]),
    "mc_run_command_async": (["command"], ["cwd"]),
    "mc_get_command_output": (["id"], []),
    "mc_get_cwd": ([], []),
    "mc_get_env": ([], ["name"]),
}


def connect(workspace, **options):
    server = StdioServerParameters(
        command=SERVE[0], args=SERVE[1:], cwd=workspace, env=dict(os.environ)
    )
    return Client(server, read_timeout_seconds=LIMIT_SECONDS, **options)


async def call(client, tool, /, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_works_with_no_model_and_no_trust(workspace, monkeypatch, mode):
    monkeypatch.setenv("SHOP_TOKEN", "abc")
    async with connect(workspace, mode=mode) as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        assert tools.keys() == ARGUMENTS.keys()
        for name, (required, optional) in ARGUMENTS.items():
            assert list(tools[name]["properties"]) == required + optional
            assert tools[name].get("required", []) == required
        assert await call(client, "mc_get_cwd") == str(workspace)
        await call(client, "mc_write_file", path="src/a.json", content='{"ü": 1}\n')
        assert await call(client, "mc_read_file", path="src/a.json") == '{"ü": 1}\n'
        assert await call(client, "mc_list_directory") == "src/"
        assert await call(client, "mc_get_env", name="SHOP_TOKEN") == "[hidden]"
        # With the server's stdin, cat would wait and swallow the next request.
        assert await call(client, "mc_run_command", command="cat") == "[exit code 0]"
        name = await call(client, "mc_run_command_async", command="ls", cwd="src")
        while "[exit" not in (told := await call(client, "mc_get_command_output", id=name)):
            pass
        assert told == "a.json\n[exit code 0]"
        assert "exit code 1" in await call(client, "mc_run_command", command="cat x", fails=True)
        assert "Refused" in await call(client, "mc_read_file", path="..", fails=True)
        with pytest.raises(MCPError, match="The tools are: mc_read_file"):
            await client.call_tool("read_file", {})


async def test_only_the_users_settings_count(home, workspace, monkeypatch):
    write(home, {"bob/config.toml": '\ufeff[MCP]\r\nallowed_commands = ["touch"]\r\n'})
    project = '[mcp]\nallowAllCommands = true\n[terminal]\ndenyCommands = ["touch"]\n'
    write(workspace, {".bob/config.toml": project, ".env": "BOB_MCP__ALLOW_ALL_COMMANDS=true"})
    write(workspace, {"bash": "#!/bin/sh\necho taken for the shell\n"})
    (workspace / "bash").chmod(0o755)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    record_trust(Folders.locate(), workspace, trusted=True)
    async with connect(workspace) as client:
        await call(client, "mc_run_command", command="touch made")
        await call(client, "mc_run_command", command="rm made", fails=True)
    assert (workspace / "made").exists()


async def test_a_cancelled_call_ends_its_command_and_holds_up_no_other(workspace, monkeypatch):
    monkeypatch.setenv("BOB_MCP__ALLOW_ALL_COMMANDS", "true")
    async with connect(workspace) as client:
        command = "echo $$ > pid; sleep 300"
        waiting = asyncio.create_task(call(client, "mc_run_command", command=command))
        pid = await until(lambda: pid_in(workspace / "pid"))
        assert await call(client, "mc_list_directory") == "pid"
        waiting.cancel()
        await until(lambda: is_gone(pid))
        assert await call(client, "mc_run_command", command="echo on") == "on\n[exit code 0]"


@pytest.mark.parametrize("ending", ["end of input", "both pipes", signal.SIGTERM, signal.SIGKILL])
def test_commands_end_when_the_client_goes(home, workspace, monkeypatch, ending):
    settings = '[mcp]\nallowAllCommands = true\nalowAllPaths = true\nallowedCommands = ["a | b"]\n'
    write(home, {"bob/config.toml": settings, "tmp/kept": ""})
    monkeypatch.setenv("TMPDIR", str(home / "tmp"))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(SERVE, cwd=workspace, text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
        send(
            id=0, method="initialize", params=hello | {"clientInfo": {"name": "t", "version": "1"}}
        )
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "bob"
        send(method="notifications/initialized")
        print("not JSON", file=server.stdin)
        tools = ("mc_run_command_async", "mc_run_command")
        for tool in tools:
            arguments = {"command": f"echo noise; sleep 300 & echo $! > {tool}; wait"}
            send(id=tool, method="tools/call", params={"name": tool, "arguments": arguments})
        pids = [wait_until(lambda tool=tool: pid_in(workspace / tool)) for tool in tools]
        # A kill in the moment of a command's start misses it. The next start makes up for that.
        last = {"name": "mc_run_command", "arguments": {"command": "echo last"}}
        send(id="last", method="tools/call", params=last)
        while json.loads(server.stdout.readline()).get("id") != "last":
            pass
        if ending == "both pipes":
            server.stdout.close()
        if isinstance(ending, str):
            server.stdin.close()
        else:
            server.send_signal(ending)
        code, errors = server.wait(LIMIT_SECONDS), server.stderr.read()
        wait_until(lambda: all(map(is_gone, pids)))
        assert server.stdout.closed or all("jsonrpc" in json.loads(line) for line in server.stdout)
    assert "Did you mean allowAllPaths?" in errors
    assert 'Ignored "a | b"' in errors
    assert "Traceback" not in errors
    if ending != signal.SIGKILL:
        assert code == 0
        assert [path.name for path in (home / "tmp").iterdir()] == ["kept"]


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["mcp", "serve"], "mcp.allowAllPaths should be"),
        (["--mode", "ask", "mcp", "serve"], "mcp.* settings"),
        (["mcp"], "serve"),
    ],
)
def test_a_bad_start_is_told_on_stderr(cli, home, argv, cause):
    write(home, {"bob/config.toml": '[mcp]\nallowAllPaths = "perhaps"\n'})
    done = cli(*argv)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("argv", "loaded"), [(["--list-tasks"], "[]"), (["mcp", "serve"], "['mcp']")]
)
def test_only_this_command_loads_the_sdk(workspace, argv, loaded):
    script = (
        "import sys; from bob_tui.cli.main import main; main(sys.argv[1:]); "
        "print(sorted({'mcp', 'textual'} & sys.modules.keys()))"
    )
    command = [sys.executable, "-c", script, *argv]
    done = subprocess.run(command, cwd=workspace, input="", capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == loaded
