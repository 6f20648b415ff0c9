import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core import history as history_module
from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage, repair
from bob_tui.core.providers.addresses import Address
from bob_tui.core.providers.base import ModelRequest
from bob_tui.core.providers.handover import Handover, hand_over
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


@given(st.lists(rounds() | strays), st.lists(st.tuples(st.integers(0, 30), st.booleans())))
def test_a_history_that_grows_or_is_cut_is_handed_over_as_if_for_the_first_time(parts, steps):
    whole, handover = [message for part in parts for message in part], Handover()
    for end, goes_on in [*((end, False) for end in range(len(whole))), *steps]:
        history = whole[:end] + [UserMessage("more")] * goes_on
        afresh = list(hand_over(history, "other", MANNER.quirks))
        assert handover.fit(history, "other", MANNER.quirks) == afresh


@pytest.mark.parametrize("protocol", [chat_completions, messages, responses])
def test_a_message_is_translated_once_and_keeps_no_cache_mark(protocol, monkeypatch):
    profile = PROFILE.model_copy(update={"model": "anthropic/claude"})
    manner, history = Manner(profile, MANNER.quirks, ""), []
    for number in range(5):
        history += [AssistantMessage("a")] * bool(number) + [UserMessage(str(number))]
        request = ModelRequest("system", history, [])
        afresh = protocol.build(request, Manner(profile, MANNER.quirks, ""))
        assert protocol.build(request, manner) == afresh

    translate, translated = protocol._translate, []
    monkeypatch.setattr(protocol, "_translate", lambda *a: translated.append(a) or translate(*a))
    for end in range(1, len(history) + 1):
        protocol.build(ModelRequest("system", history[:end], []), manner)
    assert len(translated) == len(history)


def test_another_model_does_not_get_what_was_handed_to_the_last():
    signed = AssistantMessage("a", origin="first", replay="{}")
    history = [UserMessage("hi"), signed, UserMessage("hi"), signed, UserMessage("hi")]
    handover = Handover()
    assert handover.fit(history, "first", MANNER.quirks)[1].replay
    assert not handover.fit(history, "second", MANNER.quirks)[1].replay


def test_old_calls_are_not_checked_again_for_each_request(monkeypatch):
    checked = []
    monkeypatch.setattr(history_module, "parse_arguments", checked.append)
    history, handover = [UserMessage("hi")], Handover()
    for number in range(100):
        made = ToolCall(f"c{number}", "tool", "{}")
        history += [AssistantMessage("", (made,)), ToolResult(made.id, "out")]
        handover.fit(history, "other", MANNER.quirks)
    assert 100 <= len(checked) <= 200
