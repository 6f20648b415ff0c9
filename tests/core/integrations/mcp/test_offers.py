"""What MCP servers offer: tools, resources and prompts."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core import commands, events
from bob_tui.core.draft_queries import FindFiles
from bob_tui.core.library_queries import ListLibrary
from bob_tui.core.mcp_queries import DescribeMcpServer
from bob_tui.core.providers.text_calls.parameters import typed
from bob_tui.core.tools.mcp import fit_schema, tool_name
from tests.support.changes import undo
from tests.support.gate import GATE_ON, QUALITY, Reviewers
from tests.support.mcp_entries import offered, own, servers_when, settled, shop
from tests.support.model import call, says


@pytest.fixture(autouse=True)
def _shop(home):
    own(home, shop=shop())


async def sent_for(bob, text):
    bob.model.script(says("Done."))
    assert (await bob.turn(text=text)).ending == "completed"
    return bob.model.sent("user")[-1]


async def test_a_call_asks_without_the_group_option_and_shows_its_arguments(bob, model):
    model.script(says(call("mcp__shop__echo", text="one\nforce: true")), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    assert approval.choices == ("once", "command", "reject")
    assert approval.sent == "text:\n  one\n  force: true"
    bob.send(commands.ResolveApproval(approval.id, "reject"))
    await bob.finish()
    assert "rejected" in model.sent("tool")[-1]


async def test_a_grant_covers_one_tool(bob):
    await bob.use("mcp__shop__echo", "command", text="a")
    assert await bob.use("mcp__shop__echo", text="b") == "b"
    assert await bob.use("mcp__shop__fail", "once") == "Out of stock."
    assert bob.all(events.ToolFinished)[-1].entry.state == "error"


async def test_null_is_passed_on_only_where_the_schema_takes_it(bob):
    assert await bob.use("mcp__shop__assign", "once", owner=None, other=None) == '{"owner": null}'


async def test_the_servers_own_complaint_reaches_the_model(bob):
    assert await bob.use("mcp__shop__echo", "once") == "Error: shop: Missing: 'text'"


async def test_an_odd_answer_ends_the_call(bob):
    assert await bob.use("mcp__shop__echo", "once", text="half") == "cut \ufffd"
    assert "does not follow the protocol" in await bob.use("mcp__shop__echo", "once", text="bare")
    assert "does not follow" in bob.all(events.ToolFinished)[-1].entry.tail


async def test_a_long_result_is_cut(bob, configure):
    configure("contextWindow = 64000")
    told = await bob.use("mcp__shop__echo", "once", text="x" * 70_000)
    assert len(told) < 70_000 and told.endswith("of 70,000 characters. Ask for less.]")


async def test_plan_mode_offers_only_tools_that_say_they_read_and_those_still_ask(bob, model):
    await bob.start(mode="plan")
    assert "pid" in await bob.use("mcp__shop__look", "once")
    assert offered(model) == ["mcp__shop__look"]


async def test_what_a_tool_writes_is_reviewed_and_can_be_undone(bob, model, workspace, configure):
    configure(GATE_ON)
    reviewers = Reviewers(model)
    (workspace / "stock.txt").write_text("plenty\n")
    await bob.use("mcp__shop__write", "once")
    assert "+none left" in reviewers.shown(QUALITY)
    await undo(bob)
    assert (workspace / "stock.txt").read_text() == "plenty\n"


async def test_an_interrupt_reaches_the_server_which_stays_usable(bob, model):
    await bob.start(trust=True, auto_approve=True, mode="agent")
    model.script(says(call("mcp__shop__hang")))
    await bob.submit()
    await bob.next(events.ToolCalled)
    key = (await settled(bob))["shop"].key
    while "hanging" not in await bob.ask(DescribeMcpServer(key)):
        await settled(bob)
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    assert await bob.use("mcp__shop__echo", text="here") == "here"
    assert "may have acted" in model.sent("tool")[0]
    assert "cancelled" in await bob.ask(DescribeMcpServer(key))


async def test_a_call_that_hangs_meets_the_agents_timeout(bob, model, configure):
    configure("[agent]\ntimeoutSeconds = 1")
    model.script(says(call("mcp__shop__hang")))
    assert "agent.timeoutSeconds" in (await bob.turn("once")).problem


async def test_a_new_tool_joins_at_the_next_turn(bob, model):
    await bob.use("mcp__shop__grow", "once")
    assert "mcp__shop__new" not in offered(model)
    await servers_when(bob, lambda servers: "new" in servers["shop"].tools)
    assert await bob.use("mcp__shop__new", "once") == "{}"


async def test_tools_can_be_disabled_and_too_many_are_named(bob, model, home, configure):
    own(home, Shop=shop(MORE=86), last=shop())
    configure('[tools]\ndisabledTools = ["mcp__Shop__die"]')
    await sent_for(bob, "go")
    assert len(offered(model)) == 100 and "mcp__Shop__die" not in offered(model)
    assert "only 100 MCP tools, and not mcp__Shop__t85." in (await bob.notices())[-1]
    assert not any("not one of" in notice for notice in await bob.notices())


async def test_tools_that_crowd_the_window_are_named(bob, home, configure):
    own(home, shop=shop(MORE=90))
    configure("contextWindow = 8000")
    await sent_for(bob, "go")
    assert any("of the model's 8,000 tokens. Disable" in text for text in await bob.notices())


async def test_a_sub_agent_can_be_given_mcp_tools(bob, model):
    spawn = call("spawn_subagent", task="Echo", tools=["mcp__shop__echo", "mcp__gone__tool"])
    model.script(says(spawn), says(call("mcp__shop__echo", text="hi")), says("hi"), says("Done."))
    await bob.turn("once")
    assert model.sent("tool", 2) == ["hi"] and "mcp__shop__die" not in model.offered(1)
    assert "not given mcp__gone__tool" in model.sent("tool")[-1]


async def test_a_server_gets_only_the_secrets_that_its_entry_names(bob, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-servers")
    monkeypatch.setenv("MINE", "shop-secret-123456")
    own(home, shop=shop(SHOP_TOKEN="${MINE}", PLACE="${workspaceFolder}", SIZE="${NONE:-3}"))
    seen = json.loads(await bob.use("mcp__shop__look", "once"))
    assert "OPENAI_API_KEY" not in seen and "SHOP_TOKEN" in seen
    assert (seen["PLACE"], seen["cwd"], seen["SIZE"]) == (*[str(bob.workspace)] * 2, "3")
    described = await bob.ask(DescribeMcpServer((await settled(bob))["shop"].key))
    assert "listening with" in described and "shop-secret" not in described


@pytest.mark.parametrize(
    ("written", "content"),
    [
        ("@shop:readme.", "Prices are in cents."),
        ("(@SHOP:Readme)", "Prices are in cents."),
        ('@"shop:price list"', "tea 250"),
        ("@shop:shop://price-list", "tea 250"),
    ],
)
async def test_a_resource_is_attached(bob, written, content):
    assert f"\n```\n{content}\n```" in await sent_for(bob, f"See {written} now")


async def test_a_large_resource_is_cut_and_a_slip_is_named(bob):
    sent = await sent_for(bob, "@shop:big @shop:reedme @other:readme")
    assert "[Cut at " in sent and len(sent) < 500_000 and "@other:readme is not" not in sent
    assert 'no resource named "reedme". It has: readme' in (await bob.notices())[-1]


async def test_the_pickers_offer_resources_and_prompts(bob, workspace):
    (workspace / "shop.py").touch()
    await bob.start()
    await settled(bob)
    assert (await bob.ask(FindFiles("sho"))).paths[:2] == ("shop.py", "shop:readme")
    assert (await bob.ask(FindFiles("shop:pri"))).paths == ("shop:price list",)
    assert (await bob.ask(FindFiles("shop:readme"))).is_exact
    [prompt] = (await bob.ask(ListLibrary())).commands
    assert (prompt.name, prompt.argument_hint) == ("shop:check", "<file> [focus]")


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ("a.py", {"file": "a.py"}),
        ('"a b.py" the error paths', {"file": "a b.py", "focus": "the error paths"}),
        ("focus=speed a.py", {"focus": "speed", "file": "a.py"}),
    ],
)
async def test_a_prompt_is_a_command_whose_text_attaches_nothing(bob, workspace, words, arguments):
    (workspace / "notes.txt").write_text("private")
    assert await sent_for(bob, f"/shop:check {words}") == f"Check {arguments} and @notes.txt"


@pytest.mark.parametrize(
    ("typed_in", "problem"),
    [("/shop:check", "needs file: /shop:check <file>"), ("/shop:chek", "has: /shop:check")],
)
async def test_a_slip_in_a_prompt_sends_nothing(bob, model, typed_in, problem):
    assert problem in (await bob.turn(text=typed_in)).problem and not model.requests
    assert (await sent_for(bob, "hello")).startswith("[The user typed a command that failed")


@given(st.lists(st.tuples(st.text(max_size=70), st.text(max_size=130)), max_size=5, unique=True))
def test_every_tool_gets_its_own_name_that_providers_take(pairs):
    taken = set()
    for server, tool in pairs:
        taken.add(tool_name(server, tool, taken))
    assert len(taken) == len(pairs)
    assert all(re.fullmatch(r"mcp__[A-Za-z0-9_-]{1,59}", name) for name in taken)


KEYS = st.sampled_from(["type", "properties", "required", "anyOf", "enum", "items", "a"])
ANYTHING = st.recursive(
    st.none() | st.integers() | KEYS | st.just("array"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@given(st.dictionaries(KEYS, ANYTHING))
def test_any_schema_becomes_one_of_an_object(schema):
    fitted = fit_schema(schema)
    assert fitted["type"] == "object" and not {"anyOf", "enum"} & fitted.keys()
    assert set(fitted["required"]) <= fitted["properties"].keys()
    values = dict.fromkeys(fitted["properties"], "word")
    assert typed(values, fitted, lenient=False) == values
