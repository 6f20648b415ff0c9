from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import ToolError
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.web import download
from bob_tui.core.integrations.web.providers import PROVIDERS, Hit
from bob_tui.core.integrations.web.search import search
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import WebSettings
from tests.support.web_site import answer, as_json, redirect

KEY, QUERY = "search-key-0123456789", 'c++ "a&b=c" é'
HIT = {"title": "Totals", "url": "https://docs.example/totals"}
DUCKDUCKGO = """<html><body><div id="links" class="results">
<div class="result web-result result--ad"><h2><a href="//duckduckgo.com/l/?uddg=https%3A%2F%2F\
duckduckgo.com%2Fy.js%3Fad_domain%3Dmugs.example">Mugs</a></h2></div>
<div class="result web-result"><h2><a href="https://duckduckgo.com/y.js?ad=1">Cups</a></h2></div>
<div class="result web-result "><h2 class="result__title"><a class="result__a"
 href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fdocs.example%2Fa%3Fb%3Dc%2520d&amp;rut=1">
 Tax &amp; totals</a></h2><a class="result__snippet">The <b>anomaly-modal</b> class</a></div>
<div class="result web-result"><h2><a href="https://b.example/l/">B</a></h2></div>
</div></body></html>"""
BRAVE_REFUSAL = {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID", "detail": "It is invalid."}}


@pytest.fixture
def access(network):
    return Access(network, SecretStore(Folders.locate()), Folders.locate())


@pytest.fixture
def ask(site, access):
    def ask(provider, page, query=QUERY, **settings):
        site.pages["/search"] = page
        settings = {"api_key": KEY, "searxng_url": site.url} | settings
        return search(query, WebSettings(provider=provider, **settings), access)

    return ask


async def test_duckduckgo_links_are_unwrapped_and_adverts_dropped(ask, site):
    assert (await ask("duckduckgo", answer(DUCKDUCKGO))).hits == [
        Hit("Tax & totals", "https://docs.example/a?b=c%20d", "The anomaly-modal class"),
        Hit("B", "https://b.example/l/"),
    ]
    assert (site.seen[0].method, site.seen[0].fields) == ("POST", {"q": QUERY})
    assert KEY not in str(site.seen[0].headers)


async def test_brave(ask, site):
    page = as_json({"type": "search", "web": {"results": [HIT | {"description": "it&#x27;s"}]}})
    assert (await ask("brave", page)).hits == [Hit(**HIT, snippet="it's")]
    assert site.seen[0].fields == {"q": QUERY, "count": "10", "text_decorations": "false"}
    assert site.seen[0].headers["X-Subscription-Token"] == KEY


@pytest.mark.parametrize("wrap", [list, lambda hits: {"code": 200, "data": hits}])
async def test_jinas_hits_carry_their_pages(ask, site, wrap):
    page = as_json(wrap([HIT | {"description": None, "content": "# Totals"}]))
    assert (await ask("jina", page)).hits == [Hit(**HIT, page_text="# Totals")]
    assert site.seen[0].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("path", ["", "/", "/search", "/search/?q=old"])
async def test_searxng_at_any_spelling_of_its_address(ask, site, path):
    page = as_json({"results": [HIT] * 30, "unresponsive_engines": [["bing", "timeout"]]})
    results = await ask("searxng", page, searxng_url=site.url + path)
    assert (len(results.hits), results.caveat) == (10, "These engines failed: bing: timeout.")
    assert site.seen[0].fields == {"q": QUERY, "format": "json"}
    assert KEY not in str(site.seen[0].headers)


@pytest.mark.parametrize(
    ("provider", "page"),
    [
        ("duckduckgo", answer('<div class="result result--no-result">No results.</div>')),
        ("brave", as_json({"type": "search"})),
        ("jina", as_json({"message": "No search results available for query x"}, 422)),
        ("searxng", as_json({"results": [], "unresponsive_engines": []})),
    ],
)
async def test_no_results(ask, provider, page):
    assert (await ask(provider, page)).hits == []


@pytest.mark.parametrize(
    ("provider", "page", "cause"),
    [
        ("duckduckgo", answer("", 202), "for a bot"),
        ("duckduckgo", answer('<form id="challenge-form"></form>'), "for a bot"),
        ("duckduckgo", answer('<div class="anomaly-modal x">Ducks?</div>'), "for a bot"),
        ("brave", as_json(BRAVE_REFUSAL, 422), "refused the key.*webSearch.apiKey"),
        ("brave", as_json({"error": {"detail": "Too many words"}}, 422), "Too many words"),
        ("jina", as_json({}, 401), "refused the key"),
        ("jina", as_json({"message": f"{KEY} is spent"}, 402), r"no credit.*\[key\] is spent"),
        ("searxng", answer("Forbidden", 403), "JSON output is off.*search.formats"),
        ("searxng", answer("<html>Sign in"), "did not answer with JSON"),
        (
            "searxng",
            as_json({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}),
            "engines failed: bing: CAPTCHA",
        ),
    ],
)
async def test_a_failure_is_reported_as_that(ask, provider, page, cause):
    with pytest.raises(ToolError, match=cause):
        await ask(provider, page)


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_no_other_answer_passes_for_no_results(ask, provider, site):
    for page, cause in [
        (answer("Slow down", 429, Retry_After=60), "rate limit.*in 60 s"),
        (answer("", 503), "HTTP 503"),
        (answer(""), "cannot read"),
        (as_json({"news": []}), "cannot read"),
        (as_json({"results": [1], "data": [1], "web": {"results": [1]}}), "cannot read"),
        (redirect(f"{site.url}/"), "follows no redirect"),
    ]:
        with pytest.raises(ToolError, match=cause):
            await ask(provider, page)
    assert len(site.seen) == 6


async def test_a_brief_rate_limit_is_waited_out(ask, site):
    limited = answer("", 429, X_RateLimit_Reset="0, 86400")
    pages = [as_json({"web": {"results": [HIT]}}), limited]
    assert (await ask("brave", lambda _: pages.pop())).hits == [Hit(**HIT)]
    with pytest.raises(ToolError, match="rate limit"):
        await ask("brave", limited)
    assert len(site.seen) == 2 + 4


async def test_the_key_is_the_setting_or_else_the_providers_secret(ask, site, access):
    page = as_json({}, 401)
    with pytest.raises(ToolError, match=r"needs a key.*bob secret set brave"):
        await ask("brave", page, api_key="")
    access.secrets.set("Brave", "stored-key-0123456789", "plain")
    with pytest.raises(ToolError, match=r"refused the key.*bob secret set brave"):
        await ask("brave", page, api_key=" ")
    with pytest.raises(ToolError, match="refused the key"):
        await ask("brave", page, api_key=f"\ufeff{KEY}\r\n")
    with pytest.raises(ToolError, match=r"webSearch\.apiKey cannot be used.*several lines"):
        await ask("brave", page, api_key="one\nX-Two: 2")
    sent = [seen.headers["X-Subscription-Token"] for seen in site.seen]
    assert sent == ["stored-key-0123456789", KEY]


async def test_searxng_without_an_address(ask):
    with pytest.raises(ToolError, match=r"set webSearch\.searxngUrl"):
        await ask("searxng", answer(), searxng_url="")


async def test_the_time_limit(ask, site, monkeypatch):
    monkeypatch.setattr(download, "SECONDS", 0.2)
    with pytest.raises(ToolError, match="Jina did not answer within"):
        await ask("jina", answer([b"[", site.hold]))


@given(st.text("ab/?&=%+ #é", min_size=1))
def test_any_link_survives_duckduckgos_wrapping(path):
    url = f"https://docs.example/{path}"
    link = f'<a href="//duckduckgo.com/l/?uddg={quote(url, safe="")}&amp;rut=1">T</a>'
    results = PROVIDERS["duckduckgo"].results(200, f"<div class=web-result><h2>{link}</h2></div>")
    assert results.hits == [Hit("T", url)]
