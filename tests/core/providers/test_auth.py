"""Where keys come from, how they travel, and what a refusal leads to."""

import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import KeyNeeded
from bob_tui.core.providers.faults import Fault
from bob_tui.core.settings.folders import Folders
from tests.core.credentials.entra_mocks import Az
from tests.support.model import fails, says

KEY_HEADERS = ("Authorization", "api-key", "x-api-key")
REFUSED = fails(401, "no")


def keys(model):
    return [headers["Authorization"] for headers in model.headers]


@pytest.fixture
def command(home):
    """Prints key-1, then key-2, and so on."""
    return f"echo >> {home}/runs; echo key-$(grep -c '' {home}/runs)"


@pytest.mark.parametrize(
    ("endpoint", "sent"),
    [
        ("api.openai.com", {"Authorization": "Bearer k"}),
        ("r.openai.azure.com", {"api-key": "k"}),
        ("r.services.ai.azure.com/anthropic", {"api-key": "k", "x-api-key": "k"}),
        ("api.anthropic.com", {"x-api-key": "k"}),
    ],
)
async def test_the_key_travels_as_the_provider_wants(ask, model, monkeypatch, endpoint, sent):
    monkeypatch.setenv("MY_KEY", " k\n")
    await ask(says("a"), endpoint=f"http://{endpoint}", api_key_env="MY_KEY")
    headers = model.headers[0]
    assert {name: headers[name] for name in KEY_HEADERS if name in headers} == sent


async def test_the_order_of_the_sources(ask, model, monkeypatch, command):
    SecretStore(Folders.locate()).set("P", "stored", "plain")
    monkeypatch.setenv("SET", "variable")
    await ask(says("a"), api_key_env="SET", api_key_command=command)
    await ask(says("a"), api_key_env="UNSET", api_key_command=command)
    await ask(says("a"), api_key_env="UNSET")
    await ask(says("a"), api_key_env="SET", auth_method="none")
    await ask(says("a"), name="Other")
    assert keys(model) == ["Bearer variable", "Bearer key-1", "Bearer stored", None, None]


async def test_a_command_runs_once_and_again_after_a_401(ask, model, command):
    await ask(says("a"), api_key_command=command)
    await ask(REFUSED, says("a"))
    with pytest.raises(Fault, match="check what its apiKeyCommand prints"):
        await ask(REFUSED, REFUSED)
    assert keys(model) == [f"Bearer key-{number}" for number in (1, 1, 2, 2, 3)]


async def test_a_401_offers_a_new_key_and_never_repeats_the_old(ask, model, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    with pytest.raises(Fault, match=r"Wrong key \[key\].*valid key in MY_KEY") as raised:
        await ask(fails(401, {"error": "Wrong key sk-secret"}), api_key_env="MY_KEY")
    assert (raised.value.remedy, len(model.requests)) == ("key", 1)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"api_key_env": "UNSET"}, "put a valid key in UNSET"),
        ({"api_key_env": "BROKEN"}, "BROKEN cannot be used"),
        ({"name": "My GPU"}, "bob secret set 'My GPU'.*authMethod = \"none\""),
    ],
)
async def test_a_remote_profile_without_a_key_sends_nothing(ask, model, monkeypatch, fields, said):
    monkeypatch.setenv("BROKEN", "two\nlines")
    with pytest.raises(KeyNeeded, match=said):
        await ask(endpoint="http://models.example", **fields)
    assert model.requests == []


async def test_an_entra_token_has_the_urls_scope_and_is_renewed_once(ask, model, home, monkeypatch):
    az, endpoint = Az(home, monkeypatch), "http://r.openai.azure.com/openai/deployments/d"
    ask.use(endpoint=endpoint, auth_method="azureIdentity", azure_credential="cli")
    with pytest.raises(Fault, match=r"ada@corp\.example.*set azureScope") as raised:
        await ask(*[fails(401, "The audience is incorrect (https://ai.azure.com)")] * 2)
    assert keys(model) == [f"Bearer {token}" for token in az.tokens[:2]]
    assert "https://cognitiveservices.azure.com" in az.calls[0]
    assert raised.value.remedy == ""


@pytest.mark.parametrize(("host", "organisation"), [("api.openai.com", "t"), ("h.example", None)])
async def test_the_team_id(ask, model, host, organisation):
    await ask(says("a"), endpoint=f"http://{host}", auth_method="none", team_id="t")
    headers = model.headers[0]
    assert (headers["X-Team-Id"], headers["OpenAI-Organization"]) == ("t", organisation)


async def test_a_proxy_variable_never_breaks_a_local_model(bob, model, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "odd://127.0.0.1")
    model.script(says("a"))
    assert (await bob.turn()).answer == "a"
