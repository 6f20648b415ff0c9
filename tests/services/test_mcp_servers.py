"""BOB as the client of the reference MCP servers."""

import asyncio

import pytest

from tests.support.changes import undo
from tests.support.mcp_entries import Listening, offered, own, settled
from tests.support.model import says
from tests.support.waiting import until


@pytest.fixture
async def everything(request, named, home, proxy, configure):
    """Over HTTP it is reached through the proxy."""
    if request.param == "stdio":
        own(home, all={"command": "mcp-server-everything"})
        yield
        return
    command, path, kind = {
        "http": ("streamableHttp", "mcp", "http"),
        "sse": ("sse", "sse", "sse"),
    }[request.param]
    server = Listening(lambda port: ["env", f"PORT={port}", "mcp-server-everything", command])
    own(home, all={"type": kind, "url": f"http://model.corp.test:{server.port}/{path}"})
    configure(f'[proxy]\nurl = "{proxy.address}"')
    await asyncio.to_thread(proxy.start)
    server.start()
    try:
        await until(server.is_up)
        yield
    finally:
        server.stop()
    assert any(request.startswith("POST http://model.corp.test") for request in proxy.requests)


@pytest.mark.parametrize("everything", ["stdio", "http", "sse"], indirect=True)
async def test_tools_resources_and_prompts_of_server_everything(everything, bob, model):
    assert "is 5" in await bob.use("mcp__all__get-sum", "once", a=2, b=3)
    assert len(offered(model)) >= 12
    assert "image/png" in await bob.use("mcp__all__get-tiny-image", "once")
    slow = "mcp__all__trigger-long-running-operation"
    assert "completed" in await bob.use(slow, "once", duration=0.2, steps=2)
    model.script(says("Sunny."), says("Read."))
    await bob.turn(text="/all:args-prompt Ulm Bavaria")
    await bob.turn(text="@all:architecture.md and @all:demo://resource/dynamic/text/7")
    prompt, mention = model.sent("user")[-2:]
    assert "Ulm, Bavaria" in prompt
    assert "Architecture" in mention and "Resource 7" in mention
    assert (await settled(bob))["all"].state == "running"


async def test_what_server_filesystem_writes_can_be_undone(named, bob, home, workspace):
    own(home, files={"command": "mcp-server-filesystem", "args": ["${workspaceFolder}"]})
    file = workspace / "stock.txt"
    file.write_text("plenty\n")
    assert await bob.use("mcp__files__read_text_file", "once", path=str(file)) == "plenty\n"
    assert "denied" in await bob.use("mcp__files__read_text_file", "once", path=str(home / "x"))
    await bob.use("mcp__files__write_file", "once", path=str(file), content="none\n")
    assert file.read_text() == "none\n"
    await undo(bob)
    assert file.read_text() == "plenty\n"
