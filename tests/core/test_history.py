from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage, repair
from bob_tui.core.providers.addresses import Address
from bob_tui.core.providers.base import ModelRequest
from bob_tui.core.providers.handover import hand_over
from bob_tui.core.providers.protocols import chat_completions, messages, responses
from bob_tui.core.providers.protocols.base import Manner
from bob_tui.core.providers.quirks import Quirks
from bob_tui.core.settings.model import Profile
from tests.support.model import history_fault
from tests.support.protocols import Messages, Responses

PROFILE = Profile(name="P", endpoint="localhost:1", model="m", max_output_tokens=9)
MANNER = Manner(PROFILE, Quirks.assume(PROFILE, Address(PROFILE.endpoint)), "")


@st.composite
def rounds(draw):
    """An answer with calls, stopped after any number of results."""
    arguments = draw(st.lists(st.sampled_from(["{}", '{"a": 1}', '{"a', "", "[]"]), max_size=3))
    calls = tuple(ToolCall(f"c{index}", "tool", text) for index, text in enumerate(arguments))
    results = [ToolResult(made.id, "out") for made in calls[: draw(st.integers(0, 3))]]
    return [AssistantMessage(draw(st.sampled_from(["", " ", "text"])), calls), *results]


strays = st.sampled_from([[UserMessage("hi")], [ToolResult("orphan", "out")]])


@given(st.lists(rounds() | strays))
def test_any_interrupted_history_becomes_valid_and_keeps_the_users_words(parts):
    history = [UserMessage("hi"), *(m for part in parts for m in part), UserMessage("hi")]
    repaired = repair(history)

    request = ModelRequest("system", list(hand_over(history, "other", MANNER.quirks)), [])
    assert history_fault(chat_completions.build(request, MANNER)["messages"]) is None
    assert Responses.fault(responses.build(request, MANNER)) is None
    assert Messages.fault(messages.build(request, MANNER)) is None
    assert repair(repaired) == repaired
    typed = "".join(m.text for m in repaired if isinstance(m, UserMessage))
    assert typed.count("hi") == history.count(UserMessage("hi"))
