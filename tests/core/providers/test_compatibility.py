"""Loose servers, GLM, and calls and reasoning that are written as text."""

import pytest

from bob_tui.core.providers.faults import Fault
from bob_tui.core.providers.text_calls.scanner import HINT
from tests.support.asking import HI, reads, recording, round_of
from tests.support.model import Reply, call, delta, ending, fails, says

APIS = ["chatCompletions", "responses", "anthropic"]
LOOSE, GLM = {"compatibility_mode": "loose"}, {"compatibility_mode": "glm"}
BARE = '{"name": "read_file", "arguments": {"path": "a"}}'
TAGGED = f"<tool_call>\n{BARE}\n</tool_call>"
AS_TEXT = "m does not take tools, so BOB describes them in the prompt."


def arguments(text, name=None):
    return delta(tool_calls=[{"index": 0, "function": {"name": name, "arguments": text}}])


def carried_tools(model):
    return ["tools" in body for body in model.requests]


@pytest.mark.parametrize(
    "odd",
    [b"data: keep-alive\n\n", b"data: null\n\n", b'data: {"choices": [null]}\n\n', b"data: {\n\n"],
)
async def test_only_loose_skips_what_is_no_event(ask, odd):
    reply = Reply([delta(content="a"), odd, delta(content="b"), *ending()])
    assert (await ask(reply, **LOOSE)).answer == "ab"
    with pytest.raises(Fault, match='compatibilityMode to "loose"'):
        await ask(reply, compatibility_mode="standard")


async def test_loose_mends_sloppy_events_and_needs_no_ending(ask):
    sloppy = b"data: {'choices': [{'delta': {'content': 'a',}}]}\n\n"
    heard = await ask(Reply([sloppy, arguments('{"path": "a"}', "read_file")]), **LOOSE)
    assert (heard.answer, heard.calls) == ("a", reads("a"))


@pytest.mark.parametrize(
    ("mode", "raw", "kept"),
    [
        ("loose", "{path: 'a',}", '{"path": "a"}'),
        ("loose", '{"path": "a', '{"path": "a'),
        ("standard", "{path: 'a',}", "{path: 'a',}"),
    ],
)
async def test_loose_mends_only_whole_arguments(ask, mode, raw, kept):
    heard = await ask(says(call("read_file", raw=raw)), compatibility_mode=mode)
    assert heard.end.calls[0].arguments == kept


@pytest.mark.parametrize(
    "parts",
    [
        [arguments('{"path": "build', "read_file")],
        [arguments("", "read_file")],
        [delta(content="Half"), delta(content="way")[:30]],
        [
            arguments('{"path": "build', "read_file"),
            arguments("/tmp")[:-12] + b"\n\n",
            *(arguments('"}'), *ending()),
        ],
    ],
    ids=["cut", "no arguments", "torn text", "a piece lost"],
)
async def test_loose_asks_again_for_what_is_not_all_there(ask, parts):
    heard = await ask(Reply(parts), says("Whole"), **LOOSE)
    assert (heard.answer, heard.calls) == ("Whole", [])


async def test_glm_asks_again_without_tools_and_reads_its_tokens(ask, model):
    written = says(f"Looking.<|function_call|>{BARE}<|observation|>invented")
    heard = await ask(fails(400, "Invalid API parameter"), written, **GLM)
    await ask(says("a"))
    assert (heard.answer, heard.calls, ask.notices) == ("Looking.", reads("a"), [AS_TEXT])
    assert carried_tools(model) == [True, False, False]
    assert "tool_choice" not in model.requests[0]


@pytest.mark.parametrize(
    ("code", "tools"), [("1210", [True, False]), ("1261", [True]), ("1301", [True])]
)
async def test_glm_keeps_its_tools_when_they_were_not_the_cause(ask, model, code, tools):
    with pytest.raises(Fault):
        await ask(*[fails(400, {"error": {"code": code}})] * len(tools), **GLM)
    await ask(says("a"))
    assert carried_tools(model) == [*tools, True]


async def test_glm_does_not_lose_its_tools_over_another_field(ask, model):
    await ask(*[fails(400, "unknown field stream_options")] * 2, says("a"), **GLM)
    assert (carried_tools(model), ask.notices) == ([True, False, True], [])


@pytest.mark.parametrize("api", APIS)
async def test_with_native_calls_off_a_whole_round_is_text(ask, model, api):
    first = await ask(says(f"Looking.\n{BARE}"), api_type=api, supports_tool_calling=False)
    await ask(says("a"), history=[HI, *round_of(first)])

    assert (first.answer.strip(), first.calls, ask.notices) == ("Looking.", reads("a"), [])
    assert carried_tools(model) == [False, False]
    for part in ('<tools>\n{"name":"read_file"', f"Looking.\n{TAGGED}", "<tool_response>\nout"):
        assert repr(part)[1:-1] in repr(model.requests[1])


@pytest.mark.parametrize(
    "reply",
    [
        fails(400, {"error": {"message": "registry.ollama.ai/library/m does not support tools"}}),
        fails(400, {"message": '"auto" tool choice requires --enable-auto-tool-choice'}),
        fails(500, {"error": {"message": "tools param requires --jinja flag"}}),
        fails(404, {"error": {"message": "No endpoints found that support tool use"}}),
    ],
)
async def test_a_server_without_tools_gets_them_in_the_prompt(ask, model, reply):
    assert (await ask(reply, says(TAGGED))).calls == (await ask(says(BARE))).calls == reads("a")
    assert (carried_tools(model), ask.notices) == ([True, False, False], [AS_TEXT])


@pytest.mark.parametrize(
    ("items", "fields", "shown", "calls", "notices"),
    [
        ([TAGGED], {}, "", reads("a"), []),
        ([f"```\n{TAGGED}\n```"], {}, f"```\n{TAGGED}\n```", [], []),
        ([TAGGED, call("read_file", path="b")], {}, TAGGED, reads("b"), []),
        ([BARE], {}, BARE, [], [HINT]),
        ([BARE], LOOSE, "", reads("a"), []),
    ],
    ids=["tagged", "quoted", "beside a native call", "bare", "bare and loose"],
)
async def test_which_written_calls_count(ask, items, fields, shown, calls, notices):
    heard = await ask(says(*items), **fields)
    assert (heard.answer, heard.calls, ask.notices) == (shown, calls, notices)


async def test_a_written_call_from_a_real_server(ask):
    heard = await ask(recording("llama-server/text-call-chat-tool.sse"))
    assert (heard.answer.strip(), heard.calls) == ("", reads("calc.py"))


DRAFT = TAGGED.replace('"a"', '"draft"')


@pytest.mark.parametrize("fields", [{}, LOOSE], ids=["standard", "loose"])
@pytest.mark.parametrize(
    "thought",
    [
        "Let me think.\n",
        '{"a": 1}\nis the form.',
        *(f"I could write\n{DRAFT}\nbut no.{last}" for last in ("\n", " ", '"', "`")),
    ],
)
async def test_reasoning_whose_opening_tag_is_missing(ask, thought, fields):
    heard = await ask(says(f"{thought}</think>Looking.{TAGGED}"), **fields)
    assert (heard.reasoning, heard.answer, heard.calls) == (thought, "Looking.", reads("a"))


@pytest.mark.parametrize(
    "text",
    [
        *("It ends with `</think>`.", "Write </think> last.", "Use <think>x</think> here."),
        "Split at the tag (</think>) and go on.",
        *(f"So:\n{code}\n</think>\n{TAGGED}\n{code}" for code in ("~~~", "````", "``")),
    ],
)
async def test_a_closing_tag_that_is_talked_about_stays_text(ask, text):
    heard = await ask(says(text))
    assert (heard.reasoning, heard.answer, heard.calls) == ("", text, [])


async def test_a_quoted_closing_tag_does_not_undo_the_call_before_it(ask):
    assert (await ask(says(f"{TAGGED}\nI will look for `</think>`."))).calls == reads("a")


async def test_a_closing_tag_inside_an_argument_stays_there(ask):
    heard = await ask(says(TAGGED.replace('"a"', '"a</think>b"')))
    assert (heard.reasoning, heard.calls) == ("", reads("a</think>b"))


async def test_a_call_inside_reasoning_does_not_run(ask):
    heard = await ask(says(f"<think>{TAGGED}</think>No."))
    assert (heard.reasoning, heard.answer, heard.calls) == (TAGGED, "No.", [])
