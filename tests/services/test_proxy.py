"""The real program behind a real tinyproxy."""

import pytest

from tests.core.network.servers import secure
from tests.support.model import says
from tests.support.terminal import ENTER

KEYLESS = 'authMethod = "none"\n'


@pytest.fixture(params=["http", "https"])
def endpoint(request, model, host, private_ca):
    if request.param == "https":
        secure(model, private_ca.issue_cert("model.corp.test"))
    return f"{request.param}://{host}/v1"


def test_a_chat_goes_on_while_the_proxy_stops_and_comes_back(proxy, model, host, configure, start):
    settings = f'url = "{proxy.address}"\nautoFallback = true\nrecheckIntervalMinutes = 0.0001'
    configure(f"{KEYLESS}[proxy]\n{settings}", f"http://{host}/v1")
    model.script(says("First."), says("Second."), says("Third."))
    proxy.start()
    terminal = start()

    terminal.press("one", ENTER)
    terminal.see("First.", "via proxy")
    proxy.stop()
    terminal.press("two", ENTER)
    terminal.see("Second.", "proxy bypassed")
    proxy.start()
    terminal.press("three", ENTER)
    terminal.see("Third.", "via proxy")

    assert ["tinyproxy" in headers.get("Via", "") for headers in model.headers] == [1, 0, 1]
    assert model.sent("user") == ["one", "two", "three"]


def test_an_answer_cut_by_the_proxys_end_arrives_once(
    proxy, model, host, private_ca, configure, start
):
    secure(model, private_ca.issue_cert("model.corp.test"))
    settings = f'url = "{proxy.address}"\nautoFallback = true'
    configure(f"{KEYLESS}[proxy]\n{settings}", f"https://{host}/v1")
    model.script(says("It begins ", model.hold()), says("It begins and ends."))
    proxy.start()
    terminal = start()

    terminal.press("one", ENTER)
    terminal.see("It begins", "via proxy")
    proxy.stop()
    terminal.see("It begins and ends.", "proxy bypassed")

    assert terminal.text.count("It begins") == 1
    assert set(proxy.requests) == {f"CONNECT {host}"}


def test_a_proxy_that_wants_a_password(proxy, model, endpoint, configure, ask, monkeypatch):
    configure(KEYLESS, endpoint)
    model.script(says("Through."))
    proxy.start("BasicAuth dev right-password")

    def ask_as(user):
        monkeypatch.setenv("all_proxy", f"{user}{proxy.address}")
        return ask()

    assert f"The proxy http://{proxy.address} wants credentials" in ask_as("").stderr
    refused = ask_as("dev:wrong-password@")
    assert "refused the user name and password" in refused.stderr
    assert "wrong-password" not in refused.stderr
    assert ask_as("dev:right%2Dpassword@").stdout == "Through.\n"


def test_loopback_and_no_proxy_go_past_it(proxy, model, host, configure, ask, monkeypatch):
    model.script(says("Local."), says("Exempt."))
    proxy.start()
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    assert ask().stdout == "Local.\n"
    configure(KEYLESS, f"http://{host}/v1")
    monkeypatch.setenv("NO_PROXY", "other, .corp.test")
    assert ask().stdout == "Exempt.\n"
    assert proxy.requests == []
