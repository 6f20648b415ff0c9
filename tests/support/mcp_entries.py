"""Entries for mcp.json, and ways to follow the servers that they name."""

import asyncio
import json
import socket
import subprocess
import sys
from pathlib import Path

from bob_tui.core import mcp_queries
from tests.core.network.servers import free_port
from tests.support.waiting import LIMIT_SECONDS

HANGS = {"command": "sleep", "args": ["600"]}
CRASHES = {"command": "sh", "args": ["-c", "echo 'no database' >&2; exit 1"]}
MISSING = {"command": "no-such-program"}


def shop(**env):
    program = Path(__file__).with_name("mcp_program.py")
    return {"command": sys.executable, "args": ["-IS", str(program)], "env": env}


def name_servers(path, **entries):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"mcpServers": entries}))


def own(home, **entries):
    name_servers(home / "bob/mcp.json", **entries)


def starts(home):
    """The process id of each start of the shop."""
    log = home / "starts"
    return [int(line) for line in log.read_text().split()] if log.exists() else []


async def servers_when(bob, condition):
    """The servers by name, once the condition holds for them."""
    known = await bob.ask(mcp_queries.ListMcpServers())
    async with asyncio.timeout(LIMIT_SECONDS):
        while not condition(servers := {server.name: server for server in known.servers}):
            known = await bob.ask(mcp_queries.AwaitMcpChange(known))
    return servers


async def settled(bob):
    return await servers_when(bob, lambda s: all(each.state != "starting" for each in s.values()))


def offered(model):
    return [name for name in model.offered() if name.startswith("mcp__")]


class Listening:
    """A server's process that listens on a port of its own."""

    def __init__(self, command):
        """`command` gets the port, and gives the arguments."""
        self.port = free_port()
        self._command = command(self.port)
        self._process = None

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(self._command, **quiet)

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
