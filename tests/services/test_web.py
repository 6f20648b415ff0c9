"""The web tools against a real searx, and through a real tinyproxy.

Only SearXNG can turn JSON off, so its 403 is tested against a stand-in with the other providers.
"""

import asyncio
import os
import socket
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.core.network.servers import free_port, secure
from tests.support.waiting import wait_until
from tests.support.web_site import WEB_ON, Site, answer, as_json, redirect

EXAMPLE_SETTINGS = Path("/usr/share/doc/searx/examples/settings.yml")
HIT = {"url": "https://docs.example/totals", "title": "Tax & totals", "text": "Round once."}


def hits_for(request):
    if "broken" in request.fields["q"]:
        return answer("Down", 500)
    return as_json({"items": [] if "nothing" in request.fields["q"] else [HIT]})


@pytest.fixture
def site(named):
    with Site() as site:
        site.pages["/hits.json"] = hits_for
        yield site


@pytest.fixture
def searx(site, home, configure):
    """Its one engine asks the site."""
    port, settings = free_port(), yaml.safe_load(EXAMPLE_SETTINGS.read_text())
    settings["server"] |= {"secret_key": "for tests", "bind_address": "127.0.0.1", "port": port}
    settings["engines"] = [
        {
            "name": "local",
            "shortcut": "lo",
            "engine": "json_engine",
            "categories": "general",
            "enable_http": True,
            "search_url": site.url + "/hits.json?q={query}",
            "timeout": 20,
            "results_query": "items",
            "url_query": "url",
            "title_query": "title",
            "content_query": "text",
        }
    ]
    (home / "searx.yml").write_text(yaml.safe_dump(settings))
    environment = os.environ | {"SEARX_SETTINGS_PATH": str(home / "searx.yml")}
    process = subprocess.Popen(["searx-run"], env=environment)

    def is_listening():
        assert process.poll() is None, "searx has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(is_listening)
        configure(f'{WEB_ON}provider = "searxng"\nsearxngUrl = "127.0.0.1:{port}"')
        yield
    finally:
        process.kill()
        process.wait()


async def test_searx_finds_or_finds_nothing_or_fails(searx, site, bob):
    for query in ('c++ "a&b" é', "bash !! history", "!!g totals"):
        found = await bob.use("web_search", query=query)
        assert found.endswith("1. Tax & totals\nhttps://docs.example/totals\nRound once.")
    assert site.seen[0].fields["q"] == 'c++ "a&b" é'
    assert (await bob.use("web_search", query="nothing")).startswith("No results.")
    assert "engines failed: local" in await bob.use("web_search", query="broken")


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_fetch_goes_through_the_proxy(site, proxy, private_ca, configure, bob, scheme):
    if scheme == "https":
        secure(site, private_ca.issue_cert("model.corp.test"))
    host = f"model.corp.test:{site.server_port}"
    site.pages["/old"], site.pages["/new"] = redirect("/new"), answer("<main><a href=a>A</a>")
    configure(f'{WEB_ON}[proxy]\nurl = "dev:pw@{proxy.address}"\nautoFallback = true')
    await asyncio.to_thread(proxy.start, "BasicAuth dev pw")

    # The name is new, and then turns out to be loopback.
    told = await bob.use("fetch_webpage", "once", "once", url=f"{scheme}://{host}/old")
    assert told.endswith(f"[A]({scheme}://{host}/a)")
    plain = [f"GET http://{host}/old", f"GET http://{host}/new"]
    assert proxy.requests == (plain if scheme == "http" else [f"CONNECT {host}"] * 2)

    proxy.stop()
    assert await bob.use("fetch_webpage", url=f"{scheme}://{host}/new") == told
    assert [seen.headers["Proxy-Authorization"] for seen in site.seen] == [None] * 3
