import asyncio
import gzip
import itertools
import socket
import tracemalloc

import pytest
import trustme

from bob_tui.core.errors import ToolError
from bob_tui.core.integrations.web import download
from bob_tui.core.integrations.web.addresses import typed_target
from bob_tui.core.integrations.web.fetch import fetch
from bob_tui.core.limits import MB
from bob_tui.core.network.transports import ADDRESSES
from bob_tui.core.settings.model import ProxySettings
from tests.core.network.servers import secure
from tests.support.web_site import answer, redirect


@pytest.fixture
def visits():
    return []


@pytest.fixture
def get(network, visits):
    async def permit(visit):
        visits.append(visit)

    return lambda url: fetch(typed_target(url), network, permit)


@pytest.fixture
def served(site, get):
    async def served(*arguments, **options):
        site.pages["/"] = answer(*arguments, **options)
        return (await get(site.url)).text

    return served


@pytest.mark.parametrize(
    "kind", ["application/json", "Text/Plain", "application/octet-stream", "application/xml", ""]
)
async def test_text_passes_through(served, kind):
    text = '{"a":  "<b>é</b>",\r\n\t"b": 1.10}\n'
    assert await served(text, kind=kind) == text


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("\ufeffGrüße".encode(), "text/plain"),
        ("Grüße".encode("latin-1"), 'text/plain; charset="ISO-8859-1"'),
        ("Grüße".encode("utf-16"), "text/plain; charset=utf-16"),
        ("Grüße".encode(), "text/plain; charset=nonsense"),
        ("Grüße".encode(), "text/html; charset=hex"),
        ("\ufeff<!DOCTYPE HTML><P>Grüße".encode(), ""),
        ("<meta charset=windows-1252><p>Grüße".encode("cp1252"), "text/html"),
    ],
)
async def test_encodings(served, body, kind):
    assert await served(body, kind=kind) == "Grüße"


async def test_binaries_are_refused(served, site):
    with pytest.raises(ToolError, match=r"binary file \(application/pdf\)"):
        await served([site.hold], kind="application/pdf")
    with pytest.raises(ToolError, match=r"binary file \(text/html\)"):
        await served(gzip.compress(b"<p>packed"))


async def test_the_size_limit(served, site):
    assert len(await served(b"a" * 10 * MB, kind="text/plain")) == 10 * MB
    with pytest.raises(ToolError, match="limit of 10 MB"):
        await served([site.hold], Content_Length=10 * MB + 1)
    with pytest.raises(ToolError, match="limit of 10 MB"):
        await served(itertools.repeat(b"a" * MB))


async def test_unpacking_stops_at_the_limit(served):
    assert await served(gzip.compress(b"Packed"), Content_Encoding="GZip") == "Packed"
    packed = gzip.compress(b"a" * 20 * MB) * 50
    tracemalloc.start()
    try:
        with pytest.raises(ToolError, match="limit of 10 MB"):
            await served(packed, Content_Encoding="gzip")
        assert tracemalloc.get_traced_memory()[1] < 50 * MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("body", "options", "cause"),
    [
        (gzip.compress(b"text", mtime=0)[:-9], {"Content_Encoding": "gzip"}, "damaged"),
        (b"x", {"Content_Encoding": "gzip, gzip"}, "packed its answer as gzip, gzip"),
        ([b"half"], {"Content_Length": 99}, "broke before the answer was complete"),
        (b"", {"status": 404}, "HTTP 404 Not Found. Check the URL"),
        (b"", {"status": 401}, "needs a sign-in"),
        (b"", {"status": 403, "cf_mitigated": "challenge"}, "bot challenge"),
        (b"", {"status": 429, "Retry_After": 40}, "Too Many Requests. Try again in 40 s"),
    ],
)
async def test_failures_name_their_cause(served, body, options, cause):
    with pytest.raises(ToolError, match=cause):
        await served(body, **options)


async def test_the_time_limit_covers_the_body_and_the_lookup(served, get, site, monkeypatch):
    monkeypatch.setattr(download, "SECONDS", 0.2)
    with pytest.raises(ToolError, match=r"limit of 0\.2 seconds"):
        await served([b"a start", site.hold])
    with pytest.raises(ToolError, match=r"limit of 0\.2 seconds"):
        await get("http://hanging.invalid/")


async def test_the_users_time_does_not_count(site, network, monkeypatch):
    loop, clock = asyncio.get_running_loop(), asyncio.get_running_loop().time

    async def permit_after_an_hour(_):
        monkeypatch.setattr(loop, "time", lambda: clock() + 3600)
        await asyncio.sleep(0)

    assert (await fetch(typed_target(site.url), network, permit_after_an_hour)).text == "Home"


async def test_five_redirects_are_followed_and_no_more(site, get):
    site.pages |= {f"/{n}": redirect(f"{n - 1}") for n in range(1, 7)} | {"/0": answer("There")}
    page = await get(f"{site.url}/5")
    assert (page.url, page.text) == (f"{site.url}/0", "There")
    with pytest.raises(ToolError, match="more than 5 times"):
        await get(f"{site.url}/6")


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("file:///notes.txt", "Only http and https"),
        ("mailto:a@b.example", "Only http and https"),
        ("http://a:b@docs.test/", "user name"),
        ("http://[", "no URL"),
    ],
)
async def test_a_redirect_is_held_to_the_same_rules(site, get, visits, location, cause):
    site.pages["/"] = redirect(location)
    with pytest.raises(ToolError, match=cause):
        await get(site.url)
    assert len(visits) == 1


async def test_the_connection_goes_to_the_address_that_was_judged(site, get, names, visits):
    host = f"wiki.test:{site.server_port}"
    assert (await get(f"http://{host}/")).text == "Home"
    assert names.asked.count("wiki.test") == 1
    assert site.seen[0].headers["Host"] == host
    assert [(v.is_private, v.address) for v in visits] == [(False, ""), (True, "127.0.0.1")]


async def test_a_name_that_was_not_found_is_not_looked_up_again(get, names, network):
    with socket.socket() as absent_proxy:
        absent_proxy.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{absent_proxy.getsockname()[1]}"
        network.configure(ProxySettings(url=url, auto_fallback=True))
        with pytest.raises(ToolError, match=r"docs\.example \(its name was not found\)"):
            await get("http://docs.example/")
    assert names.asked.count("docs.example") == 1


async def test_the_next_address_is_tried(site, network):
    with socket.socket() as deaf:
        try:
            deaf.bind(("127.0.0.2", site.server_port))
        except OSError:
            pytest.skip("this system has one loopback address")
        url, addresses = f"http://wiki.test:{site.server_port}", ["127.0.0.2", "127.0.0.1"]
        async with network.separate_client() as client:
            assert (await client.get(url, extensions={ADDRESSES: addresses})).text == "Home"


async def test_the_certificate_must_be_for_the_name(site, get, home, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(home / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca.pem"))
    secure(site, authority.issue_cert("wiki.test", "127.0.0.1"))
    assert (await get(f"wiki.test:{site.server_port}")).text == "Home"
    with pytest.raises(ToolError, match=r"certificate of other\.test:\d+ is for another name"):
        await get(f"other.test:{site.server_port}")


async def test_a_local_name_that_only_the_proxy_knows_is_private(public, get, visits):
    for name in ("wiki", "wiki.corp.internal", "docs.example"):
        await get(f"http://{name}/")
    assert [visit.host for visit in visits if visit.is_private] == ["wiki", "wiki.corp.internal"]


async def test_an_unanswered_lookup_is_left_to_the_proxy(public, get, monkeypatch):
    monkeypatch.setattr("bob_tui.core.integrations.web.fetch.PROXIED_LOOKUP_SECONDS", 0.01)
    assert (await get("http://hanging.invalid/")).text == "Home"


async def test_no_cookie_is_kept_or_shared(site, get, network):
    site.pages["/model"] = answer(Set_Cookie="model=1")
    site.pages["/start"] = redirect("/", Set_Cookie="web=1")
    await network.client().get(f"{site.url}/model")
    await get(f"{site.url}/start")
    await network.client().get(site.url)
    assert [seen.headers["Cookie"] for seen in site.seen] == [None, None, None, "model=1"]
