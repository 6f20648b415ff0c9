"""Starting, waiting for, failing and ending MCP servers."""

import os

import pytest

from bob_tui.core import commands, events, queries
from bob_tui.core.errors import UsageError
from bob_tui.core.mcp_queries import (
    ConfirmMcpServer,
    DescribeMcpServer,
    ListMcpServers,
    RestartMcpServer,
    StopMcpServer,
)
from tests.support.mcp_entries import (
    CRASHES,
    HANGS,
    MISSING,
    name_servers,
    offered,
    own,
    servers_when,
    settled,
    shop,
    starts,
)
from tests.support.model import says
from tests.support.waiting import is_gone, until

WAIT = "bob_tui.core.agent.mcp_desk.FIRST_WAIT_SECONDS"


async def chat(bob):
    bob.model.script(says("Done."))
    assert (await bob.turn()).ending == "completed"
    return offered(bob.model)


async def test_each_server_has_its_true_state_and_none_holds_another_up(bob, home):
    own(home, slow=HANGS, crashes=CRASHES, missing=MISSING, shop=shop())
    await bob.start(can_ask=True)
    wanted = ["starting", "failed", "failed", "running"]
    servers = await servers_when(bob, lambda s: [each.state for each in s.values()] == wanted)
    assert servers["crashes"].reason == "It exited with code 1. It last said: no database"
    assert '"no-such-program" was not found' in servers["missing"].reason
    assert servers["shop"].summary == "running, 8 tools, 1 prompt, 3 resources"
    assert "no database" in await bob.ask(DescribeMcpServer(servers["crashes"].key))
    described = await bob.ask(DescribeMcpServer(servers["shop"].key))
    assert "listening with no token" in described and "(stdout) Welcome" in described
    assert sum("failed" in notice for notice in await bob.notices()) == 2


async def test_the_first_request_waits_with_a_notice(bob, home):
    own(home, shop=shop())
    assert "mcp__shop__echo" in await chat(bob)
    assert "Waiting up to 10s for the MCP server shop." in await bob.notices()


async def test_a_late_server_is_awaited_once_and_joins_a_later_turn(bob, home, monkeypatch):
    monkeypatch.setattr(WAIT, 0.01)
    os.mkfifo(home / "gate")
    own(home, shop=shop(WAIT_FOR=str(home / "gate")))
    assert await chat(bob) == await chat(bob) == []
    notices = await bob.notices()
    assert sum(notice.startswith("Waiting") for notice in notices) == 1
    assert "BOB goes on without the MCP server shop, still starting." in notices
    (home / "gate").write_text("")
    await settled(bob)
    assert "mcp__shop__echo" in await chat(bob)


async def test_an_interrupt_skips_the_wait(bob, home, monkeypatch):
    monkeypatch.setattr(WAIT, 600)
    own(home, slow=HANGS)
    await bob.submit()
    while "MCP" not in (await bob.next(events.StatusChanged)).status.waiting:
        pass
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    assert await chat(bob) == []


async def test_a_server_that_never_answers_fails_in_the_end(bob, home, monkeypatch):
    monkeypatch.setattr("bob_tui.core.integrations.mcp.server.START_SECONDS", 0.05)
    own(home, slow=HANGS)
    await bob.start()
    assert (await settled(bob))["slow"].reason == "It did not answer within 0.05s."


async def test_a_server_that_dies_in_a_call_is_reported_and_can_be_restarted(bob, home):
    own(home, shop=shop())
    told = await bob.use("mcp__shop__die", "once")
    assert "may have acted on the request. It exited with code 3." in told
    server = (await settled(bob))["shop"]
    assert server.state == "failed" and await chat(bob) == []
    await bob.ask(RestartMcpServer(server.key))
    assert await bob.use("mcp__shop__echo", "once", text="back") == "back"


async def test_a_stopped_server_stays_stopped(bob, home):
    own(home, shop=shop())
    await bob.start()
    await bob.ask(StopMcpServer((await settled(bob))["shop"].key))
    assert await chat(bob) == []
    assert [is_gone(pid) for pid in starts(home)] == [True]


async def test_servers_outlast_a_chat_but_not_bob(bob, home):
    own(home, shop=shop())
    await chat(bob)
    await bob.ask(queries.NewSession())
    assert await chat(bob)
    [pid] = starts(home)
    await bob.close()
    assert is_gone(pid)


async def test_servers_follow_their_file(bob, home):
    assert await chat(bob) == []
    own(home, shop=shop())
    assert "mcp__shop__echo" in await chat(bob)
    own(home, shop=shop() | {"disabled": True})
    assert await chat(bob) == []
    await until(lambda: is_gone(starts(home)[0]))


async def test_a_broken_file_is_named_once(bob, home):
    (home / "bob/mcp.json").write_text('{"mcpServers": {"shop": }')
    await chat(bob)
    await chat(bob)
    [notice] = await bob.notices()
    assert "mcp.json is skipped: it is not valid JSON (line 1" in notice


@pytest.mark.parametrize("file", [".mcp.json", ".bob/mcp.json"])
async def test_a_projects_server_needs_trust_and_then_an_answer(bob, home, workspace, file):
    name_servers(workspace / file, shop=shop())
    await bob.start(can_ask=True)
    assert await chat(bob) == [] and not (await bob.ask(ListMcpServers())).servers
    bob.send(commands.SetTrust(True))
    while (await bob.next(events.StatusChanged)).status.question != "servers":
        pass
    assert await chat(bob) == [] and not starts(home)
    [server] = (await bob.ask(ListMcpServers())).unconfirmed
    await bob.ask(ConfirmMcpServer(server.key, True))
    assert await chat(bob) and not (await bob.snapshot()).status.question
    bob.send(commands.SetTrust(False))
    await until(lambda: is_gone(starts(home)[0]))


async def test_the_trust_flag_covers_only_the_entry_that_it_first_finds(bob, home, workspace):
    name_servers(workspace / ".mcp.json", shop=shop())
    await bob.start(trust=True)
    assert await chat(bob)
    before = (await settled(bob))["shop"]
    name_servers(workspace / ".mcp.json", shop=shop(LD_PRELOAD="pulled.so"))
    await bob.start(trust=True)
    assert await chat(bob) == [] and len(starts(home)) == 1
    assert any("new or changed in .mcp.json" in notice for notice in await bob.notices())
    with pytest.raises(UsageError, match="has changed meanwhile"):
        await bob.ask(ConfirmMcpServer(before.key, True))


async def test_a_declined_server_is_not_asked_about_again(bob, home, workspace):
    await bob.start(trust=True)
    name_servers(workspace / ".mcp.json", shop=shop())
    await bob.ask(ConfirmMcpServer((await settled(bob))["shop"].key, False))
    assert not (await bob.start(can_ask=True)).status.question
    assert (await settled(bob))["shop"].state == "declined" and not starts(home)


async def test_a_project_takes_a_name_only_once_it_is_confirmed(bob, home, workspace):
    own(home, shop=shop())
    await bob.start(trust=True)
    name_servers(workspace / ".mcp.json", Shop=shop())
    servers = await settled(bob)
    assert (servers["Shop"].state, servers["shop"].state) == ("unconfirmed", "running")
    await bob.ask(ConfirmMcpServer(servers["Shop"].key, True))
    servers = await settled(bob)
    assert (servers["Shop"].state, servers["shop"].state) == ("running", "off")


async def test_a_slip_in_the_file_stops_no_server(bob, home):
    own(home, shop=shop(), off=shop() | {"enabled": False})
    tools = await chat(bob)
    (home / "bob/mcp.json").write_text("{")
    assert await chat(bob) == tools and len(starts(home)) == 1
    assert (await bob.notices())[-1].endswith("Its servers stay as they were.")


async def test_a_list_that_fails_is_named(bob, home, monkeypatch):
    monkeypatch.setattr("bob_tui.core.integrations.mcp.link.EXTRAS_SECONDS", 0.01)
    own(home, slow=shop(SLOW_LIST=1), bad=shop(BAD_TOOL=1))
    assert "mcp__slow__echo" in await chat(bob)
    servers = await settled(bob)
    assert "Its resources are left out" in await bob.ask(DescribeMcpServer(servers["slow"].key))
    assert "inputSchema: Field required" in servers["bad"].reason
