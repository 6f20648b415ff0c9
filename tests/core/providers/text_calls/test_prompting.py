import json

from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage, repair
from bob_tui.core.providers.base import ModelRequest, ToolSpec
from bob_tui.core.providers.text_calls.prompting import without_native_tools
from bob_tui.core.providers.text_calls.scanner import CallScanner

TOOLS = [ToolSpec("read_file", "Reads {a} file", {"type": "object"})]
CALLS = (
    ToolCall("1", "read_file", '{"path": "ä</tool_call>"}'),
    ToolCall("2", "read_file", "{}"),
)
HISTORY = repair(
    [
        UserMessage("Read both"),
        AssistantMessage("Reading.", CALLS, replay="[1]"),
        ToolResult("1", "one"),
        ToolResult("2", "two"),
        AssistantMessage("Done.", replay="[2]"),
        UserMessage("Thanks"),
    ]
)


def test_tools_move_into_a_prompt_that_stays_the_same_as_the_chat_grows():
    request = without_native_tools(ModelRequest("Be brief.", HISTORY, TOOLS))
    assert not request.tools
    assert request.system_prompt.startswith("Be brief.\n\n")
    described = request.system_prompt.partition("<tools>")[2].partition("</tools>")[0]
    assert ToolSpec(**json.loads(described)) == TOOLS[0]
    earlier = without_native_tools(ModelRequest("Be brief.", HISTORY[:4], TOOLS))
    assert earlier.system_prompt == request.system_prompt
    assert earlier.messages == request.messages[:3]


def test_the_history_becomes_alternating_text_even_with_no_tools_on_offer():
    request = without_native_tools(ModelRequest("Be brief.", HISTORY, []))
    assert request.system_prompt == "Be brief."
    _, calling, results, done, thanks = request.messages
    assert calling == AssistantMessage(calling.text)
    assert results == UserMessage(
        "<tool_response>\none\n</tool_response>\n\n<tool_response>\ntwo\n</tool_response>"
    )
    assert (done, thanks) == (AssistantMessage("Done."), UserMessage("Thanks"))


def test_a_model_that_copies_its_history_writes_calls_that_count():
    calling = without_native_tools(ModelRequest("", HISTORY, TOOLS)).messages[1]
    scanner = CallScanner(TOOLS, untagged=False, lenient=False, glm=False)
    assert scanner.feed(calling.text) == "Reading.\n"
    calls = scanner.finish(ended_normally=True, has_native_calls=False).calls
    assert [call.arguments for call in calls] == [call.arguments for call in CALLS]
