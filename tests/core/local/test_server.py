import asyncio
import os
import signal
import subprocess
import sys

import httpx
import pytest

from bob_tui.core.errors import BobError
from bob_tui.core.local.server import EmbeddedServer
from bob_tui.core.redaction import redact
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Profile
from tests.core.local.stand_in import TRAINED_WINDOW, put_on_path, starts
from tests.support.waiting import is_gone, until, wait_until

HOLD_A_SERVER = """
import asyncio, sys
from bob_tui.core.local.server import EmbeddedServer, Folders, Profile
profile = Profile(name="Embedded", endpoint="bob:local", model=sys.argv[1])
server = EmbeddedServer(profile, Folders.locate())
asyncio.run(server.start())
print(flush=True)
input()
"""


@pytest.fixture
def gguf(home, monkeypatch):
    put_on_path(home)
    monkeypatch.setenv("PATH", str(home))
    (home / "my $model.gguf").write_bytes(b"GGUF")
    return home / "my $model.gguf"


@pytest.fixture
async def embedded(gguf):
    servers = []

    def make(model=str(gguf), **more):
        profile = Profile(name="Embedded", endpoint="bob:local", model=model, **more)
        servers.append(EmbeddedServer(profile, Folders.locate()))
        return servers[-1]

    yield make
    for server in servers:
        await server.stop()


async def status_of(served, key):
    async with httpx.AsyncClient(verify=False) as client:
        headers = {"Authorization": f"Bearer {key}"}
        return (await client.get(f"{served.endpoint}/models", headers=headers)).status_code


async def test_it_serves_on_loopback_behind_a_key_until_it_is_stopped(embedded, home, monkeypatch):
    server = embedded()
    with monkeypatch.context() as odd:
        odd.setenv("ALL_PROXY", "odd://value")
        served = await server.start()
    [(pid, arguments)] = starts(home)
    assert arguments[arguments.index("--host") + 1] == "127.0.0.1"
    assert (served.window, served.native_tools) == (32_768, True)
    assert [await status_of(served, key) for key in (served.key, "other")] == [200, 401]
    assert served.key not in str([arguments, served, redact(served.key)])
    await server.stop()
    assert is_gone(pid)
    assert "GET /props" in (home / "bob/logs/local-server.log").read_text()


@pytest.mark.parametrize(("wanted", "window"), [(4096, 4096), (200_000, TRAINED_WINDOW)])
async def test_the_window_is_the_profiles_as_far_as_the_model_goes(embedded, wanted, window):
    assert (await embedded(context_window=wanted).start()).window == window


async def test_callers_share_one_server_even_when_one_is_cancelled(embedded, gguf, home):
    gguf.write_bytes(b"GGUF loading")
    server = embedded()
    first, *others = [asyncio.create_task(server.start()) for _ in range(3)]
    await until(lambda: starts(home))
    first.cancel()
    with pytest.raises(asyncio.CancelledError):
        await first
    gguf.write_bytes(b"GGUF")
    assert await asyncio.gather(*others) == [await server.start()] * 2
    assert len(starts(home)) == 1


async def test_stopping_ends_a_server_that_is_still_loading(embedded, gguf, home):
    gguf.write_bytes(b"GGUF loading")
    server = embedded()
    starting = asyncio.create_task(server.start())
    [(pid, _)] = await until(lambda: starts(home))
    await server.stop()
    assert is_gone(pid)
    with pytest.raises(BobError, match="stopped while it loaded"):
        await starting


async def test_a_server_that_died_is_started_again(embedded, home):
    server = embedded()
    await server.start()
    [(pid, _)] = starts(home)
    os.kill(pid, signal.SIGKILL)
    await until(lambda: is_gone(pid))
    served = await server.start()
    assert await status_of(served, served.key) == 200


async def test_a_server_that_never_loads_is_ended(embedded, gguf, home, monkeypatch):
    monkeypatch.setattr("bob_tui.core.local.server._LOAD_SECONDS", 0.3)
    gguf.write_bytes(b"GGUF loading")
    with pytest.raises(BobError, match="it took over"):
        await embedded().start()
    assert all(is_gone(pid) for pid, _ in starts(home))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"GGUF unknown", "unknown model architecture: 'future'.*~/bob/logs/local-server.log"),
        (b"GGUF huge", "lack of memory"),
    ],
)
async def test_a_failed_start_gives_its_cause_and_can_be_repeated(embedded, gguf, content, cause):
    gguf.write_bytes(content)
    server = embedded()
    with pytest.raises(BobError, match=cause):
        await server.start()
    gguf.write_bytes(b"GGUF")
    assert (await server.start()).endpoint.startswith("http://127.0.0.1:")


async def test_what_is_missing_leads_to_bob_local(embedded, gguf, home):
    with pytest.raises(BobError, match="not downloaded; run bob local acme/Coder:Q8_0"):
        await embedded("acme/Coder:Q8_0").start()
    gguf.unlink()
    with pytest.raises(BobError, match=r"There is no file.*bob local"):
        await embedded().start()
    (home / "llama-server").unlink()
    with pytest.raises(BobError, match=r"Nothing is installed.*run bob local"):
        await embedded().start()


def test_the_server_dies_with_a_bob_that_is_killed(gguf, home):
    command = [sys.executable, "-c", HOLD_A_SERVER, gguf]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bob:
        bob.stdout.readline()
        [(pid, _)] = starts(home)
        assert not is_gone(pid)
        bob.kill()
    wait_until(lambda: is_gone(pid))
