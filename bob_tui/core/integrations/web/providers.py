"""What each search provider is asked, and what its answer means.

An empty list always means that the provider searched and found nothing. All else raises.
"""

import html
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import field
from typing import Any
from urllib.parse import parse_qs, urlsplit

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.settings.model import SearchProvider
from bob_tui.core.wording import abridged, listed

ENDPOINTS = {
    "duckduckgo": "https://html.duckduckgo.com/html/",
    "brave": "https://api.search.brave.com/res/v1/web/search",
    "jina": "https://s.jina.ai/",
}
MOST_HITS = 10
SWITCH = "The user can choose another webSearch.provider in /settings."

_JSON = {"Accept": "application/json"}


class KeyRefused(Exception):
    pass


class Unreadable(Exception):
    """The answer holds neither results nor a fault that is particular to the provider."""


@frozen
class Hit:
    title: str
    url: str
    snippet: str = ""
    page_text: str = ""


@frozen
class Results:
    hits: list[Hit]
    caveat: str = ""


@frozen
class Question:
    method: str
    fields: dict[str, str]
    headers: dict[str, str] = field(default_factory=dict, repr=False)


@frozen
class Provider:
    title: str
    question: Callable[[str, str], Question]
    """From the query and the key."""
    results: Callable[[int, str], Results]
    """From the status and the body. It blocks."""


def _ask_duckduckgo(query: str, _: str) -> Question:
    return Question("POST", {"q": query})


def _read_duckduckgo(status: int, body: str) -> Results:
    from bob_tui.core.integrations.web.pages import parse, with_class, words_in

    page = parse(body)
    challenge = f".//form[@id='challenge-form'] | {with_class('anomaly-modal')}"
    if status in (202, 403, 418) or (page is not None and page.xpath(challenge)):
        raise ToolError(
            "DuckDuckGo took BOB for a bot and answered with a challenge or a block, so nothing "
            f"was searched. That may pass in some minutes. {SWITCH}"
        )
    if status != 200 or page is None:
        raise Unreadable
    hits = []
    for result in page.xpath(with_class("web-result")):
        link, snippets = result.find(".//h2//a"), result.xpath(with_class("result__snippet"))
        if link is not None and (url := _unwrapped(link.get("href", ""))):
            hits.append(Hit(words_in(link), url, " ".join(map(words_in, snippets))))
    if not (hits or page.xpath(with_class("no-results", "result--no-result"))):
        raise Unreadable
    return Results(hits)


def _unwrapped(href: str) -> str:
    """Where one of DuckDuckGo's links leads. Empty for an advert."""
    with suppress(ValueError):
        url = urlsplit(href)
        if url.hostname not in (None, "duckduckgo.com") or url.path not in ("/l/", "/y.js"):
            return href
        if url.path == "/l/" and (inner := parse_qs(url.query).get("uddg")):
            return _unwrapped(inner[0])
    return ""


def _ask_brave(query: str, key: str) -> Question:
    fields = {"q": query, "count": str(MOST_HITS), "text_decorations": "false"}
    return Question("GET", fields, _JSON | {"X-Subscription-Token": key})


def _read_brave(status: int, body: str) -> Results:
    if status in (401, 403) or (status == 422 and "SUBSCRIPTION_TOKEN_INVALID" in body):
        raise KeyRefused
    answer = _json(status, body)
    if _at(answer, "type") == "search" and _at(answer, "web") is None:
        return Results([])
    hits = _hits(_at(answer, "web", "results"), "description")
    return Results([Hit(html.unescape(h.title), h.url, html.unescape(h.snippet)) for h in hits])


def _ask_jina(query: str, key: str) -> Question:
    return Question("GET", {"q": query}, _JSON | {"Authorization": f"Bearer {key}"})


def _read_jina(status: int, body: str) -> Results:
    if status in (401, 403):
        raise KeyRefused
    if status == 422 and "No search results available" in body:
        return Results([])
    answer = _json(status, body)
    entries = answer if isinstance(answer, list) else _at(answer, "data")
    return Results(_hits(entries, "description", "content"))


def _ask_searxng(query: str, _: str) -> Question:
    # SearXNG answers "!!" and a name with a redirect to another site.
    return Question("GET", {"q": re.sub(r"(?<!\S)!!\S*", r'"\g<0>"', query), "format": "json"})


def _read_searxng(status: int, body: str) -> Results:
    if status == 403:
        raise ToolError(
            "SearXNG refused the search (HTTP 403), which means that its JSON output is off. "
            "Its operator must add json to search.formats in settings.yml."
        )
    if status in (401, 404) or (status == 200 and body.lstrip().startswith("<")):
        raise ToolError(
            f"SearXNG did not answer with JSON (HTTP {status}). Either its JSON output is off, it "
            "wants a sign-in, or webSearch.searxngUrl is not its address."
        )
    answer = _json(status, body)
    hits, failed = _hits(_at(answer, "results"), "content"), _at(answer, "unresponsive_engines")
    engines = [
        abridged(": ".join(map(str, each)) if isinstance(each, list) else str(each), 80)
        for each in (failed if isinstance(failed, list) else ())
    ]
    if engines and not hits:
        raise ToolError(
            f"SearXNG has no answer, and these of its engines failed: {listed(engines)}. "
            "Try again later; if it lasts, its operator must look at them."
        )
    return Results(hits, f"These engines failed: {listed(engines)}." * bool(engines))


def stated_reason(body: str) -> str:
    """What an answer in JSON gives as the reason for a failure, if anything."""
    with suppress(Unreadable):
        answer = _json(200, body)
        said = (_at(answer, "error", "detail"), _at(answer, "message"), _at(answer, "error"))
        return abridged(next(filter(None, map(_text, said)), ""), 200)
    return ""


def _json(status: int, body: str) -> Any:
    if status == 200:
        with suppress(ValueError, RecursionError):
            return json.loads(body)
    raise Unreadable


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _hits(entries: Any, snippet: str, page_text: str = "") -> list[Hit]:
    if not isinstance(entries, list):
        raise Unreadable
    keys = ("title", "url", snippet, page_text)
    hits = [Hit(*(_text(_at(each, key)) for key in keys)) for each in entries]
    if hits and not any(hit.url for hit in hits):
        raise Unreadable
    return [hit for hit in hits if hit.url]


PROVIDERS: dict[SearchProvider, Provider] = {
    "duckduckgo": Provider("DuckDuckGo", _ask_duckduckgo, _read_duckduckgo),
    "brave": Provider("Brave", _ask_brave, _read_brave),
    "jina": Provider("Jina", _ask_jina, _read_jina),
    "searxng": Provider("SearXNG", _ask_searxng, _read_searxng),
}
