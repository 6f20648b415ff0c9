import json

import pytest

from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage
from bob_tui.core.state import Usage
from tests.support.asking import HI, READ_FILE, reads, round_of
from tests.support.model import Reply, call, event, fails, says
from tests.support.protocols import SIGNATURE

MARK = {"cache_control": {"type": "ephemeral"}}
NOT_ADAPTIVE = fails(400, {"error": "adaptive thinking is not supported on this model"})


@pytest.fixture(autouse=True)
def _messages(ask):
    ask.use(api_type="anthropic")


def stream(*blocks, stop="end_turn"):
    """Each block is its start, followed by its deltas."""
    events = [{"type": "message_start", "message": {}}, {"type": "ping"}]
    for index, (start, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
    events.append({"type": "message_delta", "delta": {"stop_reason": stop}})
    return Reply([*map(event, events), event({"type": "message_stop"})])


def use(name, arguments):
    return {"type": "tool_use", "id": name, "name": "read_file", "input": arguments}


async def test_the_request(ask, model):
    calls = ToolCall("1", "read_file", '{"path": "a"}'), ToolCall("2", "read_file", '{"pa')
    results = ToolResult("1", "out"), ToolResult("2", "no", is_error=True)
    history = [HI, AssistantMessage(" ", calls), *results]
    await ask(says("a"), history=history, api_type="anthropic", reasoning_effort="high")

    result = {"type": "tool_result"}
    assert model.paths == ["/v1/messages"]
    assert model.headers[0]["anthropic-version"] == "2023-06-01"
    assert model.requests[0] == {
        "model": "m",
        "system": [{"type": "text", "text": "system", **MARK}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "hi", **MARK}]},
            {"role": "assistant", "content": [use("1", {"path": "a"}), use("2", {})]},
            {
                "role": "user",
                "content": [
                    result | {"tool_use_id": "1", "content": "out", "is_error": False},
                    result | {"tool_use_id": "2", "content": "no", "is_error": True, **MARK},
                ],
            },
        ],
        "max_tokens": 32_000,
        "tools": [
            {"name": "read_file", "description": "Reads.", "input_schema": READ_FILE.parameters}
        ],
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "high"},
        "stream": True,
    }


async def test_a_long_chat_has_no_more_cache_marks(ask, model):
    await ask(says("a"), history=[HI, *[AssistantMessage("a"), HI] * 9])
    assert json.dumps(model.requests[0]).count("cache_control") == 3


async def test_thinking_goes_back_unchanged_and_in_its_place(ask, model):
    redacted = {"type": "redacted_thinking", "data": "opaque"}
    reply = stream(
        [{"type": "thinking"}, {"thinking": "One, "}, {"thinking": "2"}, {"signature": SIGNATURE}],
        [{"type": "text", "text": ""}, {"text": "Looking."}],
        [use("1", {}), {"partial_json": '{"path"'}, {"partial_json": ': "a"}'}],
        [{"type": "thinking", "thinking": ""}, {"signature": SIGNATURE}],
        [redacted],
        [{"type": "text", "text": ""}],
        [use("2", {}), {"partial_json": ""}],
    )
    first = await ask(reply)
    await ask(says("a"), history=[HI, *round_of(first)])

    assert (first.reasoning, first.answer) == ("One, 2", "Looking.")
    assert model.requests[1]["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "One, 2", "signature": SIGNATURE},
        {"type": "text", "text": "Looking."},
        use("1", {"path": "a"}),
        {"type": "thinking", "thinking": "", "signature": SIGNATURE},
        redacted,
        use("2", {}),
    ]


async def test_calls_that_share_an_id_are_told_apart(ask):
    heard = await ask(stream([use("1", {"path": "a"})], [use("1", {"path": "b"})]))
    assert heard.calls == reads("a", "b")
    assert len({made.id for made in heard.end.calls}) == 2


@pytest.mark.parametrize(
    ("reason", "stop"),
    [
        ("max_tokens", "length"),
        ("model_context_window_exceeded", "length"),
        ("refusal", "filtered"),
        ("pause_turn", "finished"),
        ("something_new", "finished"),
    ],
)
async def test_stop_reasons(ask, reason, stop):
    assert (await ask(stream([{"type": "text", "text": "a"}], stop=reason))).end.stop == stop


async def test_usage_is_cumulative_and_leaves_out_the_cache(ask):
    cached = {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 10, **cached}}}
    counts = [{"type": "message_delta", "usage": {"output_tokens": n}} for n in (2, 5)]
    reply = Reply([*map(event, [start, *counts, {"type": "message_stop"}])])
    assert (await ask(reply)).end.usage == Usage(100, 5, 60, 30)


async def test_a_server_that_does_not_stream(ask):
    body = {"type": "message", "content": [{"type": "text", "text": "a"}, use("1", {"path": "a"})]}
    heard = await ask(Reply([json.dumps(body).encode()]))
    assert (heard.answer, heard.calls) == ("a", reads("a"))


@pytest.mark.parametrize(("limit", "budget"), [(None, 8192), (4000, 3000), (1000, None)])
async def test_older_models_get_a_thinking_budget_below_the_limit(ask, model, limit, budget):
    ask.use(api_type="anthropic", reasoning_effort="medium", max_output_tokens=limit)
    await ask(NOT_ADAPTIVE, says("a"))
    thinking = budget and {"type": "enabled", "budget_tokens": budget}
    assert model.requests[1].get("thinking") == thinking
    assert "output_config" not in model.requests[1]


async def test_a_budget_waits_for_the_end_of_a_turn_that_began_without_thinking(ask, model):
    history = [HI, *round_of(await ask(says(call("read_file", path="a"))))]
    ask.use(api_type="anthropic", reasoning_effort="low")
    await ask(NOT_ADAPTIVE, says("a"), history=history)
    await ask(says("a"), history=[*history, AssistantMessage("a"), UserMessage("more")])
    assert ["thinking" in body for body in model.requests[2:]] == [False, True]


async def test_an_effort_that_neither_form_takes_is_left_out(ask, model):
    unknown = fails(400, "output_config.effort: Input should be 'low', 'medium' or 'high'")
    no_budget = fails(400, "Use thinking.type.adaptive and output_config.effort for this model")
    await ask(unknown, no_budget, says("a"), api_type="anthropic", reasoning_effort="minimal")
    assert "thinking" not in model.requests[2]
    assert ask.notices == ["m refuses reasoningEffort, so BOB leaves it out."]
