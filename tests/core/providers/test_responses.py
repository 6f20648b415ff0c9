import json

import pytest

from bob_tui.core.history import UserMessage
from bob_tui.core.state import Usage
from tests.support.asking import HI, READ_FILE, reads, round_of
from tests.support.model import Reply, call, event, says
from tests.support.protocols import SIGNATURE

A, B = '{"path": "a"}', '{"path": "b"}'
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
REMARK = {
    "type": "message",
    "role": "assistant",
    "phase": "commentary",
    "content": [{"type": "output_text", "text": "Looking."}],
}


@pytest.fixture(autouse=True)
def _responses(ask):
    ask.use(api_type="responses")


def sent(kind, **fields):
    return event({"type": f"response.{kind}", **fields})


def function(arguments="", **fields):
    return {"type": "function_call", "name": "read_file", "arguments": arguments, **fields}


def added(index, item):
    return sent("output_item.added", output_index=index, item=item)


def done(index, item):
    return sent("output_item.done", output_index=index, item=item)


def more(index, text):
    return sent("function_call_arguments.delta", output_index=index, delta=text)


END = sent("completed", response={})


async def test_the_request(ask, model):
    fields = {"max_output_tokens": 900, "reasoning_effort": "High", "auth_method": "none"}
    made = call("read_file", path="a")
    first = await ask(says("Looking.", made), endpoint="http://api.openai.com", **fields)
    await ask(says("a"), history=[HI, *round_of(first)])

    assert model.paths[1] == "http://api.openai.com/v1/responses"
    assert model.requests[1] == {
        "model": "m",
        "instructions": "system",
        "input": [
            {"role": "user", "content": "hi"},
            {"role": "assistant", "content": "Looking."},
            function(A, call_id=made["id"]),
            {"type": "function_call_output", "call_id": made["id"], "output": "out"},
        ],
        "tools": [{"type": "function", **vars(READ_FILE), "strict": False}],
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": "task-1",
        "max_output_tokens": 900,
        "reasoning": {"effort": "high", "summary": "auto"},
        "stream": True,
    }


async def test_items_go_back_in_order_with_their_reasoning_and_phase(ask, model):
    items = [THOUGHT, REMARK, function(A, id="fc_1", call_id="1"), function(B, call_id="2")]
    first = await ask(Reply([*(done(at, item) for at, item in enumerate(items)), END]))
    await ask(says("a"), history=[HI, *round_of(first)])
    assert (first.answer, first.calls) == ("Looking.", reads("a", "b"))
    assert model.requests[1]["input"][1:-2] == items


@pytest.mark.parametrize(
    "items",
    [[{"type": "reasoning", "id": "rs_1"}, REMARK], [REMARK, THOUGHT]],
    ids=["a bare id", "no item after it"],
)
async def test_reasoning_that_would_be_refused_stays_behind(ask, model, items):
    first = await ask(Reply([*(done(at, item) for at, item in enumerate(items)), END]))
    await ask(says("a"), history=[HI, first.message, UserMessage("more")])
    assert model.requests[1]["input"][1:-1] == [REMARK]


TWO_READS = {
    "interleaved": [
        added(0, function(call_id="1")),
        added(1, function(call_id="2")),
        *(more(0, A[:5]), more(1, B), more(0, A[5:])),
    ],
    "one index": [done(0, function(A, call_id="1")), done(0, function(B, call_id="2"))],
    "one id": [done(0, function(A, call_id="1")), done(1, function(B, call_id="1"))],
    "empty ids": [
        *(added(0, function(call_id="")), more(0, A), done(0, function(A, call_id=""))),
        done(1, function({"path": "b"})),
    ],
    "an id only at the end": [
        *(added(0, function()), more(0, A), done(0, function(A, call_id="1"))),
        done(1, function(B, call_id="2")),
    ],
    "only in the last event": [sent("completed", response={"output": [function(A), function(B)]})],
}


@pytest.mark.parametrize("parts", TWO_READS.values(), ids=TWO_READS)
async def test_each_call_counts_once(ask, parts):
    heard = await ask(Reply([*parts, END]))
    assert heard.calls == reads("a", "b")
    assert len({made.id for made in heard.end.calls}) == 2


@pytest.mark.parametrize(
    ("details", "stop"),
    [
        ({"reason": "max_output_tokens"}, "length"),
        ({"reason": "content_filter"}, "filtered"),
        (None, "length"),
    ],
)
async def test_an_incomplete_response(ask, details, stop):
    response = {"status": "incomplete", "incomplete_details": details}
    reply = Reply([sent("output_text.delta", delta="a"), sent("incomplete", response=response)])
    assert (await ask(reply)).end.stop == stop


async def test_the_parts_of_a_summary_are_paragraphs(ask):
    part = sent("reasoning_summary_part.added") + sent("reasoning_summary_text.delta", delta="r")
    assert (await ask(Reply([part, part, END]))).reasoning == "r\n\nr"


async def test_a_server_that_does_not_stream(ask):
    details = {"cached_tokens": 60, "cache_write_tokens": 30}
    usage = {"input_tokens": 100, "output_tokens": 5, "input_tokens_details": details}
    body = {"error": None, "output": [REMARK, function(A, call_id="1")], "usage": usage}
    heard = await ask(Reply([json.dumps(body).encode()]))
    assert (heard.answer, heard.calls) == ("Looking.", reads("a"))
    assert heard.end.usage == Usage(100, 5, 60, 30)
