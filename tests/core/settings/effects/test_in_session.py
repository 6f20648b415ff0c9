"""The effects of settings that no test of their own part shows."""

import json

import pytest

from bob_tui.core import queries
from bob_tui.core.settings.prompts import BUILT_IN
from tests.core.credentials.entra_mocks import Az
from tests.support.backlog_github import FakeGitHub
from tests.support.gate import GATE_ON, Reviewers
from tests.support.model import call, says
from tests.support.window import Window, text_of


@pytest.fixture
def config(home, configure):
    """For what must stand before the first profile, or in its place."""
    return home / "bob/config.toml"


async def chat(bob):
    bob.model.script(says("Hello."))
    assert (await bob.turn()).ending == "completed"


async def test_the_active_profile_answers(bob, model, config):
    other = f'[[models]]\nname = "Other"\nendpoint = "{model.url}/other"\nmodel = "second"'
    config.write_text(f'activeModel = "Other"\n{config.read_text()}{other}')
    await chat(bob)
    assert (model.paths, model.requests[0]["model"]) == (["/v1/other/chat/completions"], "second")


async def test_the_active_prompt_opens_the_request(bob, model, config):
    config.write_text(f'activeSystemPrompt = "Python"\n{config.read_text()}')
    await chat(bob)
    assert model.sent("system")[0].startswith(BUILT_IN["Python"])


async def test_an_own_prompt_opens_the_request(bob, model, configure):
    configure('systemPrompt = "Terse"\n[[systemPrompts]]\nname = "Terse"\nprompt = "Say little."')
    await chat(bob)
    assert model.sent("system")[0].startswith("Say little.")


async def test_the_profiles_headers_are_sent(bob, model, configure):
    configure('headers = {X-Cost-Centre = "17"}')
    await chat(bob)
    assert model.headers[0]["X-Cost-Centre"] == "17"


async def test_the_outdated_settings_make_the_request(bob, model, config):
    lines = 'model = "old"\napiKey = "key-of-old"\nsystemPrompt = "Say little."'
    config.write_text(f'[azure]\nendpoint = "{model.url}"\n{lines}')
    await chat(bob)
    assert model.requests[0]["model"] == "old"
    assert model.headers[0]["Authorization"] == "Bearer key-of-old"
    assert model.sent("system")[0].startswith("Say little.")


async def test_a_token_is_asked_for_with_the_profiles_scope(bob, configure, home, monkeypatch):
    az = Az(home, monkeypatch)
    configure('authMethod = "azureIdentity"\nazureScope = "api://gateway/.default"')
    await chat(bob)
    assert "api://gateway" in az.calls[0]


async def test_the_outdated_settings_can_sign_in(bob, model, config, home, monkeypatch):
    az = Az(home, monkeypatch)
    config.write_text(f'[azure]\nendpoint="{model.url}"\nmodel="m"\nauthMethod="azureIdentity"')
    await chat(bob)
    assert model.headers[0]["Authorization"] == f"Bearer {az.tokens[0]}"


async def test_pruning_keeps_as_much_as_it_is_told(bob, model, configure, workspace):
    pruning = "autoSummarizeThreshold = 0.4\npruneKeepRecentPairs = 1\npruneMaxCharsPerResult = 500"
    configure(f"contextWindow = 64000\n[contextWindow]\n{pruning}")
    Window(model, 64_000).read(workspace, 8, size=15_000)
    await bob.turn()
    pruned = next(at for at, request in enumerate(model.requests) if "pruned" in text_of(request))
    *older, newest = map(len, model.sent("tool", pruned))
    assert (max(older) <= 500, newest) == (True, 15_000)


async def test_a_sub_agent_at_the_greatest_depth_starts_none(bob, model, configure):
    configure("[subAgent]\nmaxDepth = 1")
    model.script(says(call("spawn_subagent", task="look")), says("Seen."), says("Done."))
    await bob.turn()
    assert ["spawn_subagent" in model.offered(at) for at in range(3)] == [True, False, True]


async def test_a_sub_agent_gets_the_tools_of_the_settings(bob, model, configure):
    configure('[subAgent]\ntools = ["edit"]')
    model.script(says(call("spawn_subagent", task="write")), says("Written."), says("Done."))
    await bob.turn()
    assert "write_file" in model.offered(1) and "read_file" not in model.offered(1)


async def test_a_sub_agent_that_stalls_is_stopped(bob, model, configure):
    configure("[subAgent]\ntimeoutSeconds = 0.2")
    stalls, replies = says("Half", model.hold()), [says(call("spawn_subagent", task="look"))]
    model.respond = lambda request: (
        stalls if request["messages"][1]["content"] == "look" else (replies or [says("Ok.")]).pop()
    )
    await bob.turn()
    assert [agent.state for agent in (await bob.snapshot()).sub_agents] == ["timed out"]


async def test_an_own_reviewer_judges_by_its_prompt(bob, model, configure):
    entry = 'name = "Licences"\nsystemPrompt = "You look for copied code."'
    configure(f"{GATE_ON}[[controlAgents.profiles]]\n{entry}")
    reviewers = Reviewers(model)
    model.script(says(call("write_file", path="a.py", content="x = 1\n")), says("Done."))
    await bob.submit()
    assert "Licences" in [verdict.reviewer for verdict in (await bob.approval()).verdicts]
    assert "x = 1" in reviewers.shown("You look for copied code.")


async def test_the_active_backlog_is_read(bob, configure, monkeypatch):
    with FakeGitHub() as first, FakeGitHub() as second:
        monkeypatch.setenv("BACKLOG_TOKEN", second.token)
        second.add("Totals are off")
        configure(
            f'[planning]\nactiveConnection = "Side"\n{first.toml()}{second.toml(name="Side")}'
        )
        assert "#1 Totals are off" in await bob.use("fetch_backlog_items")
        assert first.requests == []


async def test_the_set_up_looks_where_it_is_told(bob, model, monkeypatch):
    monkeypatch.setenv("BOB_SETUP__LOCAL_SERVERS", json.dumps([model.url]))
    model.pages["/v1/models"] = {"data": [{"id": "qwen3"}]}
    await bob.start()
    assert (await bob.ask(queries.FindOffers()))[0].draft.endpoint == model.url
