from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage, repair
from bob_tui.core.providers.chat_completions import _translate
from tests.support.model import history_fault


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

    assert history_fault(list(map(_translate, repaired))) is None
    assert repair(repaired) == repaired
    typed = "".join(m.text for m in repaired if isinstance(m, UserMessage))
    assert typed.count("hi") == history.count(UserMessage("hi"))
