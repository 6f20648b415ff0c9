"""Context windows, lists of models, and prices."""

import pytest

from bob_tui.core.history import UserMessage
from bob_tui.core.limits import ASSUMED_CONTEXT_WINDOW
from bob_tui.core.providers.discovery import list_models
from bob_tui.core.providers.prices import look_up
from bob_tui.core.state import Usage
from tests.support.model import Reply, call, event, fails, says

AZURE = {"endpoint": "http://r.openai.azure.com", "auth_method": "none"}


def ollama(window, name="m:latest"):
    others = {"name": "other:latest", "context_length": 1}
    return {"/api/ps": {"models": [others, {"name": name, "context_length": window}]}}


def listed(**fields):
    return {"/v1/models": {"data": [{"id": "other", "context_length": 1}, {"id": "m", **fields}]}}


def answered_as(name, *items):
    return says(event({"model": name}), *items or ["a"])


LOADED = {"key": "m", "loaded_instances": [{"config": {"context_length": 20_000}}]}
PLACES = {
    "Ollama": ollama(20_000),
    "llama.cpp": {"/props": {"default_generation_settings": {"n_ctx": 20_000}}},
    "llama.cpp without a size": {
        "/props": {"default_generation_settings": {"n_ctx": 0}},
        **listed(max_model_len=20_000),
    },
    "LM Studio": {
        "/api/v1/models": {"models": [LOADED | {"max_context_length": 99_000}]},
        **listed(max_context_length=99_000),
    },
    "Anthropic": listed(max_input_tokens=20_000, max_tokens=8000),
    "OpenRouter": listed(context_length=20_000),
    "Mistral": listed(max_context_length=20_000),
    "Groq": listed(context_window=20_000),
}


@pytest.mark.parametrize("pages", PLACES.values(), ids=PLACES)
async def test_the_window_comes_from_the_server_once(ask, model, pages):
    model.pages = pages
    await ask(says("a"))
    model.fetched.clear()
    await ask(says("a"))
    assert (ask.client.facts.window, ask.client.facts.window_is_known) == (20_000, True)
    assert (model.fetched, ask.notices) == ([], [])


@pytest.mark.parametrize(
    "page", [[], {"data": 7, "models": [{"name": "m"}]}, "<html>", fails(500, ""), Reply([None])]
)
async def test_odd_pages_leave_the_window_assumed(ask, model, page):
    model.pages = dict.fromkeys(["/api/ps", "/props", "/api/v1/models", "/v1/models"], page)
    assert (await ask(says("a"))).answer == "a"
    facts = ask.client.facts
    assert (facts.window, facts.window_is_known) == (ASSUMED_CONTEXT_WINDOW, False)


async def test_a_page_that_never_comes_does_not_hold_up_the_answer(ask, model, monkeypatch):
    monkeypatch.setattr("bob_tui.core.providers.discovery.WINDOW_SECONDS", 0.05)
    model.pages = {"/api/ps": Reply([model.hold()])}
    assert (await ask(says("a"))).end.stop == "finished"


async def test_the_name_in_the_answer_gives_a_deployment_its_window_and_prices(ask, model):
    heard = await ask(answered_as("gpt-4o-2024-08-06"), model="ours", **AZURE)
    assert (ask.client.facts.window, model.fetched) == (128_000, [])
    assert heard.end.cost == pytest.approx((1200 * 2.5 + 30 * 10) / 1e6)


async def test_the_profiles_own_figures_win(ask):
    own = {"context_window": 9000, "input_price": 1, "output_price": 2}
    heard = await ask(answered_as("gpt-4o"), **own, **AZURE)
    assert (ask.client.facts.window, heard.end.cost) == (9000, pytest.approx(0.00126))


async def test_a_model_on_ones_own_server_has_no_price_whatever_its_name(ask, model):
    model.pages = ollama(20_000, "gpt-4o")
    assert (await ask(says("a"), model="gpt-4o")).end.cost is None


@pytest.mark.parametrize(
    ("name", "endpoint", "is_priced"),
    [
        ("claude-sonnet-4-5", "https://r.services.ai.azure.com/anthropic", True),
        ("anthropic/claude-sonnet-4.5", "https://openrouter.ai/api/v1", True),
        ("deepseek-chat", "https://api.deepseek.com", True),
        ("gpt-4o", "http://localhost:4000", True),
        ("mistral-large-latest", "https://api.mistral.ai", True),
        ("mistral-large-latest", "http://localhost:8000", False),
        ("brand-new", "https://api.openai.com", False),
    ],
)
def test_which_models_have_prices(name, endpoint, is_priced):
    assert bool(look_up(name, endpoint).pricing) == is_priced


def test_cached_tokens_have_their_own_prices():
    pricing = look_up("claude-sonnet-4-5", "https://api.anthropic.com").pricing
    dollars = (100 * 3 + 600 * 0.3 + 300 * 3.75 + 100 * 15) / 1e6
    assert pricing(Usage(1000, 100, 600, 300)) == pytest.approx(dollars)


@pytest.mark.parametrize(("loaded", "configured"), [(4096, None), (32_768, 64_000)])
async def test_a_small_window_in_ollama_is_warned_of_once(ask, model, loaded, configured):
    model.pages = ollama(loaded)
    await ask(says("a"), context_window=configured)
    await ask(says("a"))
    assert ask.client.facts.window == loaded
    assert ask.notices == [
        f"Ollama has loaded m with a window of {loaded:,} tokens, so a long chat needs many "
        "summaries. Start Ollama with OLLAMA_CONTEXT_LENGTH=64000."
    ]


async def test_a_chat_that_outgrows_ollamas_window_is_warned_of(ask, model):
    model.pages = ollama(20_000)
    await ask(says("a"))
    await ask(says("a"), history=[UserMessage("word " * 20_000)])
    assert ["now drops the start of this chat" in notice for notice in ask.notices] == [True]


async def test_models_are_listed_newest_first_and_only_those_that_chat(ask, model):
    names = ["old", "text-embedding-3", "new"]
    model.pages = {"/v1/models": {"data": [{"id": n, "created": i} for i, n in enumerate(names)]}}
    assert await list_models(ask.use().connection, "chatCompletions") == ["new", "old"]
    assert await list_models(ask.use(**AZURE).connection, "chatCompletions") == []


async def test_max_cost_stops_a_run_by_listed_prices(bob, model, home):
    (home / "bob/config.toml").write_text(
        f'[[models]]\nname = "P"\nendpoint = "{model.url}"\nmodel = "gpt-4o"'
    )
    await bob.start(max_cost=0.005)
    model.script(*(says(call("list_directory")) for _ in range(3)))
    result = await bob.turn()
    assert (result.ending, result.problem) == ("limit", "Stopped at $0.0066, past --max-cost.")
    assert (await bob.snapshot()).status.cost == pytest.approx(0.0066)
