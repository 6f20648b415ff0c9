import asyncio
import time
from email.utils import formatdate

import pytest

from bob_tui.core import commands, events
from bob_tui.core.providers.faults import Complaint, Fault
from bob_tui.core.providers.retries import RATE_LIMIT_SECONDS, Backoff
from bob_tui.core.state import TextEntry
from tests.support.model import Reply, delta, ending, event, fails, says
from tests.support.waiting import until

APIS = ["chatCompletions", "responses", "anthropic"]
HALF = delta(content="Half")


def delays(status, **headers):
    backoff, fault = Backoff(RATE_LIMIT_SECONDS), Complaint.read(status, "", headers).fault(*"hpk")
    return list(iter(lambda: backoff.delay_after(fault, was_reached=True), None))


def test_the_waits_double_and_end():
    assert delays(500) == [0.5, 1, 2, 4, 8]
    assert delays(429) == [0.5, 1, 2, 4, 8, 16, *[30] * 8]
    assert delays(429, **{"retry-after": "0"}) == [*[0] * 5, 16, *[30] * 9]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "soon"}, 0.5),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:00 GMT"}, 0),
    ],
)
def test_retry_after(headers, seconds):
    assert delays(429, **headers)[0] == seconds


def test_retry_after_as_a_date():
    assert 100 < delays(503, **{"retry-after": formatdate(time.time() + 200)})[0] <= 200


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        *[("auto", fails(status, "no")) for status in (408, 409, 429, 500, 503, 529)],
        ("auto", fails(402, "no", Retry_After="0")),
        ("auto", fails(400, "no", x_should_retry="true")),
        ("auto", fails(400, {"error": {"code": "tool_use_failed"}})),
        ("auto", Reply([])),
        ("auto", Reply([HALF, HALF[:30]])),
        ("auto", Reply([HALF, event({"error": {"code": 429}})])),
        ("auto", Reply([HALF, *ending("error")])),
        ("auto", Reply([HALF, *ending("network_error")])),
        ("auto", Reply([HALF, event({"x_groq": {"error": "over_capacity"}}), ending()[2]])),
        ("responses", Reply([event({"type": "response.failed", "response": {}})])),
        ("responses", Reply([event({"type": "error", "code": "rate_limit_exceeded"})])),
        ("anthropic", Reply([event({"type": "error", "error": {"type": "overloaded_error"}})])),
        *[(api, says("Half", None, reasoning="Hm")) for api in APIS],
    ],
)
async def test_what_can_pass_is_retried_and_no_text_is_doubled(ask, api, reply):
    heard = await ask(reply, says("Whole"), api_type=api)
    assert (heard.answer, heard.reasoning, len(heard.retries)) == ("Whole", "", 1)


@pytest.mark.parametrize("end", [None, ending()[1][:30]], ids=["dropped", "torn"])
async def test_a_break_after_the_finish_reason_loses_nothing(ask, end):
    heard = await ask(Reply([HALF, ending()[0], end]))
    assert (heard.answer, heard.retries) == ("Half", [])


async def test_failures_get_five_retries_and_rate_limits_more(ask, model):
    with pytest.raises(Fault, match="HTTP 500"):
        await ask(*[fails(500, "no")] * 6)
    assert len(model.requests) == 6
    heard = await ask(*[fails(429, "no")] * 7, says("a"))
    assert [retry.attempt for retry in heard.retries] == [1, 2, 3, 4, 5, 6, 7]


async def test_no_more_requests_are_open_than_the_profile_allows(ask, model):
    hold = model.hold()
    ask.use(max_parallel_requests=2)
    model.script(*[says(hold, "a")] * 3)
    three = asyncio.gather(ask(), ask(), ask())
    await until(lambda: len(model.requests) >= 2)
    assert "Waiting for another request to end" in ask.waits
    assert ask.waits.count("Waiting for the model") == 2
    hold.set()
    assert [heard.answer for heard in await three] == ["a"] * 3


@pytest.mark.parametrize("is_queued", [False, True], ids=["later", "queued for a slot"])
async def test_all_requests_of_a_profile_share_its_back_off(ask, model, is_queued):
    def countdowns():
        return sum("is limiting requests" in wait for wait in ask.waits)

    ask.use(max_parallel_requests=1)
    tasks = [asyncio.create_task(ask(fails(429, "no", Retry_After="200"), says("a")))]
    if not is_queued:
        await until(countdowns)
    tasks.append(asyncio.create_task(ask()))
    await until(lambda: countdowns() == 2 or tasks[1].done())
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert len(model.requests) == 1


async def test_a_wait_shows_a_countdown_that_an_interrupt_ends(bob, model):
    model.script(fails(429, "no", Retry_After="200"))
    await bob.submit()
    retry = await bob.next(events.Retrying)
    status = (await bob.next(events.StatusChanged)).status
    assert (retry.attempt, retry.delay_ms, retry.reason) == (1, 200_000, status.waiting)
    assert status.waiting.endswith("is limiting requests (HTTP 429)")
    assert 100 < status.wait_ends_ms / 1000 - time.time() < 201
    bob.send(commands.Interrupt())

    assert (await bob.finish()).ending == "interrupted"
    assert ((await bob.snapshot()).status.waiting, len(model.requests)) == ("", 1)


async def test_a_retried_answer_is_in_the_chat_once(bob, model, quick_retries):
    model.script(says("Half", None, reasoning="Hm"), says("Whole"), says("Next"))
    await bob.turn()
    entries = (await bob.snapshot()).entries
    assert "".join(entry.text for entry in entries if isinstance(entry, TextEntry)) == "Whole"
    await bob.turn()
    assert model.sent("assistant") == ["Whole"]


async def test_the_wait_for_the_first_token_is_shown_until_it_comes(bob, model):
    before, after = model.hold(), model.hold()
    model.script(says(delta(role="assistant", content=""), before, "a", after))
    await bob.submit()
    await until(lambda: model.requests)
    assert (await bob.snapshot()).status.waiting == "Waiting for the model"
    before.set()
    await bob.next(events.TextDelta)
    assert (await bob.snapshot()).status.waiting == ""


async def test_a_stream_left_open_after_its_end_does_not_hold_up_the_answer(ask, model):
    assert (await ask(Reply([*says("a").parts, model.hold()]))).answer == "a"


async def test_tool_rounds_share_one_connection(bob, model, monkeypatch):
    monkeypatch.setattr("bob_tui.core.providers.client.LINGER_SECONDS", 30)
    await bob.use("list_directory")
    assert (len(model.requests), model.connections) == (2, 1)
