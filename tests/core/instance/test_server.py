import asyncio
import os
import socket
import tempfile
from contextlib import AsyncExitStack, aclosing, closing
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bob_tui.core import commands, events, queries
from bob_tui.core.bus import Bus
from bob_tui.core.errors import BobError, KeyNeeded, ProviderError, UsageError
from bob_tui.core.instance import attachment, calling, protocol, registry, sockets
from bob_tui.core.instance.remote import remote_client
from bob_tui.core.instance.server import Server, snapshot_of
from bob_tui.core.limits import MB
from bob_tui.core.logs import TRACE, log
from bob_tui.core.state import Status
from bob_tui.core.storage import lock
from tests.support.model import call, says
from tests.support.waiting import until


class Stage:
    """A client whose events and answers are the test's to choose."""

    def __init__(self):
        self.published = 0
        self.bus = Bus(lambda: events.Snapshot(Status(context_tokens=self.published)))
        self.subscribe = self.bus.subscribe
        self.sent = []
        self.send = self.sent.append

    def publish(self, event):
        self.published += 1
        self.bus.publish(event)


@pytest.fixture
async def serve(bob, monkeypatch):
    """Serves a client as the instance "work", until `serve.stop()`."""
    monkeypatch.setattr(lock, "_instance", "")
    async with AsyncExitStack() as stack:

        async def serve(client):
            claim = stack.enter_context(closing(registry.claim("work")))
            server = Server(client, claim, registry.Card("work"))
            await stack.enter_async_context(server.listening())
            return server

        serve.stop = stack.aclose
        yield serve


@pytest.fixture
async def attach(serve):
    async with AsyncExitStack() as stack:

        async def attach():
            _, link = await asyncio.to_thread(calling.attach, "work")
            client = await stack.enter_async_context(remote_client(link, "work"))
            stream = await stack.enter_async_context(aclosing(client.subscribe()))
            assert (await anext(stream)).status.instance == "work"
            return client, stream

        attach.leave = stack.aclose
        yield attach


async def next_of(stream, kind):
    async with asyncio.timeout(30):
        return await anext(event async for event in stream if isinstance(event, kind))


@given(st.text(st.characters(exclude_categories=())))
@example("a\r\n\u2028\udcfc\ud83d\ude00😀")
def test_any_text_crosses_unchanged_on_one_line(text):
    line = protocol.line_of(message := protocol.Answered(1, (events.TextDelta(0, text),)))
    assert (protocol.message_in(line), line.count(b"\n")) == (message, 1)


async def test_an_approval_of_a_file_at_the_limit_crosses_whole(bob, serve, attach, workspace):
    text = ("ä" * 499 + "\n") * 10_000 + "end\n"
    (workspace / "big").write_text(text)
    edit = call("edit_file", path="big", old_text="end", new_text="END")
    bob.model.script(says(call("read_file", path="big", end_line=1)), says(edit), says("Did."))
    await bob.submit()
    asked = await bob.approval()
    await serve(bob.client)
    client, stream = await attach()
    assert (await snapshot_of(client)).approvals == (asked,)
    client.send(commands.ResolveApproval(asked.id, "once"))
    assert (await next_of(stream, events.TurnEnded)).result.answer == "Did."
    older = queries.GetOlderEntries(2)
    assert await client.query(older) == await bob.ask(older) != ()


@pytest.mark.parametrize("kind", [BobError, UsageError, KeyNeeded, ProviderError])
async def test_a_refusal_keeps_its_class_and_remedy(serve, attach, kind):
    class Particular(kind):
        pass

    async def refuse(_):
        raise Particular("No.")

    stage = Stage()
    stage.query = refuse
    await serve(stage)
    client, _ = await attach()
    with pytest.raises(BobError, match=r"^No\.$") as caught:
        await client.query(queries.ListChanges())
    assert (caught.type, caught.value.remedy) == (kind, kind.remedy)


async def test_a_query_can_be_cancelled_and_one_that_is_cut_off_fails(serve, attach):
    stage, asked = Stage(), []

    def hang(_):
        asked.append(asyncio.Future())
        return asked[-1]

    stage.query = hang
    await serve(stage)
    client, stream = await attach()
    first, second = (asyncio.create_task(client.query(queries.ListChanges())) for _ in range(2))
    await until(lambda: len(asked) == 2)
    first.cancel()
    await until(asked[0].cancelled)
    assert not asked[1].done()

    await serve.stop()
    for waiting in (second, anext(stream), client.query(queries.ListChanges())):
        with pytest.raises(BobError, match="was stopped"):
            await waiting


async def test_a_stalled_terminal_costs_little_and_catches_up(serve, attach, monkeypatch):
    monkeypatch.setattr(attachment, "PATIENCE_SECONDS", 0.01)
    stage = Stage()
    server = await serve(stage)
    _, stalled = await asyncio.to_thread(calling.attach, "work")
    stalled.sendall(protocol.line_of(protocol.Subscribe(0)))
    _, keen = await attach()

    async def flood():
        for number in range(12):
            stage.publish(event := events.TextDelta(number, "x" * MB))
            assert await anext(keen) == event
        await until(lambda: len(stage.bus._subscribers) == 2)  # the server's own, and the keen one

    await flood()
    held = sum(writer.transport.get_write_buffer_size() for writer in server._callers)
    assert 0 < held < attachment.BACKLOG_BYTES + 2 * MB

    reader, writer = await asyncio.open_unix_connection(sock=stalled, limit=2 * MB)
    newest = events.Snapshot(Status(context_tokens=12, instance="work"))
    while (await protocol.receive(reader)).event != newest:
        pass
    await flood()
    async with asyncio.timeout(30):
        await serve.stop()
    writer.close()


async def test_a_hand_over_whose_terminal_has_gone_is_finished(serve, attach):
    stage = Stage()
    await serve(stage)
    client, stream = await attach()
    for number in (1, 2):
        client.send(commands.ResolveApproval(number, "terminal"))
    await until(lambda: len(stage.sent) == 2)
    stage.publish(request := events.HandOverRequested(1, "sudo ls", ("sh",)))
    assert await anext(stream) == request

    await attach.leave()
    await until(lambda: len(stage.sent) == 4)
    stage.publish(events.HandOverRequested(2, "sudo ls", ("sh",)))
    await until(lambda: len(stage.sent) == 5)
    assert [(c.approval_id, c.exit_code) for c in stage.sent[2:]] == [(1, 129), (2, 129), (2, 129)]


@pytest.mark.parametrize("shell", ["bash", "sh"])
@pytest.mark.parametrize("at_start", ["", "/old"])
async def test_commands_get_the_newest_ssh_agent(bob, configure, monkeypatch, shell, at_start):
    configure(f'[terminal]\nshell = "{shell}"')
    monkeypatch.setenv("SSH_AUTH_SOCK", at_start)
    if not at_start:
        monkeypatch.delenv("SSH_AUTH_SOCK")
    await bob.start(trust=True, auto_approve=True)

    async def agent_in(terminal):
        told = await bob.use("run_command", command="printenv SSH_AUTH_SOCK", terminal=terminal)
        return told.splitlines()[0]

    await agent_in("open")
    await bob.use("run_command", command="export SSH_AUTH_SOCK=/own", terminal="chose")
    for login in ("/second", "/third"):
        bob.send(commands.SetAgentSocket(login))
        assert [await agent_in(name) for name in ("open", login, "chose")] == [login, login, "/own"]


async def test_the_agent_of_a_login_that_stays_replaces_one_that_left(serve, attach):
    stage = Stage()
    await serve(stage)
    staying, _ = await attach()
    staying.send(commands.SetAgentSocket("/staying"))
    _, link = await asyncio.to_thread(calling.attach, "work")
    async with remote_client(link, "work") as leaving:
        leaving.send(commands.SetAgentSocket("/leaving"))
    await until(lambda: len(stage.sent) == 3)
    assert [command.path for command in stage.sent] == ["/staying", "/leaving", "/staying"]


async def test_secrets_stay_out_of_the_logs_even_in_a_broken_message(
    bob, serve, attach, home, caplog, monkeypatch
):
    monkeypatch.setattr(log, "propagate", True)
    caplog.set_level(TRACE, log.name)
    await bob.start()
    await serve(bob.client)
    client, _ = await attach()
    await client.query(queries.SaveKey("Local", "memory", "sk-sesame-0123456789"))
    _, link = await asyncio.to_thread(calling.attach, "work")
    with link:
        link.sendall(protocol.line_of(queries.Unlock("open sesame"))[:-3] + b"\n")
        assert b"Goodbye" in await asyncio.to_thread(link.recv, 1000)
    written = [path.read_text() for path in (home / "bob").rglob("*.log")]
    assert written
    assert not any("sesame" in text for text in (*written, caplog.text))
    assert await client.query(queries.ListChanges()) == ()


async def test_neither_end_talks_to_another_user(serve, monkeypatch):
    server = await serve(Stage())
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    with pytest.raises(PermissionError, match="another user"):
        sockets.connect(server.card.socket)
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(30)
        link.connect(server.card.socket)
        assert await asyncio.to_thread(link.recv, 100) == b""


def test_in_a_short_home_the_socket_lies_in_its_private_folder(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        monkeypatch.setenv("BOB_HOME", home)
        with closing(registry.claim("work")) as claim, claim.listen() as listener:
            path = Path(listener.getsockname())
            assert path.parent == Path(home, "instances").resolve()
            assert [p.stat().st_mode & 0o777 for p in (path.parent, path)] == [0o700, 0o600]
            assert registry.claim("work") is None
