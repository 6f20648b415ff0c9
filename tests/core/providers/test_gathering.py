"""Events that come together are handled together."""

import asyncio
import gc

import httpx
import pytest

from bob_tui.core.network import gathering
from bob_tui.core.providers.base import ModelRequest, Piece
from bob_tui.core.providers.faults import Fault
from tests.support.asking import HI
from tests.support.model import Reply, delta, ending, event, says


async def pieces_of(client):
    async for item in client.stream(ModelRequest("system", [HI], ())):
        if isinstance(item, Piece) and item.text:
            yield item


async def test_a_fast_stream_arrives_whole_in_few_pieces_and_its_connection_is_used_again(ask):
    text, client = "".join(f"{number:6} " for number in range(2000)), ask.use()
    for _ in range(2):
        ask.model.script(says(text))
        pieces = [piece.text async for piece in pieces_of(client)]
        assert "".join(pieces) == text
        assert len(pieces) < 100
    assert ask.model.connections == 1


async def test_reasoning_and_answer_stay_apart_and_in_order(ask):
    parts = [delta(reasoning="a"), delta(reasoning="b"), delta(content="c"), delta(content="d")]
    ask.model.script(Reply([b"".join([*parts, delta(reasoning="e"), *ending()])]))
    pieces = [(piece.kind, piece.text) async for piece in pieces_of(ask.use())]
    assert pieces == [("reasoning", "ab"), ("answer", "cd"), ("reasoning", "e")]


async def test_text_that_came_with_an_error_is_shown_before_it(ask):
    error = event({"error": {"message": "bad", "code": 400}})
    ask.model.script(Reply([delta(content="so far") + error]))
    pieces = pieces_of(ask.use())
    assert (await anext(pieces)).text == "so far"
    with pytest.raises(Fault):
        await anext(pieces)


async def test_nothing_after_the_last_event_counts(ask):
    late = delta(content="late")
    assert (await ask(Reply([b"".join([delta(content="a"), *ending(), late])]))).answer == "a"


async def test_a_short_answer_is_never_held_up(ask, monkeypatch):
    monkeypatch.setattr(gathering, "GATHER_SECONDS", 3600)
    async with asyncio.timeout(30):
        assert (await ask(says("Hello there."))).answer == "Hello there."


async def test_what_has_come_is_shown_while_the_server_pauses(ask, monkeypatch):
    monkeypatch.setattr(gathering, "FREE_READS", 1)
    first, second = ask.model.hold(), ask.model.hold()
    ask.model.script(says("one", first, "two", second))
    pieces = pieces_of(ask.use())
    assert (await anext(pieces)).text == "one"
    first.set()
    assert (await anext(pieces)).text == "two"
    second.set()
    assert [piece async for piece in pieces] == []


async def test_a_request_is_freed_without_waiting_for_the_collector(ask):
    """Each holds the whole chat."""
    gc.collect()
    gc.disable()
    try:
        for _ in range(10):
            await ask(says("Hello."))
        kept = sum(type(each) is httpx.Request for each in gc.get_objects())
    finally:
        gc.enable()
    assert kept <= 2
