"""Servers of the newest protocol, on stdio and over Streamable HTTP."""

import sys

import pytest

from tests.support import mcp_sdk_program
from tests.support.mcp_entries import Listening, own, servers_when, settled
from tests.support.model import says
from tests.support.waiting import until

pytestmark = pytest.mark.slow

PROGRAM = mcp_sdk_program.__file__
SIGNED_IN = {"Authorization": "Bearer ${TILL_TOKEN}"}


@pytest.fixture
async def till(monkeypatch):
    monkeypatch.setenv("TILL_TOKEN", mcp_sdk_program.TOKEN)
    till = Listening(lambda port: [sys.executable, PROGRAM, str(port)])
    till.url = f"http://127.0.0.1:{till.port}/mcp"
    till.start()
    try:
        await until(till.is_up)
        yield till
    finally:
        till.stop()


async def use_everything(bob):
    assert await bob.use("mcp__till__add", "once", a=2, b=3) == "5"
    bob.model.script(says("Hello."), says("Open."))
    await bob.turn(text="/till:greet the first customer")
    await bob.turn(text="Open? @till:hours")
    prompt, question = bob.model.sent("user")[-2:]
    assert prompt == "Greet the first customer." and "nine to five" in question


async def test_on_stdio(bob, home):
    own(home, till={"command": sys.executable, "args": [PROGRAM]})
    await use_everything(bob)


async def test_over_http_and_again_after_an_outage(bob, home, till):
    own(home, till={"url": till.url, "headers": SIGNED_IN})
    await use_everything(bob)
    till.stop()
    await servers_when(bob, lambda servers: servers["till"].state == "failed")
    assert "server is down" in await bob.use("mcp__till__add", a=1, b=1)
    assert sum("failed" in notice for notice in await bob.notices()) == 1
    till.start()
    await until(till.is_up)
    assert await bob.use("mcp__till__add", "once", a=1, b=1) == "2"


async def test_each_fault_of_a_remote_server_is_named(bob, home, till):
    own(
        home,
        unsigned={"url": till.url},
        misplaced={"url": f"{till.url}x", "headers": SIGNED_IN},
        absent={"url": f"http://127.0.0.1:{Listening(str).port}/mcp"},
        unset={"url": till.url, "headers": {"Authorization": "Bearer ${NO_TOKEN}"}},
        split={"url": till.url, "headers": {"X-A": "a\r\nX-B: b"}},
        odd={"url": "file:///etc/hostname"},
    )
    await bob.start()
    reasons = {name: server.reason for name, server in (await settled(bob)).items()}
    assert "HTTP 401; give it a token in headers" in reasons["unsigned"]
    assert "HTTP 404; check the path" in reasons["misplaced"]
    assert "127.0.0.1" in reasons["absent"]
    assert "set the variable NO_TOKEN" in reasons["unset"]
    assert "only printable ASCII" in reasons["split"]
    assert "such as https://" in reasons["odd"]
