import json
import socket

import pytest

from bob_tui.core import queries, wire
from bob_tui.core.errors import BobError
from bob_tui.core.forms import Draft
from tests.support.model import call, fails, says


@pytest.fixture
async def query(bob):
    await bob.start()
    return lambda request: bob.client.query(wire.decode(wire.encode(request)))


async def test_what_is_found_comes_first(query, model, monkeypatch):
    model.pages["/v1/models"] = {"data": [{"id": "coder"}, {"id": "text-embedding"}]}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        servers = [f"127.0.0.1:{closed.getsockname()[1]}", model.url]
        monkeypatch.setenv("BOB_SETUP__LOCAL_SERVERS", json.dumps(servers))
        monkeypatch.setenv("MISTRAL_API_KEY", "mistral-0123456789")
        monkeypatch.setenv("GROQ_API_KEY", " ")
        found, mistral, *rest = offers = await query(queries.FindOffers())

    assert (found.draft.endpoint, found.detail[-12:]) == (model.url, "with 1 model")
    assert (mistral.label, mistral.draft.api_key_env) == ("Mistral", "MISTRAL_API_KEY")
    assert not any(offer.draft.api_key_env or offer.kind == "found" for offer in rest)
    assert "mistral-0123456789" not in repr([vars(offer.draft) for offer in offers])


async def test_a_key_that_was_set_with_an_address_is_offered_for_that_alone(query, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "gateway-0123456789")
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    keyed = [o.draft.endpoint for o in await query(queries.FindOffers()) if o.draft.api_key_env]
    assert keyed == ["https://gateway.example/v1"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (
            " api.groq.com/openai/v1 ",
            {"name": "Groq", "endpoint": "https://api.groq.com/openai/v1"},
        ),
        ("https://api.z.ai/api/coding/paas/v4/", {"name": "GLM coding plan"}),
        ("https://open.bigmodel.cn/api/paas/v4", {"compatibility_mode": "glm"}),
        ("localhost:11434", {"name": "Ollama", "is_local": True}),
        ("localhost:5000", {"name": "Local 2"}),
        ("https://gateway.example/v1", {"name": "gateway.example", "is_azure": False}),
        (
            "https://r.openai.azure.com/openai/deployments/my%20gpt/chat/completions?api-version=1",
            {"name": "Azure", "model": "my gpt", "is_azure": True},
        ),
    ],
)
async def test_a_url_fills_the_draft_in(query, url, expected):
    draft = await query(queries.CompleteDraft(Draft(endpoint=url)))
    assert {name: getattr(draft, name) for name in expected} == expected


async def test_a_trial_says_when_tools_are_described_in_the_prompt(query, model):
    written = '<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>'
    model.script(fails(400, {"error": "m does not support tools"}), says(written))
    assert (await query(queries.TryModel("Local"))).tool_calls == "text"


async def test_a_trial_does_not_sit_out_a_rate_limit(query, model):
    model.script(fails(429, {"error": "slow down"}, retry_after="100"), says(call("read_file")))
    with pytest.raises(BobError, match="slow down"):
        await query(queries.TryModel(Draft("New", model.url, "m")))
