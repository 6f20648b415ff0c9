"""What real servers sent, in all three protocols."""

import pytest

from bob_tui.core.providers.faults import Fault
from bob_tui.core.state import Usage
from tests.support.asking import reads, recording

pytestmark = pytest.mark.parametrize("protocol", ["chat", "responses", "messages"])

API = {"chat": "chatCompletions", "responses": "responses", "messages": "anthropic"}
ONE, TWO = reads("calc.py"), reads("a.txt", "b.txt")


@pytest.mark.parametrize(
    ("name", "text", "calls", "tokens"),
    [
        ("ollama/{}-text", "Hello! How can I help you today?", [], (66, 10)),
        ("ollama/{}-tool", "", ONE, (169, 21)),
        ("ollama/{}-parallel", "", TWO, (182, 42)),
        ("llama-server/{}-text", "Hello, how are you?", [], (66, 7)),
        ("llama-server/{}-tool", "", ONE, (188, 21)),
        ("llama-server/{}-parallel", "", TWO, (201, 42)),
    ],
)
async def test_text_and_calls(ask, protocol, name, text, calls, tokens):
    heard = await ask(recording(f"{name.format(protocol)}.sse"), api_type=API[protocol])
    assert (heard.answer, heard.calls, heard.end.stop) == (text, calls, "finished")
    assert (heard.end.usage.input_tokens, heard.end.usage.output_tokens) == tokens
    assert "smollm3" in heard.end.model.lower()


async def test_cached_tokens_count_as_input(ask, protocol):
    heard = await ask(recording(f"llama-server/{protocol}-toolresult.sse"), api_type=API[protocol])
    assert heard.answer == 'The content of the file a.txt is: "hello world"'
    assert heard.end.usage == Usage(234, 14, 175)


async def test_the_output_limit(ask, protocol):
    reply = recording(f"llama-server/{protocol}-length.sse")
    heard = await ask(reply, api_type=API[protocol], max_output_tokens=5)
    assert (heard.answer, heard.end.stop) == ("Counting to fifty can", "length")


async def test_reasoning_is_kept_apart(ask, protocol):
    heard = await ask(recording(f"llama-server/{protocol}-reasoning.sse"), api_type=API[protocol])
    assert heard.reasoning.startswith("Okay, so I need to figure out what 12 multiplied")
    assert heard.answer.startswith("user\ntimes. So, 12 times 12")


async def test_an_overflow_is_named_and_tells_the_window(ask, protocol):
    reply = recording(f"llama-server/{protocol}-overflow.http400.json", 400)
    with pytest.raises(Fault, match=r"too long.*9061 tokens.*larger context window"):
        await ask(reply, api_type=API[protocol])
    assert (ask.client.facts.window, ask.client.facts.window_is_known) == (8192, True)
