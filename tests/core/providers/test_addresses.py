"""What people paste, and where it leads."""

import pytest

from bob_tui.core.providers.addresses import Address
from bob_tui.core.settings.model import Profile
from tests.support.model import says

CHAT = "/chat/completions"
BEARER, AZURE_KEY = "Authorization", "api-key"
FOUNDRY, COGNITIVE = "ai", "cognitiveservices"
RESOURCES = ["r.openai.azure.com", "r.services.ai.azure.com", "r.cognitiveservices.azure.com"]


def target(pasted, model="m", **fields):
    profile = Profile(name="P", endpoint=pasted, model=model, **fields)
    address = Address(profile.endpoint)
    return address.target(address.apis_to_try(profile)[0])


@pytest.mark.parametrize(
    ("host", "pasted", "posted"),
    [
        ("api.openai.com", "", "/v1/responses"),
        ("api.openai.com", "/v1/", "/v1/responses"),
        ("api.openai.com", f"/v1{CHAT}", f"/v1{CHAT}"),
        ("eu.api.openai.com", "/v1", "/v1/responses"),
        ("r.eastus.models.ai.azure.com", "", f"/v1{CHAT}"),
        ("r.eastus.models.ai.azure.com", f"{CHAT}?api-version=2024-05-01-preview", f"/v1{CHAT}"),
        ("open.bigmodel.cn", "/api/paas/v4/", f"/api/paas/v4{CHAT}"),
        ("api.z.ai", "", f"/api/paas/v4{CHAT}"),
        ("api.z.ai", "/api/coding/paas/v4", f"/api/coding/paas/v4{CHAT}"),
        ("api.groq.com", "/openai/v1", f"/openai/v1{CHAT}"),
        ("api.groq.com", "", f"/openai/v1{CHAT}"),
        ("api.mistral.ai", "/v1", f"/v1{CHAT}"),
        ("api.deepseek.com", "", CHAT),
        ("openrouter.ai", "/api/v1", f"/api/v1{CHAT}"),
        ("generativelanguage.googleapis.com", "/v1beta/openai/", f"/v1beta/openai{CHAT}"),
        ("localhost:11434", "/", f"/v1{CHAT}"),
        ("localhost:11434", "/api/chat", f"/v1{CHAT}"),
        ("localhost:1234", "/v1/models", f"/v1{CHAT}"),
        ("[::1]:8080", "/v1/responses/", "/v1/responses"),
        ("h.example", f"/d{CHAT}?v=1#top", f"/d{CHAT}?v=1"),
        ("h.example", CHAT, CHAT),
        ("h.example", "/responses", "/responses"),
    ],
)
def test_urls_that_take_a_bearer_key(host, pasted, posted):
    found = target(f"https://{host}{pasted}")
    assert (found.url, found.key_headers) == (f"https://{host}{posted}", (BEARER,))


DEPLOYED, V = f"/openai/deployments/d{CHAT}", "?api-version="
PROJECT = "/api/projects/p"


@pytest.mark.parametrize(
    ("pasted", "model", "posted", "header", "audience"),
    [
        ("/", "m", f"/openai/v1{CHAT}", AZURE_KEY, FOUNDRY),
        ("/openai/v1/", "gpt-5", "/openai/v1/responses", AZURE_KEY, FOUNDRY),
        (f"/openai/v1{V}2024-10-21", "m", f"/openai/v1{CHAT}", AZURE_KEY, FOUNDRY),
        (f"/openai/v1{V}preview", "m", f"/openai/v1{CHAT}{V}preview", AZURE_KEY, FOUNDRY),
        ("/openai/deployments/d", "m", f"{DEPLOYED}{V}2024-10-21", AZURE_KEY, COGNITIVE),
        (f"{DEPLOYED}{V}2025-01-01", "gpt-5", f"{DEPLOYED}{V}2025-01-01", AZURE_KEY, COGNITIVE),
        ("/openai/responses", "m", f"/openai/responses{V}2025-04-01-preview", AZURE_KEY, COGNITIVE),
        ("/models", "m", f"/models{CHAT}{V}2024-05-01-preview", AZURE_KEY, COGNITIVE),
        (PROJECT, "m", f"{PROJECT}/openai/v1{CHAT}", BEARER, FOUNDRY),
        (f"{PROJECT}/openai/v1/responses", "m", f"{PROJECT}/openai/v1/responses", BEARER, FOUNDRY),
        ("/anthropic", "m", "/anthropic/v1/messages", "x-api-key api-key", FOUNDRY),
        ("/anthropic/v1/messages", "m", "/anthropic/v1/messages", "x-api-key api-key", FOUNDRY),
        (PROJECT, "Claude-x", "/anthropic/v1/messages", "x-api-key api-key", FOUNDRY),
    ],
)
def test_azure_urls(pasted, model, posted, header, audience):
    for host in RESOURCES:
        found = target(f"https://{host}{pasted}", model)
        assert (found.url, " ".join(found.key_headers)) == (f"https://{host}{posted}", header)
        assert found.scope == f"https://{audience}.azure.com/.default"


@pytest.mark.parametrize(
    ("pasted", "posted"),
    [
        ("api.anthropic.com", "api.anthropic.com/v1/messages"),
        ("api.anthropic.com/v1/messages", "api.anthropic.com/v1/messages"),
        ("api.z.ai/api/anthropic", "api.z.ai/api/anthropic/v1/messages"),
        ("h.example/v1/messages", "h.example/v1/messages"),
    ],
)
def test_urls_of_the_messages_protocol(pasted, posted):
    found = target(f"https://{pasted}")
    assert (found.url, found.key_headers[0]) == (f"https://{posted}", "x-api-key")


@pytest.mark.parametrize(
    "model", ["gpt-5.1-codex-max", "o1-pro", "o3-pro", "gpt-5.2-pro", "o4-mini-deep-research"]
)
def test_models_that_speak_only_responses(model):
    assert target("https://h.example", model).operation == "/responses"
    assert target("https://h.example", model, api_type="chatCompletions").operation == CHAT


def test_other_makers_pro_models_stay_with_chat_completions():
    assert target("https://h.example", "gemini-2.5-pro").operation == CHAT


async def test_responses_names_the_deployment_of_the_url_in_the_body(ask, model):
    endpoint = "http://r.openai.azure.com/openai/deployments/mine"
    await ask(says("a"), endpoint=endpoint, model="gpt-5", auth_method="none")
    assert model.paths == [f"http://r.openai.azure.com/openai/responses{V}2025-04-01-preview"]
    assert model.requests[0]["model"] == "mine"


def test_serverless_models_have_their_own_scope():
    assert target("https://m.eastus.models.ai.azure.com").scope == "https://ml.azure.com/.default"
