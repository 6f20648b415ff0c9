import pytest

from bob_tui.core.integrations.web import providers
from bob_tui.core.network.client import Network
from bob_tui.core.settings.model import ProxySettings
from tests.core.network.servers import Names
from tests.support.web_site import Site


@pytest.fixture(autouse=True)
def names(monkeypatch):
    names = Names(monkeypatch)
    yield names
    names.released.set()


@pytest.fixture
def site(monkeypatch):
    with Site() as site:
        for name in providers.ENDPOINTS:
            monkeypatch.setitem(providers.ENDPOINTS, name, f"{site.url}/search")
        yield site


@pytest.fixture
def public(monkeypatch):
    """Answers as the proxy for every http://NAME.example, which no lookup finds."""
    with Site() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", ".test")
        yield proxy


@pytest.fixture
async def network():
    network = Network(ProxySettings())
    yield network
    await network.aclose()
