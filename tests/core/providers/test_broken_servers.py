"""A server that hangs, trickles or sends garbage costs one clear error, and never the chat."""

import asyncio
import gzip
import subprocess
import threading
import tracemalloc
import zlib
from itertools import chain, repeat

import pytest

from bob_tui.core import commands
from bob_tui.core.errors import BobError
from bob_tui.core.limits import ASSUMED_CONTEXT_WINDOW, MB, STREAM_EVENT_BYTES
from bob_tui.core.providers import answer, client, connection, discovery
from bob_tui.core.providers.base import ModelRequest, Piece
from bob_tui.core.providers.faults import Fault
from bob_tui.core.reviews import ReviewRequest
from tests.support.asking import HI, round_of
from tests.support.model import Reply, call, delta, ending, event, fails, says
from tests.support.protocols import Messages, Responses
from tests.support.reviewing import ONE_REVIEWER
from tests.support.terminal import BOB
from tests.support.waiting import LIMIT_SECONDS, until

APIS = ["chatCompletions", "responses", "anthropic"]
COMMENT, PING = b": still here\n\n", event({"type": "ping"})
GZIP = {"Content-Encoding": "gzip"}
TOO_LATE = "sent nothing of an answer for .* raise firstTokenTimeoutSeconds"


def text(api, words):
    if api == "responses":
        return event({"type": "response.output_text.delta", "delta": words})
    if api == "anthropic":
        return event({"type": "content_block_delta", "delta": {"text": words}})
    return delta(content=words)


def whole(api, *items):
    if api == "chatCompletions":
        return says(*items).parts
    return list(map(event, (Responses if api == "responses" else Messages).events("", items)))


def dripping(parts):
    for part in parts:
        yield part
        threading.Event().wait(0.002)  # the server's own pace, which no test waits for


def bomb(start=b"", filler=b"x"):
    """A gigabyte in a megabyte: one packed block, over and over."""
    packer = zlib.compressobj(wbits=31)
    first, block = (
        packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH) for data in (start, filler * MB)
    )
    return first + block * 1024


@pytest.fixture
def skip_ahead(monkeypatch):
    """Puts the event loop's clock forward."""

    def skip(seconds):
        loop = asyncio.get_running_loop()
        now = loop.time
        monkeypatch.setattr(loop, "time", lambda: now() + seconds)

    return skip


STALLS = {
    "after the headers": lambda api, model: [model.hold()],
    "in the answer": lambda api, model: [text(api, "Half"), model.hold()],
    "comments": lambda api, model: dripping(repeat(COMMENT)),
    "pings": lambda api, model: dripping(repeat(PING)),
    "pings in the answer": lambda api, model: dripping(chain([text(api, "Half")], repeat(PING))),
    "empty pieces": lambda api, model: dripping(repeat(text(api, ""))),
    "a line that never ends": lambda api, model: dripping(repeat(b"x")),
}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("stall", STALLS)
async def test_only_more_of_the_answer_keeps_bob_waiting(ask, model, api, stall):
    with pytest.raises(Fault, match=TOO_LATE):
        await ask(Reply(STALLS[stall](api, model)), api_type=api, first_token_timeout_seconds=0.05)


@pytest.mark.parametrize("api", APIS)
async def test_the_wait_for_the_headers_ends_too(ask, model, api):
    hold = model.hold()
    model.respond = lambda _: hold.wait() and Reply()
    with pytest.raises(Fault, match=TOO_LATE):
        await ask(api_type=api, first_token_timeout_seconds=0.05)


@pytest.mark.parametrize(
    ("reader", "opening", "part"),
    [
        (client.chat_chunks.ChunkReader, {}, {"tool_calls": [{"function": {"arguments": "1"}}]}),
        (client.chat_chunks.ChunkReader, {}, {"reasoning_details": [{"data": "1"}]}),
        (
            client.responses.EventReader,
            {"type": "response.output_item.added", "item": {"name": "f"}},
            {"type": "response.function_call_arguments.delta", "delta": "1"},
        ),
        (
            client.messages.BlockReader,
            {"type": "content_block_start", "content_block": {"name": "f"}},
            {"type": "content_block_delta", "delta": {"partial_json": "1"}},
        ),
    ],
)
def test_what_is_not_shown_is_more_of_the_answer_too(reader, opening, part):
    reading = reader()
    reading.read(opening)
    before = reading.kept_chars
    assert not reading.read(part if opening else {"choices": [{"delta": part}]})
    assert reading.kept_chars == before + 1


async def test_a_slow_answer_may_take_longer_than_the_limit(ask, model, skip_ahead):
    holds = {letter: model.hold() for letter in "abc"}
    model.script(says(*chain.from_iterable(holds.items())))

    def go_on(letter):
        skip_ahead(600)
        holds[letter].set()

    async for item in ask.use().stream(ModelRequest("system", [HI], ())):
        if isinstance(item, Piece) and item.text:
            asyncio.get_running_loop().call_soon(go_on, item.text)
    assert item.stop == "finished"


async def test_pings_after_the_ending_do_not_hold_the_answer_up(ask, monkeypatch):
    monkeypatch.setattr(client, "TRAILER_SECONDS", 0.02)
    parts = chain([delta(content="Hello"), ending()[0]], repeat(PING))
    assert (await ask(Reply(dripping(parts)))).answer == "Hello"


@pytest.mark.parametrize("api", APIS)
async def test_an_answer_that_comes_byte_by_byte_is_whole(ask, api):
    stream = b"".join(whole(api, "?")).replace(b"?", "ä€😀".encode())
    heard = await ask(Reply([bytes([byte]) for byte in stream]), api_type=api)
    assert heard.answer == "ä€😀"


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("rest", [[], [None]], ids=["closed", "broken"])
async def test_half_an_answer_is_asked_for_again(ask, api, rest):
    heard = await ask(Reply([text(api, "Half"), *rest]), Reply(whole(api, "Whole")), api_type=api)
    assert (heard.answer, len(heard.retries)) == ("Whole", 1)


@pytest.mark.parametrize("api", APIS)
async def test_an_endless_answer_is_stopped(ask, api, monkeypatch):
    monkeypatch.setattr(answer, "MOST_CHARS", 10_000)
    with pytest.raises(Fault, match=r"has passed the limit.*set maxOutputTokens"):
        await ask(Reply(dripping(repeat(text(api, "word " * 500)))), api_type=api)


GARBAGE = {
    "HTML": b"<html>\n\n<p>Sign in</p></html>",
    "binary": bytes(range(256)),
    "invalid JSON": b"data: {nothing}\n\n" * 2,
    "a wrong type": b"data: [1]\n\n",
    "too deep to read": b"data: " + b"[" * 100_000 + b"\n\n",
    "too deep to keep": b'data: {"a":' + b"[" * 300 + b"]" * 300 + b"}\n\n",
}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("garbage", GARBAGE)
async def test_garbage_is_named(ask, api, garbage):
    with pytest.raises(Fault, match=r"is not a .* answer; check the endpoint"):
        await ask(Reply([GARBAGE[garbage]]), api_type=api)


@pytest.mark.parametrize("api", APIS)
async def test_halves_of_surrogate_pairs_do_not_spoil_the_history(ask, api):
    made = call("read\ud800", raw='{"path": "\udc00"}') | {"id": "\ud800"}
    heard = await ask(Reply(whole(api, "a\ud800", made)), api_type=api)
    assert (await ask(says("On"), history=[HI, *round_of(heard)])).answer == "On"


@pytest.mark.parametrize(
    "rest", [repeat(b" " * 9999), dripping(repeat(b" ")), [None]], ids=["endless", "slow", "cut"]
)
async def test_the_status_counts_whatever_becomes_of_the_errors_words(ask, monkeypatch, rest):
    monkeypatch.setattr(connection, "ERROR_BODY_SECONDS", 0.05)
    with pytest.raises(Fault, match=r"refused the request \(HTTP 400"):
        await ask(Reply(chain([b"no"], rest), 400))


@pytest.mark.parametrize(
    "words", ["prompt is too long: {} maximum", "max_tokens too large, at most {}"]
)
async def test_an_absurd_number_in_an_error_is_passed_over(ask, words):
    with pytest.raises(Fault, match="HTTP 400"):
        await ask(fails(400, words.format("9" * 5000)), max_output_tokens=300)


@pytest.mark.parametrize(("packing", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
async def test_a_packed_answer_is_read(ask, packing, pack):
    data = pack(delta(content="a" * 200_000) + b"".join(ending()))
    reply = Reply([data[:1], data[1:50], data[50:]], headers={"Content-Encoding": packing})
    assert (await ask(reply)).answer == "a" * 200_000


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (lambda: Reply([bomb()], 200, GZIP), "event of over 16 MB"),
        (lambda: Reply([bomb()], 400, GZIP), "HTTP 400: xxx"),
        (
            lambda: Reply([gzip.compress(bomb())], 200, {"Content-Encoding": "gzip, gzip"}),
            "is not a Chat Completions answer",
        ),
        (lambda: Reply([b"plain"], 200, GZIP), "no valid gzip"),
    ],
    ids=["answer", "error", "twice", "damaged"],
)
async def test_a_compression_bomb_is_never_unpacked_whole(ask, model, reply, said):
    ask.use()
    model.script(reply())
    tracemalloc.start()
    try:
        with pytest.raises(BobError, match=said):
            await ask()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * STREAM_EVENT_BYTES


async def test_a_bomb_of_blank_lines_does_not_block_the_time_limit(ask):
    with pytest.raises(Fault, match=TOO_LATE):
        await ask(Reply([bomb(filler=b"\n")], 200, GZIP), first_token_timeout_seconds=0.05)


LISTINGS = {
    "slow": lambda: Reply(dripping(repeat(b" "))),
    "endless": lambda: Reply(repeat(b" " * MB)),
    "a bomb": lambda: Reply([bomb()], 200, GZIP),
    "deep": lambda: Reply([b"[" * 100_000]),
    "HTML": lambda: Reply([GARBAGE["HTML"]]),
    "an absurd window": lambda: {"data": [{"id": "m", "context_length": 10**400}]},
    "a window of the wrong type": lambda: {"data": [{"id": "m", "context_length": True}]},
}


@pytest.mark.parametrize("listing", LISTINGS)
async def test_a_broken_list_of_models_does_not_cost_the_answer(ask, model, monkeypatch, listing):
    monkeypatch.setattr(discovery, "WINDOW_SECONDS", 0.05 if listing == "slow" else LIMIT_SECONDS)
    model.pages = {"/v1/models": LISTINGS[listing]()}
    assert (await ask(says("a"))).answer == "a"
    assert ask.client.facts.window == ASSUMED_CONTEXT_WINDOW


async def test_names_that_could_not_be_saved_are_not_offered(ask, model):
    model.pages = {"/v1/models": {"data": [{"id": "a\ud800"}, {"id": "\x1b[2J"}, 5, {"id": "m"}]}}
    assert await discovery.list_models(ask.use().connection, "chatCompletions") == ["m"]


@pytest.fixture(params=["pings", "garbage"])
def broken(request, bob, model, configure, skip_ahead):
    """Scripts a broken reply between others. Gives a way to await the end, and what it must say."""
    configure(ONE_REVIEWER)
    is_slow = request.param == "pings"
    reply = Reply(dripping(repeat(PING)) if is_slow else [GARBAGE["binary"]])

    async def finish(*script):
        before = len(model.requests) + script.index(...)
        model.script(*(reply if each is ... else each for each in script))
        await until(lambda: len(model.requests) > before)
        skip_ahead(901 * is_slow)
        return await bob.finish()

    return finish, "firstTokenTimeoutSeconds" if is_slow else "check the endpoint"


async def test_the_main_agent_stops_and_the_chat_goes_on(bob, broken):
    finish, advice = broken
    await bob.submit()
    assert advice in (await finish(..., says("Back."))).problem
    assert (await bob.turn()).answer == "Back."


async def test_a_sub_agent_tells_its_parent(bob, model, broken):
    finish, advice = broken
    await bob.submit()
    result = await finish(says(call("spawn_subagent", task="look")), ..., says("Done."))
    assert result.ending == "completed" and advice in model.sent("tool")[0]


async def test_a_failed_summary_leaves_the_history_whole(bob, model, broken):
    finish, advice = broken
    model.script(says("First."))
    await bob.turn()
    bob.send(commands.Compact(""))
    assert advice in (await finish(..., says("Second."))).problem
    await bob.turn()
    assert model.sent("assistant") == ["First."]


async def test_a_review_is_marked_as_incomplete(bob, broken, workspace):
    finish, advice = broken
    (workspace / "a.py").write_text("x = 1\n")
    await bob.start()
    bob.send(commands.StartReview(ReviewRequest("all")))
    result = await finish(...)
    assert "incomplete" in result.problem and advice in result.problem


def run_capped(workspace):
    """Linux enforces the cap, and macOS passes over it."""
    capped = ["sh", "-c", f'ulimit -d {320 * 1024} 2>/dev/null; exec "$@"', "sh", *BOB, "run", "go"]
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 4 * LIMIT_SECONDS}
    return subprocess.run(capped, cwd=workspace, **options)


@pytest.mark.slow
def test_an_event_just_below_the_limit_arrives_under_a_memory_cap(workspace, model, configure):
    words = "x" * (STREAM_EVENT_BYTES - len(delta(content="")) - 1)
    model.script(Reply([delta(content=words), *ending()]))
    done = run_capped(workspace)
    assert (done.returncode, done.stderr, len(done.stdout)) == (0, b"", len(words) + 1)


def test_an_endless_event_is_refused_under_a_memory_cap(workspace, model, configure):
    model.script(Reply(chain([b"data: "], repeat(b"x" * MB))))
    done = run_capped(workspace)
    assert done.returncode == 1 and b"event of over 16 MB" in done.stderr
