"""Streams that bend their protocol. No call may be lost or altered, and nothing may crash."""

import pytest

from bob_tui.core.providers import client
from bob_tui.core.providers.protocols import chat_chunks
from tests.support.asking import HI, reads, round_of
from tests.support.model import Reply, call, delta, ending, event, says
from tests.support.protocols import SIGNATURE

A, B = '{"path": "a"}', '{"path": "b"}'
DONE = b"data: [DONE]\n\n"


def choice(**fields):
    return event({"choices": [fields]})


def piece(**function):
    return delta(tool_calls=[{"index": 0, "function": function}])


def response(kind, **fields):
    return event({"type": f"response.{kind}", "output_index": 0, **fields})


def item(**fields):
    return response("output_item.done", item=fields)


def function(call_id, arguments="", **fields):
    named = {"type": "function_call", "name": "read_file"}
    return named | {"call_id": call_id, "arguments": arguments, **fields}


def block(start, *deltas, **index):
    yield event({"type": "content_block_start", "content_block": start, **index})
    yield from (event({"type": "content_block_delta", "delta": d, **index}) for d in deltas)


def use(arguments, **index):
    return block({"type": "tool_use", "name": "read_file"}, {"partial_json": arguments}, **index)


COMPLETED, STOP = response("completed", response={}), event({"type": "message_stop"})
MESSAGE = item(type="message", role="assistant", content=[])
THOUGHT = item(type="reasoning", encrypted_content=SIGNATURE)
FINAL = response("completed", response={"output": [function("1", A), function("2", B)]})
NAME = piece(name="read_file", arguments="")
TWO_CALLS = {
    "chatCompletions": {
        "no ids, one index": [NAME, piece(arguments=A), NAME, piece(arguments=B), NAME, DONE],
        "only in a last message": [
            delta(content="Hi"),
            choice(message={"tool_calls": [call("read_file", raw=raw) for raw in (A, B)]}),
        ],
    },
    "responses": {
        "one index": [THOUGHT, item(**function("1", A)), MESSAGE, item(**function("2", B)), FINAL],
        "only at the end": [THOUGHT, MESSAGE, FINAL],
        "arguments only at the end": [item(**function("1")), item(**function("2")), FINAL],
        "arguments when done, or as an object": [
            *(item(**function("1")), response("function_call_arguments.done", arguments=A)),
            item(**function("2")),
            response("function_call_arguments.delta", delta={"path": "b"}),
            COMPLETED,
        ],
    },
    "anthropic": {
        "one index": [*use(A, index=0), *block({"text": "Hi"}, index=0), *use(B, index=0), STOP],
        "no index": [*block({"type": "text"}, {"text": "Hi"}), *use(A), *use(B), STOP],
    },
}


@pytest.mark.parametrize(
    ("api", "case"), [(api, case) for api, cases in TWO_CALLS.items() for case in cases]
)
async def test_both_calls_arrive_and_can_be_answered(ask, api, case):
    heard = await ask(Reply(TWO_CALLS[api][case]), api_type=api)
    assert heard.calls == reads("a", "b")
    assert (await ask(says("On"), history=[HI, *round_of(heard)])).answer == "On"


@pytest.mark.parametrize(
    ("api", "parts"),
    [
        ("responses", [item(**function("1", A, status="incomplete")), COMPLETED]),
        ("responses", [item(**function("1", A)), response("incomplete", response={})]),
        (
            "chatCompletions",
            [piece(name="read_file", arguments=A), choice(finish_reason="length"), *ending()],
        ),
    ],
)
async def test_a_call_that_is_marked_as_cut_has_no_arguments(ask, api, parts):
    end = (await ask(Reply(parts), api_type=api)).end
    assert (end.stop, [made.arguments for made in end.calls]) == ("length", [""])


@pytest.mark.parametrize(
    "failure",
    [
        event({"object": "error", "message": "engine died", "code": 500}),
        b"event: error\n" + event({"message": "boom"}),
        b"event: error\ndata: boom\n\n",
        choice(error={"message": "boom"}),
        choice(finish_reason="abort"),
        choice(finish_reason="insufficient_system_resource"),
    ],
)
async def test_a_failure_in_the_stream_is_retried(ask, failure):
    heard = await ask(Reply([delta(content="Half"), failure, DONE]), says("Whole"))
    assert (heard.answer, len(heard.retries)) == ("Whole", 1)


@pytest.mark.parametrize("fields", [{"message": "boom"}, {"error": {"message": "boom"}}])
async def test_a_responses_error_may_be_nested(ask, fields):
    heard = await ask(Reply([event({"type": "error", **fields})]), says("a"), api_type="responses")
    assert "boom" in heard.retries[0].reason


async def test_a_stop_sequence_is_an_ordinary_end(ask):
    ended = event({"type": "message_delta", "delta": {"stop_reason": "stop_sequence"}})
    heard = await ask(Reply([*use(A), ended, STOP]), api_type="anthropic")
    assert (heard.end.stop, heard.calls) == ("finished", reads("a"))


async def test_a_written_call_that_lost_a_piece_is_asked_for_again(ask):
    start = delta(content='<tool_call>{"name":"read_file","arguments":{"path":"a')
    lost = b'data: ices":[{"delta":{"content":"b"}}]}\n\n'
    reply = Reply([start, lost, delta(content='"}}</tool_call>'), *ending()])
    assert (await ask(reply, says("Whole"), compatibility_mode="loose")).calls == []


@pytest.mark.parametrize("first", [[], [delta(content="Hello")]])
async def test_a_whole_message_counts_once(ask, first):
    heard = await ask(Reply([*first, choice(delta=None, message={"content": "Hello"})]))
    assert heard.answer == "Hello"


async def test_a_stream_left_open_after_its_ending_is_an_answer(ask, model, monkeypatch):
    monkeypatch.setattr(client, "TRAILER_SECONDS", 0.01)
    reply = Reply([delta(content="Hello"), choice(finish_reason="stop"), model.hold()])
    assert (await ask(reply)).answer == "Hello"


async def test_a_call_full_of_braces_is_not_read_again_for_each_piece(ask, monkeypatch):
    readings = []
    monkeypatch.setattr(chat_chunks, "_MOST_FALSE_ENDS", 3)
    monkeypatch.setattr(chat_chunks, "parse_arguments", readings.append)
    texts = ['{"path": "', *["{a}", ""] * 50, '"}']
    heard = await ask(Reply([*(piece(name="read_file", arguments=t) for t in texts), *ending()]))
    assert (heard.calls, len(readings)) == (reads("{a}" * 50), 4)
