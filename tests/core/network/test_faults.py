import socket
import threading
from datetime import datetime

import httpx
import pytest
import trustme

from bob_tui.core.network.faults import explain_network, is_lasting
from bob_tui.core.settings.model import ProxySettings
from tests.core.network.servers import free_port


@pytest.fixture
def fault(get):
    async def fail(origin, **options):
        url = f"{origin}/v1?key=SECRET"
        with pytest.raises(httpx.HTTPError) as caught:
            await get(url, **options)
        said = explain_network(caught.value, url)
        assert "SECRET" not in said
        return said, is_lasting(caught.value)

    return fail


@pytest.fixture
def authority(home, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(home / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca.pem"))
    return authority


async def test_a_closed_port(fault):
    host = f"localhost:{free_port()}"
    assert await fault(f"http://me:SECRET@{host}") == (
        f"Cannot reach {host} (connection refused); start the server, or correct the URL.",
        False,
    )


async def test_an_unknown_name(fault):
    said, lasting = await fault("https://typo.invalid")
    assert said.startswith("Cannot reach typo.invalid (its name was not found); check its spelling")
    assert not lasting


async def test_a_failed_redirect_names_the_host_that_failed(fault, serve):
    server = serve(lambda _: (302, {"Location": "http://cdn.invalid/?sig=SECRET"}, ""))
    said, _ = await fault(f"http://api.test:{server.port}", follow_redirects=True)
    assert said.startswith("Cannot reach cdn.invalid")


async def test_an_answer_cut_short(fault, serve):
    host = f"api.test:{serve(lambda _: (200, {'Content-Length': 99}, 'cut')).port}"
    assert await fault(f"http://{host}") == (
        f"The connection to {host} broke before the answer was complete; try again.",
        False,
    )


async def test_a_handshake_cut_short_is_worth_another_try(fault):
    def hang_up():
        with listener.accept()[0] as connection:
            connection.recv(65536)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up, daemon=True).start()
        said, lasting = await fault(f"https://api.test:{listener.getsockname()[1]}")
    assert said.endswith("broke while it was being secured; try again.")
    assert not lasting


async def test_a_header_that_cannot_be_sent_is_not_quoted(fault, serve):
    said, lasting = await fault(f"http://api.test:{serve().port}", headers={"key": "SECRET\n"})
    assert "cannot be sent" in said
    assert lasting


async def test_each_fault_of_tls_has_its_own_fix(fault, serve, authority):
    past = {"not_before": datetime(2001, 1, 1), "not_after": datetime(2002, 1, 1)}
    for certificate, expected in [
        (trustme.CA().issue_cert("api.test"), "or name its file in SSL_CERT_FILE."),
        (authority.issue_cert("other.test"), "is for another name; use that name in the URL."),
        (authority.issue_cert("api.test", **past), "(certificate has expired); check this machine"),
    ]:
        said, lasting = await fault(f"https://api.test:{serve(certificate=certificate).port}")
        assert expected in said
        assert lasting


async def test_https_to_a_plain_port(fault):
    def refuse():
        with listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, daemon=True).start()
        host = f"api.test:{listener.getsockname()[1]}"
        assert await fault(f"https://{host}") == (
            f"{host} does not speak HTTPS on that port; write http://, or correct the port.",
            True,
        )


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "cannot be read"), ("<html>", "holds no PEM"), ("", "no PEM")]
)
async def test_a_bad_ssl_cert_file(fault, home, monkeypatch, content, cause):
    if content is not None:
        (home / "ca.pem").write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca.pem"))
    said, lasting = await fault("https://api.test")
    assert said.startswith(f"SSL_CERT_FILE names {home}/ca.pem")
    assert cause in said
    assert lasting


@pytest.mark.parametrize("value", ["socks5://me:SECRET@a.test:1", "me:1/SECRET@a.test", "http://["])
async def test_an_unusable_proxy_names_its_variable(fault, monkeypatch, routes, value):
    monkeypatch.setenv("all_proxy", value)
    said, lasting = await fault("https://api.test")
    assert said.startswith("The proxy in all_proxy cannot be used")
    assert (lasting, routes) == (True, [])


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_an_unreachable_proxy_is_not_blamed_on_the_server(fault, monkeypatch, scheme):
    proxy = f"proxy.test:{free_port()}"
    monkeypatch.setenv("ALL_PROXY", f"me:SECRET@{proxy}")
    assert await fault(f"{scheme}://api.test") == (
        f"Cannot reach the proxy http://{proxy} (connection refused); connect to its network, "
        "correct ALL_PROXY, or turn on proxy.autoFallback.",
        False,
    )


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize(
    ("status", "user", "expected", "lasts"),
    [
        (407, "", "wants credentials (HTTP 407); write proxy.url as", True),
        (407, "me:SECRET@", "refused the user name and password", True),
        (403, "", "would not connect to api.test (HTTP 403 Forbidden)", True),
        (503, "", "would not connect to api.test (HTTP 503", False),
    ],
)
async def test_a_proxy_that_refuses(fault, network, serve, scheme, status, user, expected, lasts):
    proxy = serve(lambda _: (status, {"Server": "squid"}, ""))
    network.configure(ProxySettings(url=f"{user}proxy.test:{proxy.port}", auto_fallback=True))
    said, lasting = await fault(f"{scheme}://api.test")
    assert expected in said
    assert lasting is lasts
