import json
from contextlib import aclosing
from pathlib import Path

import pytest

from bob_tui.core.errors import ProviderError, UsageError
from bob_tui.core.history import UserMessage
from bob_tui.core.providers.base import ModelRequest
from bob_tui.core.providers.chat_completions import completions_url
from bob_tui.core.providers.factory import create_provider
from bob_tui.core.settings.model import Profile
from bob_tui.core.state import Usage
from tests.support.model import Reply, call, delta, ending, event, fails, says

RECORDINGS = Path(__file__).parents[2] / "recordings"


def profile(endpoint, **fields):
    return Profile(name="P", endpoint=endpoint, model="m", **fields)


async def ask(model, reply, **fields):
    """The answer, the reasoning, the calls and the completion."""
    model.script(reply)
    async with aclosing(create_provider(profile(model.url, **fields))) as provider:
        request = ModelRequest("system", [UserMessage("hi")], [])
        *pieces, end = [item async for item in provider.stream(request)]
    answer, reasoning = (
        "".join(piece.text for piece in pieces if piece.kind == kind)
        for kind in ("answer", "reasoning")
    )
    return answer, reasoning, [(c.name, json.loads(c.arguments)) for c in end.calls], end


def reads(*paths):
    return [("read_file", {"path": path}) for path in paths]


def recording(name):
    data = (RECORDINGS / name).read_bytes()
    return [data[at : at + 97] for at in range(0, len(data), 97)]


@pytest.mark.parametrize(
    ("name", "text", "calls", "stop", "usage"),
    [
        ("ollama/chat-text", "Hello! How can I help you today?", [], "finished", Usage(66, 10)),
        ("ollama/chat-tool", "", reads("calc.py"), "finished", Usage(169, 21)),
        ("ollama/chat-parallel", "", reads("a.txt", "b.txt"), "finished", Usage(182, 42)),
        ("llama-server/chat-text", "Hello, how are you?", [], "finished", Usage(66, 7)),
        ("llama-server/chat-tool", "", reads("calc.py"), "finished", Usage(188, 21, 46)),
        (
            "llama-server/chat-parallel",
            "",
            reads("a.txt", "b.txt"),
            "finished",
            Usage(201, 42, 175),
        ),
        ("llama-server/chat-length", "Counting to fifty can", [], "length", Usage(64, 5, 21)),
        (
            "llama-server/chat-toolresult",
            'The content of the file a.txt is: "hello world"',
            [],
            "finished",
            Usage(234, 14, 175),
        ),
    ],
)
async def test_recorded_streams(model, name, text, calls, stop, usage):
    answer, reasoning, made, end = await ask(model, Reply(recording(f"{name}.sse")))
    assert (answer, reasoning, made, end.stop, end.usage) == (text, "", calls, stop, usage)


async def test_recorded_reasoning_is_kept_apart(model):
    answer, reasoning, _, _ = await ask(model, Reply(recording("llama-server/chat-reasoning.sse")))
    assert reasoning.startswith("Okay, so I need to figure out what 12 multiplied")
    assert answer.startswith("user\ntimes. So, 12 times 12")


async def test_the_recorded_overflow_is_named(model):
    with pytest.raises(ProviderError, match=r"too long.*9061 tokens.*larger context window"):
        await ask(model, Reply(recording("llama-server/chat-overflow.http400.json"), 400))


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
async def test_calls_are_assembled_however_servers_number_them(model, parts):
    _, _, calls, end = await ask(model, Reply([*parts, *ending("stop")]))
    assert calls == reads("a", "b")
    assert len({made.id for made in end.calls}) == 2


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
async def test_text_and_reasoning_in_each_shape(model, parts, end):
    assert (await ask(model, Reply(parts + end)))[:2] == ("a", "r")


async def test_a_server_that_does_not_stream(model):
    message = {"content": "a", "tool_calls": [call("read_file", path="a")]}
    body = json.dumps({"choices": [{"message": message}]}, indent=2).encode()
    assert (await ask(model, Reply([body])))[:3] == ("a", "", reads("a"))


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply([delta(content="a")]), "stopped before the answer was complete"),
        (Reply([delta(content="a"), None]), "broke before the answer was complete"),
        (Reply([event({"error": {"message": "Overloaded"}})]), r"error \(Overloaded\)"),
        (Reply([b"<html>Sign in</html>"]), "not a Chat Completions answer"),
        (Reply([event({"choices": [7]})]), "not a Chat Completions answer"),
        (fails(404, {"error": "model not found"}), "404: model not found.*check the endpoint"),
        (fails(422, {"detail": [{"msg": "extra"}]}), "422: extra"),
        (fails(429, [{"error": {"message": "slow\ndown"}}]), "limiting requests.*slow down"),
        (fails(502, "<html>Bad gateway</html>"), r"failed \(HTTP 502\); try again"),
    ],
)
async def test_failures_name_the_cause(model, reply, said):
    with pytest.raises(ProviderError, match=said):
        await ask(model, reply)


async def test_a_silent_server_times_out_as_the_profile_says(model):
    with pytest.raises(ProviderError, match="raise firstTokenTimeoutSeconds"):
        await ask(model, says(model.hold()), first_token_timeout_seconds=0.05)


async def test_the_key_is_sent_and_never_repeated_in_an_error(model, monkeypatch):
    monkeypatch.setenv("MY_KEY", " sk-secret\n")
    with pytest.raises(ProviderError, match=r"Wrong key \[key\].*valid key in MY_KEY"):
        await ask(model, fails(401, {"error": "Wrong key sk-secret"}), api_key_env="MY_KEY")
    assert model.headers[0]["Authorization"] == "Bearer sk-secret"

    await ask(model, says("a"), api_key_env="MY_KEY", auth_method="none")
    assert "Authorization" not in model.headers[1]


def test_a_remote_profile_without_its_key_says_which_variable():
    with pytest.raises(UsageError, match="put a valid key in MY_KEY"):
        create_provider(profile("https://models.example", api_key_env="MY_KEY"))


async def test_the_request_carries_the_profiles_options(model):
    await ask(model, says("a"), max_output_tokens=9, reasoning_effort="Low", headers={"X-A": "b"})
    assert (model.paths, model.headers[0]["X-A"]) == (["/v1/chat/completions"], "b")
    assert model.requests[0] == {
        "model": "m",
        "messages": [{"role": "system", "content": "system"}, {"role": "user", "content": "hi"}],
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_tokens": 9,
        "reasoning_effort": "low",
    }


async def test_a_proxy_variable_never_breaks_a_local_model(model, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "odd://127.0.0.1")
    assert (await ask(model, says("a")))[0] == "a"


async def test_a_stream_left_open_after_its_end_does_not_hold_up_the_answer(model):
    assert (await ask(model, Reply([*says("a").parts, model.hold()])))[0] == "a"


async def test_tool_rounds_share_one_connection(bob, model, monkeypatch):
    monkeypatch.setattr("bob_tui.core.providers.http.LINGER_SECONDS", 30)
    await bob.use("list_directory")
    assert (len(model.requests), model.connections) == (2, 1)


@pytest.mark.parametrize(
    ("pasted", "posted"),
    [
        ("http://localhost:11434/", "http://localhost:11434/v1/chat/completions"),
        ("https://h.example/api/paas/v4/", "https://h.example/api/paas/v4/chat/completions"),
        ("https://h.example/d/chat/completions?v=1", "https://h.example/d/chat/completions?v=1"),
    ],
)
def test_pasted_urls(pasted, posted):
    assert completions_url(pasted) == posted
