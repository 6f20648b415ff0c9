"""A refusal that names its cause changes the request, for the rest of the run."""

import asyncio
import json
import re

import pytest

from bob_tui.core.providers.faults import Fault
from tests.support.asking import HI, round_of
from tests.support.model import Reply, call, fails, says
from tests.support.waiting import until

OPENAI = {"endpoint": "http://api.openai.com", "auth_method": "none"}
AZURE = {"endpoint": "http://r.openai.azure.com", "auth_method": "none"}
RESPONSES, MESSAGES = {"api_type": "responses"}, {"api_type": "anthropic"}
LIMITED, EFFORT = {"max_output_tokens": 50_000}, {"reasoning_effort": "low"}
NO_USAGE = "Extra parameters ['stream_options'] are not allowed"
NEW_NAME = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."


def refusal(message, status=400, **fields):
    return fails(status, {"error": {"message": message, **fields}})


def forbidden(*place):
    return fails(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", *place]}]})


def operations(model):
    return [path.rpartition("/")[2] for path in model.paths]


async def earlier_round(ask):
    return [HI, *round_of(await ask(says(call("read_file", path="a"), reasoning="r")))]


@pytest.mark.parametrize(
    ("fields", "reply", "gone"),
    [
        ({}, refusal(NO_USAGE), "stream_options"),
        ({}, forbidden("stream_options"), "stream_options"),
        ({}, refusal("property 'reasoning_content' is unsupported"), "reasoning_content"),
        (LIMITED, refusal(NEW_NAME), '"max_tokens"'),
        (
            OPENAI | LIMITED | {"api_type": "chatCompletions"},
            forbidden("max_completion_tokens"),
            "max_completion_tokens",
        ),
        (AZURE, refusal("Unrecognized request argument: prompt_cache_key"), "prompt_cache_key"),
        (EFFORT, refusal('"m" does not support thinking'), "reasoning_effort"),
        (RESPONSES, refusal("Not supported with this model", param="include"), '"include"'),
        (RESPONSES | EFFORT, refusal("Be verified to generate reasoning summaries"), "summary"),
        (RESPONSES | EFFORT, refusal("Unsupported parameter: 'reasoning.effort'"), "effort"),
        (RESPONSES, refusal("Items are not persisted when `store` is false", 404), "rs_1"),
        (RESPONSES, refusal("Item was provided without its required following item"), "rs_1"),
        (RESPONSES, refusal("no", code="invalid_encrypted_content"), "rs_1"),
        (MESSAGES, refusal("The block is bound to a different conversation"), "signature"),
        (MESSAGES, refusal("system.0.cache_control: Extra inputs"), "cache_control"),
        (MESSAGES | EFFORT, refusal("thinking.adaptive.display: Extra inputs"), "display"),
    ],
)
async def test_what_is_refused_is_left_out(ask, model, fields, reply, gone):
    ask.use(**fields)
    history = await earlier_round(ask)
    heard = await ask(reply, says("a"), history=history)
    await ask(says("a"), history=history)
    assert [gone in json.dumps(body) for body in model.requests[1:]] == [True, False, False]
    assert (heard.answer, heard.retries) == ("a", [])


@pytest.mark.parametrize(
    ("message", "added"),
    [
        ("The reasoning_content in the thinking mode must be passed back", "reasoning_content"),
        ("thinking is enabled but reasoning_content is missing", "reasoning_content"),
        ("Missing field.\nAdd `reasoning_content` to message 2", "reasoning_content"),
        ("Function call is missing a thought_signature", "skip_thought_signature_validator"),
        ("Tool call id was x but must be a-z, A-Z, 0-9, with a length of 9", r'"id": "\w{9}"'),
    ],
)
async def test_another_models_calls_get_what_the_server_misses(ask, model, message, added):
    made = call("read_file", path="a") | {"id": "c"}
    history = [HI, *round_of(await ask(says(made)))]
    await ask(refusal(message), says("a"), history=history, model="other")
    assert [bool(re.search(added, json.dumps(b))) for b in model.requests[1:]] == [False, True]


async def test_mistral_is_not_sent_what_it_is_known_to_refuse(ask, model):
    history = await earlier_round(ask)
    ask.use(endpoint="http://api.mistral.ai", auth_method="none", **LIMITED)
    await ask(says("a"), history=history)
    body = model.requests[1]
    assert body.keys() == {"model", "messages", "tools", "max_tokens", "stream"}
    assert re.fullmatch("[A-Za-z0-9]{9}", body["messages"][3]["tool_call_id"])


@pytest.mark.parametrize(
    ("fields", "message", "limit"),
    [
        (MESSAGES, "max_tokens: 32000 > 8192, which is the maximum allowed number", 8192),
        (LIMITED, "max_tokens is too large: 50000. This model supports at most 16384", 16_384),
        (LIMITED, "`max_tokens` must be less than or equal to `8192`", 8192),
        (LIMITED, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        (LIMITED, "'max_completion_tokens' is too large. The maximum context length is 9", 25_000),
    ],
)
async def test_an_output_limit_that_is_too_large_is_lowered(ask, model, fields, message, limit):
    await ask(refusal(message), says("a"), **fields)
    assert model.requests[1]["max_tokens"] == limit


@pytest.mark.parametrize(
    "message",
    [NO_USAGE, "max_tokens is too large", "bound to a different conversation", "not a chat model"],
)
async def test_a_refusal_that_stays_is_reported(ask, model, message):
    with pytest.raises(Fault, match=re.escape(message)):
        await ask(*[refusal(message)] * 12, **LIMITED)
    assert len(model.requests) < 12


@pytest.mark.parametrize("message", [NO_USAGE, "not a chat model", "m does not support tools"])
async def test_requests_that_are_refused_together_all_profit(ask, model, message):
    hold = model.hold()
    held = Reply([hold, *refusal(message).parts], 400)
    ask.use()
    model.script(held, held, says("a"), says("a"))
    both = asyncio.gather(ask(), ask())
    await until(lambda: len(model.requests) == 2)
    hold.set()
    assert [heard.answer for heard in await both] == ["a", "a"]


@pytest.mark.parametrize(
    "reply",
    [
        refusal("This model is only supported in v1/responses and not in v1/chat", 404),
        refusal("This is not a chat model", 404),
        refusal("Function tools with reasoning_effort are not supported for this model"),
        refusal("The chatCompletion operation does not work with the specified model"),
        refusal("no", code="OperationNotSupported"),
    ],
)
async def test_auto_switches_to_responses_when_the_server_says_so(ask, model, reply):
    await ask(reply, says("a"), **EFFORT)
    await ask(says("a"))
    assert operations(model) == ["completions", "responses", "responses"]
    assert model.requests[2]["reasoning"]["effort"] == "low"


async def test_a_chosen_protocol_is_kept(ask, model):
    with pytest.raises(Fault, match="not a chat model"):
        await ask(refusal("This is not a chat model", 404), api_type="chatCompletions")
    assert operations(model) == ["completions"]


@pytest.mark.parametrize(("name", "guess"), [("gpt-5", "responses"), ("claude-x", "messages")])
async def test_a_deployments_name_proves_nothing(ask, model, name, guess):
    await ask(refusal("Resource not found", 404), says("a"), model=name, **AZURE)
    assert operations(model) == [guess, "completions"]


@pytest.mark.parametrize(("name", "guess"), [("gpt-5", "responses"), ("claude-x", "messages")])
async def test_a_deployment_that_is_not_ready_does_not_cost_its_protocol(ask, model, name, guess):
    with pytest.raises(Fault, match="no such path or model"):
        await ask(*[refusal("no", 404, code="DeploymentNotFound")] * 2, model=name, **AZURE)
    await ask(says("a"))
    assert operations(model) == [guess, "completions", guess]
