"""Puts a query to the provider that the settings name. No redirect is followed with a key."""

import asyncio

import httpx

from bob_tui.core.credentials.keys import accept_key
from bob_tui.core.errors import ToolError, UsageError
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.web import download
from bob_tui.core.integrations.web.providers import (
    ENDPOINTS,
    MOST_HITS,
    PROVIDERS,
    SWITCH,
    KeyRefused,
    Question,
    Results,
    Unreadable,
    stated_reason,
)
from bob_tui.core.network.detached import detach
from bob_tui.core.network.faults import explain_network
from bob_tui.core.redaction import redact
from bob_tui.core.settings.key_names import KEYED_SEARCHES
from bob_tui.core.settings.model import WebSettings

BRIEF_WAIT_SECONDS = 2
"""A rate limit that ends this soon is waited out, as a model's parallel searches can hit it."""
ATTEMPTS = 4


async def search(query: str, settings: WebSettings, access: Access) -> Results:
    provider, url = PROVIDERS[settings.provider], _endpoint(settings)
    needs_key = settings.provider in KEYED_SEARCHES
    key = await asyncio.to_thread(_key, settings, access) if needs_key else ""
    question = provider.question(query, key)
    try:
        async with asyncio.timeout(download.SECONDS):
            response, body = await _answer(question, url, provider.title, access)
            reading = detach(lambda: provider.results(response.status_code, body))
            results = await asyncio.wrap_future(reading)
    except TimeoutError:
        raise ToolError(
            f"{provider.title} did not answer within {download.SECONDS} seconds. Try again later."
        ) from None
    except httpx.HTTPError as error:
        raise ToolError(explain_network(error, str(url))) from None
    except KeyRefused:
        fix = f"store a valid one with: bob secret set {settings.provider}"
        fix = "correct webSearch.apiKey, which holds it." if settings.api_key.strip() else fix
        raise ToolError(f"{provider.title} refused the key. The user must {fix}") from None
    except Unreadable:
        raise ToolError(_failure(provider.title, response, body)) from None
    return Results(results.hits[:MOST_HITS], results.caveat)


def _endpoint(settings: WebSettings) -> httpx.URL:
    if settings.provider != "searxng":
        return httpx.URL(ENDPOINTS[settings.provider])
    try:
        url = httpx.URL(settings.searxng_url)
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.raw_host:
        raise ToolError("SearXNG has no valid address. The user must set webSearch.searxngUrl.")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/search") + "/search")


def _key(settings: WebSettings, access: Access) -> str:
    if settings.api_key.strip():
        try:
            return accept_key(settings.api_key)
        except UsageError as error:
            raise ToolError(f"webSearch.apiKey cannot be used. {error}") from None
    if key := access.secrets.get(settings.provider):
        return key
    raise ToolError(
        f"{PROVIDERS[settings.provider].title} needs a key, and there is none. "
        f"The user must store one with: bob secret set {settings.provider}"
    )


async def _answer(
    question: Question, url: httpx.URL, title: str, access: Access
) -> tuple[httpx.Response, str]:
    form, headers = None, question.headers | download.GZIP_ONLY
    if question.method == "POST":
        form = question.fields
    else:
        url = url.copy_merge_params(question.fields)
    async with await asyncio.to_thread(access.network.separate_client) as client:
        for attempt in range(1, ATTEMPTS + 1):
            async with client.stream(question.method, url, data=form, headers=headers) as response:
                body = await download.read_body(response, title)
            if attempt == ATTEMPTS or (wait := _brief_wait(response)) is None:
                break
            await asyncio.sleep(wait)
    return response, body.decode("utf-8-sig", "replace")


def _brief_wait(response: httpx.Response) -> int | None:
    if response.status_code != 429:
        return None
    # Brave gives the seconds left of each window, the shortest first.
    wait = response.headers.get("Retry-After") or response.headers.get("X-RateLimit-Reset", "")
    briefly = {str(seconds): seconds for seconds in range(BRIEF_WAIT_SECONDS + 1)}
    return briefly.get(wait.partition(",")[0].strip())


def _failure(title: str, response: httpx.Response, body: str) -> str:
    reason = stated_reason(redact(body))
    status = download.status_of(response) + f": {reason}" * bool(reason)
    if response.status_code == 429:
        return f"{title}'s rate limit is reached ({status}). {download.when_to_retry(response)}"
    if response.status_code == 402:
        return f"The account at {title} has no credit left ({status}). {SWITCH}"
    if response.has_redirect_location:
        fix = "The user must correct webSearch.searxngUrl." if title == "SearXNG" else SWITCH
        place = response.headers["Location"].partition("?")[0][:200]
        return f"{title} redirects to {place}, and a search follows no redirect. {fix}"
    if response.is_success:
        return f"BOB cannot read {title}'s answer as search results ({status}). {SWITCH}"
    return f"The search at {title} failed ({status}). {download.when_to_retry(response)}"
