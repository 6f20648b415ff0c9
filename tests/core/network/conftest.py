import asyncio
from contextlib import ExitStack

import pytest

from bob_tui.core.network.client import Network
from bob_tui.core.settings.model import ProxySettings
from tests.core.network.servers import Names, Server


@pytest.fixture(autouse=True)
def names(monkeypatch):
    names = Names(monkeypatch)
    yield names
    names.released.set()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Server(*arguments, **options))


@pytest.fixture
def routes():
    return []


@pytest.fixture
async def network(routes):
    network = Network(ProxySettings(), routes.append)
    yield network
    await network.aclose()


@pytest.fixture(params=["shared", "blocking"])
def get(request, network):
    """A GET through each kind of client, which is handed out before the test changes anything."""
    if request.param == "shared":
        yield network.client().get
        return
    with network.blocking_client() as client:
        yield lambda url, **options: asyncio.to_thread(client.get, url, **options)
