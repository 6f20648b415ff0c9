import os
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import trustme

from bob_tui import __version__
from bob_tui.core.settings.model import ProxySettings
from tests.core.network.servers import free_port
from tests.support.waiting import until


def as_proxy(_):
    return 200, {}, "proxied"


def through(port, **more):
    return ProxySettings(url=f"127.0.0.1:{port}", **more)


async def test_changed_settings_reach_a_client_already_handed_out(network, get, serve, routes):
    url, proxy = f"http://api.test:{serve().port}/", serve(as_proxy)
    assert (await get(url)).text == "ok"
    network.configure(ProxySettings(url=f"me:p%40ss@127.0.0.1:{proxy.port}"))
    assert [(await get(url)).text for _ in range(2)] == ["proxied"] * 2
    network.configure(ProxySettings())
    assert (await get(url)).text == "ok"
    assert routes == ["proxy", ""]
    assert proxy.seen[0].target == url
    assert proxy.seen[0].headers["Proxy-Authorization"] == "Basic bWU6cEBzcw=="
    assert proxy.seen[0].headers["User-Agent"] == f"bob-tui/{__version__}"


async def test_each_hop_of_a_redirect_is_routed_by_itself(network, get, serve):
    local = serve(lambda _: (302, {"Location": "http://cdn.test/file"}, ""))
    proxy = serve(as_proxy)
    network.configure(through(proxy.port))
    response = await get(f"http://localhost:{local.port}/", follow_redirects=True)
    assert response.text == "proxied"
    assert [seen.target for seen in proxy.seen] == ["http://cdn.test/file"]


@pytest.mark.parametrize("value", ["socks5://127.0.0.1:1", "http://[", "a b", "http://a:port"])
async def test_odd_variables_never_break_a_local_server(get, serve, monkeypatch, value):
    for name in ("ALL_PROXY", "http_proxy", "NO_PROXY", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, value)
    assert (await get(f"http://127.0.0.1:{serve().port}/")).text == "ok"


async def test_a_long_read_timeout_does_not_lengthen_connecting(get, serve):
    response = await get(f"http://127.0.0.1:{serve().port}/", timeout=None)
    timeouts = response.request.extensions["timeout"]
    assert (timeouts["connect"], timeouts["read"]) == (15, None)


async def test_a_lost_proxy_is_bypassed_at_once_and_left_alone_for_the_interval(
    network, get, serve, routes
):
    url, proxy = f"http://api.test:{serve().port}/", serve(as_proxy)
    network.configure(through(proxy.port, auto_fallback=True))
    assert (await get(url)).text == "proxied"
    proxy.stop()
    assert (await get(url)).text == "ok"
    serve(as_proxy, port=proxy.port)
    assert (await get(url)).text == "ok"
    assert routes == ["proxy", "direct"]


async def test_a_proxy_that_is_back_is_used_after_the_interval(network, get, serve, routes):
    url, port = f"http://api.test:{serve().port}/", free_port()
    network.configure(through(port, auto_fallback=True, recheck_interval_minutes=1e-9))
    assert (await get(url)).text == "ok"
    serve(as_proxy, port=port)
    assert (await get(url)).text == "proxied"
    assert routes == ["direct", "proxy"]


async def test_a_name_lookup_that_hangs_counts_as_an_unreachable_proxy(network, get, serve, names):
    network.configure(ProxySettings(url="hanging.invalid", auto_fallback=True, check_timeout_ms=20))
    assert (await get(f"http://api.test:{serve().port}/")).text == "ok"
    await until(lambda: "hanging.invalid" in names.asked)


async def test_the_check_of_the_proxy_waits_as_long_as_it_is_told(network, get, serve, monkeypatch):
    port, waits, connect = serve(as_proxy).port, [], socket.create_connection
    monkeypatch.setattr(
        socket, "create_connection", lambda to, wait, **_: waits.append(wait) or connect(to, wait)
    )
    network.configure(through(port, auto_fallback=True, check_timeout_ms=25_000))
    assert ((await get("http://api.test/")).text, waits[0]) == ("proxied", 25)


async def test_only_a_proxys_plain_connection_is_not_used_again(network, get, serve):
    server, proxy = serve(), serve(as_proxy)
    network.configure(through(proxy.port))
    await get("http://api.test/")
    await get(f"http://127.0.0.1:{server.port}/")
    assert [each.seen[0].headers["Connection"] for each in (proxy, server)] == [
        "close",
        "keep-alive",
    ]


async def test_without_fallback_nothing_goes_round_the_proxy(network, get, serve):
    server = serve()
    network.configure(through(free_port()))
    with pytest.raises(httpx.ConnectError):
        await get(f"http://api.test:{server.port}/")
    assert not server.seen


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
async def test_ssl_cert_file_as_people_save_it(get, serve, home, monkeypatch, start):
    authority = trustme.CA()
    (home / "ca.pem").write_bytes(start + authority.cert_pem.bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setenv("SSL_CERT_FILE", "~/ca.pem ")
    server = serve(certificate=authority.issue_cert("api.test"))
    assert (await get(f"https://api.test:{server.port}/")).text == "ok"


async def test_a_proxy_may_itself_speak_tls(network, get, serve, home, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(home / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca.pem"))
    proxy = serve(as_proxy, certificate=authority.issue_cert("proxy.test"))
    network.configure(ProxySettings(url=f"https://proxy.test:{proxy.port}"))
    assert (await get("http://api.test/")).text == "proxied"


async def test_proxy_problems_for_the_doctor(network, serve, monkeypatch):
    url, port = "https://api.test/", free_port()
    assert await network.proxy_problem(url) == ""
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    assert "The proxy in ALL_PROXY cannot be used" in await network.proxy_problem(url)
    network.configure(through(port))
    assert "(connection refused); connect to its network" in await network.proxy_problem(url)
    network.configure(through(port, auto_fallback=True))
    assert "so BOB connects directly" in await network.proxy_problem(url)
    serve(port=port)
    assert await network.proxy_problem(url) == ""


async def test_other_programs_are_sent_the_same_way(network, monkeypatch):
    def proxy_variables():
        return {k: v for k, v in network.subprocess_environment().items() if k.endswith("_PROXY")}

    monkeypatch.setenv("ALL_PROXY", "socks5://other:1")
    monkeypatch.setenv("no_proxy", "a; b")
    port = free_port()
    network.configure(through(port))
    assert proxy_variables() == {
        "HTTP_PROXY": f"http://127.0.0.1:{port}",
        "HTTPS_PROXY": f"http://127.0.0.1:{port}",
        "NO_PROXY": "a,b,localhost,127.0.0.1,::1,169.254.169.254",
    }
    network.configure(through(port, auto_fallback=True))
    assert proxy_variables() == {}
    assert "HTTPS_PROXY" not in os.environ


async def test_other_programs_trust_the_private_authority_and_the_public_ones(
    network, home, monkeypatch
):
    trustme.CA(organization_name="Private").cert_pem.write_to_path(home / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca.pem"))
    bundle = network.subprocess_environment()["REQUESTS_CA_BUNDLE"]
    trusted = ssl.create_default_context(cafile=bundle).get_ca_certs()
    assert len(trusted) > 1
    assert any((("organizationName", "Private"),) in ca["subject"] for ca in trusted)
    await network.aclose()
    assert not Path(bundle).exists()
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "mine.pem")
    assert network.subprocess_environment()["REQUESTS_CA_BUNDLE"] == "mine.pem"


def test_libraries_load_only_when_needed(serve):
    script = f"""
import asyncio, sys
import bob_tui.core.credentials.entra
from bob_tui.core.network.client import Network, ProxySettings
assert not {{"httpx", "azure"}} & sys.modules.keys()
asyncio.run(Network(ProxySettings()).client().get("http://127.0.0.1:{serve().port}/"))
assert "truststore" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
