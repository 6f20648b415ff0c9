"""One chat, read by models of every protocol. The scripted server refuses what they would."""

import json
from itertools import product

import pytest

from bob_tui.core import commands
from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage
from bob_tui.core.providers.addresses import Address
from bob_tui.core.providers.handover import hand_over
from bob_tui.core.providers.quirks import Quirks
from bob_tui.core.settings.model import Profile
from tests.support.model import call, says
from tests.support.waiting import until

APIS = {"chatCompletions": "completions", "responses": "responses", "anthropic": "messages"}
OWN_REASONING = {
    "chatCompletions": "reasoning_content",
    "responses": "rs_1",
    "anthropic": "signature",
}


@pytest.fixture(autouse=True)
def _profiles(bob, model, configure):
    profile = '[[models]]\nname = "{0} {1}"\nmodel = "{1}"\napiType = "{0}"\nendpoint = "{2}"\n'
    configure("".join(profile.format(api, name, model.url) for api, name in product(APIS, "ab")))
    (bob.workspace / "a").write_text("contents")


@pytest.mark.parametrize(("first", "second"), list(product(APIS, APIS)))
async def test_a_turn_goes_on_with_another_profile_and_comes_back(bob, model, first, second):
    hold, odd_id = model.hold(), call("read_file", path="a") | {"id": "functions.read_file:0"}
    own = call("read_file", path="a") if first == "anthropic" else odd_id
    model.script(
        says(hold, "Looking.", own, call("list_directory"), reasoning="Private."),
        *(says(call("read_file", path="a"), reasoning="Other."), says("One."), says("Two.")),
    )
    await bob.start(model=f"{first} a")
    await bob.submit("question")
    await until(lambda: model.requests)
    bob.send(commands.PickModel(f"{second} b"))
    hold.set()
    assert (await bob.finish()).answer == "One."
    bob.send(commands.PickModel(f"{first} a"))
    assert (await bob.turn()).answer == "Two."

    used = [path.rpartition("/")[2] for path in model.paths]
    assert used == [APIS[api] for api in (first, second, second, first)]
    _, handed_over, _, back = map(json.dumps, model.requests)
    assert all(part in handed_over for part in ("question", "Looking.", '"contents"'))
    assert not any(f'"{mark}"' in handed_over for mark in OWN_REASONING.values())
    assert (back.count(f'"{OWN_REASONING[first]}"'), back.count('"contents"')) == (1, 2)


@pytest.mark.parametrize("api", APIS)
async def test_reasoning_survives_a_restart(bob, model, api):
    model.script(says(call("list_directory"), reasoning="Hm."), says("One."), says("Two."))
    await bob.start(model=f"{api} a")
    await bob.turn()
    await bob.start(resume="latest")
    assert (await bob.turn()).answer == "Two."
    assert f'"{OWN_REASONING[api]}"' in json.dumps(model.requests[-1])


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "made",
    [
        call("no such.tool"),
        call("read_file", raw='{"path": "\ud83d"}'),
        call("read_file", raw='{"path": 1e999}'),
    ],
    ids=["name", "half a character", "infinity"],
)
async def test_an_odd_call_does_not_spoil_the_chat(bob, model, api, made):
    model.script(says(made), says("Sorry."))
    await bob.start(model=f"{api} a")
    assert (await bob.turn()).answer == "Sorry."
    assert '"name": "no such' not in json.dumps(model.requests[1], allow_nan=False)
    assert await bob.notices() == []


def test_foreign_ids_are_replaced_in_a_way_that_keeps_the_cache():
    profile, history = Profile(name="P", endpoint="localhost:1", model="m"), [UserMessage("hi")]
    quirks = Quirks.assume(profile, Address(profile.endpoint))
    for name in ("fine", "fine", "a:b", "x" * 41):
        history += [AssistantMessage("", (ToolCall(name, "t", "{}"),)), ToolResult(name, "out")]

    whole = list(hand_over(history, "other", quirks))
    ids = [message.call_id for message in whole[2::2]]
    assert [len(name) for name in dict.fromkeys(ids)] == [4, 9, 9, 9]
    assert list(hand_over(history[:7], "other", quirks)) == whole[:7]
