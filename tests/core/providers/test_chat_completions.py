import json

import pytest

from bob_tui.core.history import UserMessage
from bob_tui.core.state import Usage
from tests.support.asking import HI, READ_FILE, reads, round_of
from tests.support.model import Reply, call, delta, ending, event, says


def part(arguments, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


A, B = '{"path": "a"}', '{"path": "b"}'
TWO_READS = {
    "no index": [part(A[:5], "read_file", id="1"), part(A[5:]), part(B, "read_file", id="2")],
    "one index": [part(A, "read_file", id="1", index=0), part(B, "read_file", id="2", index=0)],
    "no id": [part(A, "read_file", index=1), part(B, "read_file", index=2)],
    "one id": [part(A, "read_file", id="x", index=0), part(B, "read_file", id="x", index=1)],
    "one id, repeated in every chunk": [
        part(A, "read_file", id="x", index=0),
        part(B[:5], "read_file", id="x", index=1),
        part(B[5:], id="x", index=1),
    ],
    "no index and no id": [part(A, "read_file", id=""), part(B, "read_file", id="")],
    "one index and no id": [part(A, "read_file", index=0), part(B, "read_file", index=0)],
    "the whole call once more at its end": [
        part(A[:5], "read_file", id="1", index=0),
        part(A[5:], index=0),
        part(A, "read_file", index=0),
        part(B, "read_file", id="2", index=1),
    ],
    "interleaved, with nulls": [
        part(A[:5], "read_file", id="1", index=0),
        part(B, "read_file", id="2", index=1),
        part(A[5:], id=None, index=0),
    ],
    "name repeated or split, arguments as an object": [
        part(A[:5], "read_file", id="1", index=0),
        part(A[5:], "read_file", index=0),
        part(None, "read_", id="2", index=1),
        part({"path": "b"}, "file", index=1),
    ],
}


@pytest.mark.parametrize("parts", TWO_READS.values(), ids=TWO_READS)
async def test_calls_are_assembled_however_servers_number_them(ask, parts):
    heard = await ask(Reply([*parts, *ending("stop")]))
    assert heard.calls == reads("a", "b")
    assert len({made.id for made in heard.end.calls}) == 2


@pytest.mark.parametrize(
    "parts",
    [
        [event({"choices": []}), event({"choices": [{}]}), delta(reasoning="r", content="a")],
        [b": PROCESSING\n\n", delta(reasoning_content="r", reasoning="r"), delta(content="a")],
        [delta(content="<thi"), delta(content="nk>r</think>a")],
        [delta(content=[{"thinking": [{"text": "r"}]}, {"type": "text", "text": "a"}])],
    ],
)
@pytest.mark.parametrize("end", [ending()[:1], ending()[2:]], ids=["no DONE", "no reason"])
async def test_text_and_reasoning_in_each_shape(ask, parts, end):
    heard = await ask(Reply(parts + end))
    assert (heard.answer, heard.reasoning) == ("a", "r")


async def test_a_server_that_does_not_stream(ask):
    message = {"content": "a", "tool_calls": [call("read_file", path=path) for path in "ab"]}
    heard = await ask(Reply([json.dumps({"choices": [{"message": message}]}, indent=2).encode()]))
    assert (heard.answer, heard.calls) == ("a", reads("a", "b"))


async def test_the_request(ask, model):
    first = await ask(
        says(call("read_file", path="a")),
        max_output_tokens=9,
        reasoning_effort="Low",
        headers={"X-A": "b"},
    )
    await ask(says("a"), history=[HI, *round_of(first)])

    made = first.end.calls[0].id
    function = {"name": "read_file", "arguments": A}
    assert (model.paths[1], model.headers[1]["X-A"]) == ("/v1/chat/completions", "b")
    assert model.requests[1] == {
        "model": "m",
        "messages": [
            {"role": "system", "content": "system"},
            {"role": "user", "content": "hi"},
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": made, "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": made, "content": "out"},
        ],
        "tools": [{"type": "function", "function": vars(READ_FILE)}],
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_tokens": 9,
        "reasoning_effort": "low",
    }


COUNTS = {"prompt_tokens": 100, "completion_tokens": 5}
DETAILS = {"prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}


@pytest.mark.parametrize(
    ("last", "usage"),
    [
        ({"choices": [], "usage": COUNTS | DETAILS}, Usage(100, 5, 60, 30)),
        ({"usage": COUNTS | {"prompt_cache_hit_tokens": 60}}, Usage(100, 5, 60)),
        ({"usage": COUNTS | {"prompt_tokens_details": None}}, Usage(100, 5)),
        ({"x_groq": {"usage": COUNTS}}, Usage(100, 5)),
        ({"choices": [{"usage": COUNTS}]}, Usage(100, 5)),
    ],
)
async def test_usage_in_each_shape(ask, last, usage):
    assert (await ask(Reply([delta(content="a"), ending()[0], event(last)]))).end.usage == usage


async def test_counts_of_zero_are_replaced_by_an_estimate(ask):
    zeros = event({"usage": {"prompt_tokens": 0, "completion_tokens": 0}})
    usage = (await ask(Reply([delta(content="word " * 80), ending()[0], zeros]))).end.usage
    assert (usage.input_tokens > 50, usage.output_tokens) == (True, 100)


@pytest.mark.parametrize(
    ("reason", "stop"),
    [
        ("length", "length"),
        ("model_length", "length"),
        ("model_context_window_exceeded", "length"),
        ("content_filter", "filtered"),
        ("sensitive", "filtered"),
        ("", "finished"),
    ],
)
async def test_finish_reasons(ask, reason, stop):
    heard = await ask(Reply([delta(refusal="No."), *ending(reason)]))
    assert (heard.answer, heard.end.stop) == ("No.", stop)


SIGNED = {"extra_content": {"google": {"thought_signature": "s"}}}
TEXT, SEALED = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x"}


@pytest.mark.parametrize(
    ("deltas", "on_message", "on_call"),
    [
        ([{"reasoning_content": "r"}] * 2, {"reasoning_content": "rr"}, {}),
        ([{"reasoning": "r"}], {}, {}),
        ([{"tool_calls": [{"index": 0, **SIGNED}]}], {}, SIGNED),
        (
            [
                {"reasoning_details": [TEXT | {"text": "r"}]},
                {"reasoning_details": [TEXT | {"text": "r", "signature": "s"}, SEALED]},
            ],
            {"reasoning_details": [TEXT | {"text": "rr", "signature": "s"}, SEALED]},
            {},
        ),
    ],
    ids=["DeepSeek", "Groq", "Gemini", "OpenRouter"],
)
async def test_reasoning_goes_back_to_its_own_model_only(ask, model, deltas, on_message, on_call):
    made = call("read_file", path="a")
    first = await ask(says(made, *(delta(**fields) for fields in deltas)))
    await ask(says("a"), history=[HI, *round_of(first)])
    await ask(says("a"), history=[HI, *round_of(first)], model="other")

    own, other = (body["messages"][2] for body in model.requests[1:])
    assert other == {"role": "assistant", "content": None, "tool_calls": [made]}
    assert own == other | on_message | {"tool_calls": [made | on_call]}


async def test_claude_behind_a_gateway_is_asked_to_cache(ask, model):
    await ask(says("a"), model="anthropic/some-model")
    marks = [message["content"][0]["cache_control"] for message in model.requests[0]["messages"]]
    assert marks == [{"type": "ephemeral"}] * 2


async def test_line_separators_and_half_characters_break_nothing(ask, model):
    text = "a\u2028b\u2029c\x85d"
    raw = f'data: {{"choices": [{{"delta": {{"content": "{text}"}}}}]}}\n\n'.encode()
    heard = await ask(Reply([raw, *ending()]), history=[UserMessage("half \ud83d")])
    assert (heard.answer, model.sent("user")) == (text, ["half ?"])
