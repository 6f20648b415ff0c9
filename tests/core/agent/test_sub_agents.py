import asyncio
import time

import pytest

from bob_tui.core import commands, events, queries
from bob_tui.core.settings.model import SubAgentSettings
from bob_tui.core.state import ToolEntry, UserEntry
from bob_tui.core.tools.execute import RunCommand
from bob_tui.core.watchdog import Watchdog
from tests.support.model import call, delta, fails, says
from tests.support.waiting import until
from tests.support.window import Window, is_summary

PRICES = "inputPrice = 1000\noutputPrice = 0\n"


def spawn(task, **more):
    return call("spawn_subagent", task=task, **more)


def task_of(request):
    return request["messages"][1]["content"]


@pytest.fixture
def script(model):
    """Each agent's replies, by its first message. The main agent's is "go"."""

    def use(**replies):
        model.respond = lambda request: replies[task_of(request)].pop(0)

    return use


def asked(model, task):
    return [at for at, request in enumerate(model.requests) if task_of(request) == task]


async def states(bob, *wanted):
    while True:
        agents = (await bob.next(events.SubAgentsChanged)).sub_agents
        if sorted(agent.state for agent in agents) == sorted(wanted):
            return agents


async def test_it_has_its_own_context_and_its_cost_counts(bob, model, script, configure, workspace):
    configure(PRICES)
    (workspace / "a.py").write_text("TAX = 19\n")
    script(
        go=[says(spawn("find")), says("Done.", prompt_tokens=2000)],
        find=[says(call("read_file", path="a.py")), says("It is in a.py:1.")],
    )
    result = await bob.turn()
    assert model.sent("tool") == ["It is in a.py:1."]
    assert model.sent("user", 1) == ["find"]
    assert {"read_file", "spawn_subagent"} <= set(model.offered(1))
    assert not {"edit_file", "run_command", "manage_todo_list"} & set(model.offered(1))
    assert (result.usage.input_tokens, result.tool_calls) == (5600, 1)

    snapshot = await bob.start(resume="latest")
    assert (snapshot.status.cost, snapshot.status.context_tokens) == (pytest.approx(5.6), 2030)
    (agent,) = snapshot.sub_agents
    assert (agent.state, agent.tool_calls, agent.tokens) == ("done", 1, 2460)
    task, read, answer = await bob.ask(queries.GetSubAgentEntries(agent.key))
    assert (task, answer.text) == (UserEntry(0, "find"), "It is in a.py:1.")
    assert (await bob.ask(queries.GetToolDetail(read.id, agent.key))).text == "TAX = 19\n"
    assert [e.name for e in snapshot.entries if isinstance(e, ToolEntry)] == ["spawn_subagent"]


async def test_some_run_at_once_and_the_rest_wait(bob, model, script, configure):
    configure("[subAgent]\nmaxConcurrent = 2")
    hold, tasks = model.hold(), [f"t{number}" for number in range(10)]
    script(go=[says(*map(spawn, tasks)), says("Done.")], **{t: [says(t, hold)] for t in tasks})
    await bob.submit()
    agents = await states(bob, *["running"] * 2, *["queued"] * 8)
    assert [agent.task for agent in agents] == tasks
    await until(lambda: len(model.requests) == 3)
    hold.set()
    await bob.finish()
    assert model.sent("tool") == tasks
    changes = bob.all(events.SubAgentsChanged)
    assert max(sum(a.state == "running" for a in change.sub_agents) for change in changes) == 2


async def test_nesting_with_one_slot_ends_at_the_depth(bob, model, script, configure):
    configure("[subAgent]\nmaxConcurrent = 1")
    script(
        go=[says(spawn("a"), spawn("b")), says("Done.")],
        a=[says(spawn("a1"), spawn("a2")), says("A.")],
        b=[says(spawn("b1")), says("B.")],
        a1=[says(spawn("deeper")), says("A1.")],
        a2=[says("A2.")],
        b1=[says("B1.")],
    )
    assert (await bob.turn()).ending == "completed"
    assert model.sent("tool", asked(model, "a")[1]) == ["A1.", "A2."]
    deepest = asked(model, "a1")[1]
    assert "spawn_subagent" not in model.offered(deepest)
    assert "Refused" in model.sent("tool", deepest)[0]
    agents = {agent.task: agent for agent in (await bob.snapshot()).sub_agents}
    assert (agents["a"].parent, agents["b1"].parent) == (0, agents["b"].key)


@pytest.mark.parametrize(
    ("mode", "outer", "inner"),
    [("agent", [], []), ("plan", ["edit"], ["edit"]), ("agent", ["read"], ["write_file"])],
)
async def test_it_never_has_more_rights(bob, model, script, workspace, mode, outer, inner):
    await bob.start(trust=True, auto_approve=True, mode=mode)
    script(
        go=[says(spawn("outer", tools=outer)), says("Done.")],
        outer=[says(spawn("inner", tools=inner)), says("No.")],
        inner=[says(call("write_file", path="a", content="x")), says("No.")],
    )
    await bob.turn()
    assert model.sent("tool", asked(model, "inner")[1])[0].startswith("Refused")
    assert not (workspace / "a").exists()
    assert ("was not given" in model.sent("tool", asked(model, "outer")[1])[0]) == bool(inner)


async def test_approvals_name_who_asks_and_edits_can_be_undone(bob, model, script, workspace):
    script(
        go=[says(spawn("a", tools="write_file"), spawn("b", tools=["Edit"])), says("Done.")],
        **{t: [says(call("write_file", path=t, content="x")), says("Ok.")] for t in "ab"},
    )
    await bob.submit()
    waiting = {approval.subject: approval for approval in [await bob.approval() for _ in "ab"]}
    assert [agent.state for agent in (await bob.snapshot()).sub_agents] == ["asking"] * 2
    assert waiting["a"].asker.startswith("Sub-agent") and waiting["b"].asker.endswith(": b")
    bob.send(commands.ResolveApproval(waiting["b"].id, "once"))
    bob.send(commands.ResolveApproval(waiting["a"].id, "reject"))
    await bob.finish()
    assert [file.path for file in (await bob.ask(queries.PreviewRewind())).files] == ["b"]
    assert not (workspace / "a").exists()


async def test_its_commands_leave_the_main_terminal_alone(bob, model, script, workspace):
    await bob.start(trust=True, auto_approve=True)
    script(
        go=[
            says(spawn("a", tools=["execute"])),
            says(call("run_command", command="pwd")),
            says("."),
        ],
        a=[says(call("run_command", command="cd /")), says("Ok.")],
    )
    await bob.turn()
    assert model.sent("tool")[-1].startswith(f"{workspace}\n")
    assert [terminal.name for terminal in await bob.ask(queries.ListTerminals())] == ["main"]


async def test_parallel_commands_are_each_tracked(bob, script, configure):
    configure("[memory]\nenabled = false")
    await bob.start(trust=True, auto_approve=True)
    script(
        go=[says(*(spawn(t, tools=["run_command"]) for t in "abc")), says("Done.")],
        **{t: [says(call("run_command", command=f"echo x > {t}")), says("Ok.")] for t in "abc"},
    )
    await bob.turn()
    assert sorted(file.path for file in await bob.ask(queries.ListChanges())) == list("abc")


@pytest.mark.parametrize("how", ["failed", "timed out", "cancelled"])
async def test_one_that_stops_returns_what_it_found(bob, model, script, workspace, how):
    (workspace / "a.py").write_text("TAX = 19\n")
    other = model.hold()
    last = fails(400, {"error": "no"}) if how == "failed" else says("Nearly", model.hold())
    script(
        go=[says(spawn("b"), spawn("a", timeout=1 if how == "timed out" else 60)), says("Done.")],
        a=[says("Looking.", call("read_file", path="a.py")), last],
        b=[says("B", other)],
    )
    await bob.submit()
    if how == "cancelled":
        await until(lambda: len(asked(model, "a")) == 2)
        key = next(a.key for a in (await bob.snapshot()).sub_agents if a.task == "a")
        bob.send(commands.CancelSubAgent(key))
    await states(bob, how, "running")
    assert (await bob.next(events.ToolFinished)).entry.subject == "a"
    other.set()
    assert (await bob.finish()).ending == "completed"
    finished, stopped = model.sent("tool")
    assert all(part in stopped for part in ("did not finish", "Looking.", "TAX = 19"))
    assert finished == "B"


async def test_an_interrupt_ends_them_all(bob, model, script, configure):
    configure("[subAgent]\nmaxConcurrent = 1")
    script(
        go=[says(spawn("a")), says("Hello.")],
        a=[says(spawn("b", tools=["read"]), spawn("b"))],
        b=[says("B", model.hold())],
    )
    await bob.submit()
    await states(bob, "delegating", "running", "queued")
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    assert [agent.state for agent in (await bob.snapshot()).sub_agents] == ["cancelled"] * 3
    assert (await bob.turn(text="hi")).answer == "Hello."


async def test_max_cost_stops_sub_agents_too(bob, model, script, configure):
    configure(PRICES)
    await bob.start(max_cost=3)
    script(go=[says(spawn("a"))], a=[says(call("list_directory")) for _ in range(9)])
    assert "--max-cost" in (await bob.turn()).problem
    assert len(model.requests) == 3


async def test_max_turns_holds_for_each_and_a_remark_is_no_answer(bob, model, script):
    await bob.start(max_rounds=2)
    script(
        go=[says(spawn("endless"), spawn("silent")), says("Done.")],
        endless=[says(call("list_directory")) for _ in range(9)],
        silent=[says("Let me look.", call("list_directory")), says("")],
    )
    await bob.turn()
    endless, silent = model.sent("tool")
    assert "2 tool rounds, the limit of --max-turns" in endless
    assert "without an answer" in silent and "folder is empty" in silent


async def test_it_can_use_another_profile_with_a_small_window(bob, model, configure, workspace):
    small = f'name = "Small"\nendpoint = "{model.url}"\nmodel = "small"\ncontextWindow = 8192'
    configure(f'[[models]]\n{small}\n[subAgent]\nmodel = "small"')
    server = Window(model, 8192)
    server.steps.append([spawn("read them")])
    server.read(workspace, 30)
    await bob.turn()
    assert [r["model"] for r in model.requests[:2]] == ["scripted", "small"]
    assert any(map(is_summary, model.requests)) and not server.overflows
    assert model.sent("tool") == ["Done."]


@pytest.mark.parametrize(
    ("settings", "arguments", "told"),
    [
        ("enabled = false", {}, "turned spawn_subagent off"),
        ('model = "gone"', {}, "subAgent.model names no profile"),
        ("", {"tools": ["grep"]}, "No tool is named grep"),
        ("", {"task": " "}, "Bad arguments"),
    ],
)
async def test_a_call_that_cannot_start_one_says_why(bob, configure, settings, arguments, told):
    configure(f"[subAgent]\n{settings}")
    assert told in await bob.use("spawn_subagent", **{"task": "x"} | arguments)
    assert (await bob.snapshot()).sub_agents == ()


async def test_a_stalled_answer_ends_the_turn_and_can_go_on(bob, model, configure):
    configure("[agent]\ntimeoutSeconds = 0.3")
    model.script(says("Half", model.hold()), says("Rest."))
    result = await bob.turn()
    assert result.ending == "limit" and "agent.timeoutSeconds" in result.problem
    bob.send(commands.Continue())
    assert (await bob.finish()).answer == "Rest."


async def test_a_silent_command_is_no_progress(bob, model, configure):
    configure("[agent]\ntimeoutSeconds = 0.5")
    model.script(says(call("run_command", command="sleep 60")))
    assert "without progress" in (await bob.turn("once")).problem


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "sleep 2", "timeout": 30},
        {"command": "for i in $(seq 10); do echo $i; sleep 0.2; done"},
    ],
)
async def test_output_is_progress_and_a_named_timeout_holds(bob, configure, arguments):
    configure("[agent]\ntimeoutSeconds = 1")
    assert (await bob.use("run_command", "once", **arguments)).endswith("[exit code 0]")


async def test_waiting_does_not_count(bob, model, script, configure):
    """Three wait: for the user, a first token and a slot. The fourth's timeout is the clock."""
    configure("[agent]\ntimeoutSeconds = 1\n[subAgent]\nmaxConcurrent = 3\ntimeoutSeconds = 1")
    first_token = model.hold()
    tasks = spawn("user", tools=["edit"]), spawn("token"), spawn("clock", timeout=2)
    script(
        go=[says(*tasks, spawn("slot")), says("Done.")],
        user=[says(call("write_file", path="a", content="x")), says("U.")],
        token=[says(delta(role="assistant"), first_token, "T.")],
        clock=[says("C", model.hold())],
        slot=[says(first_token, "S.")],
    )
    await bob.submit()
    approval = await bob.approval()
    await states(bob, "asking", "running", "timed out", "running")
    first_token.set()
    bob.send(commands.ResolveApproval(approval.id, "once"))
    assert (await bob.finish()).ending == "completed"
    assert [model.sent("tool")[at] for at in (0, 1, 3)] == ["U.", "T.", "S."]


def test_a_commands_usual_timeout_comes_before_an_agents_of_the_same_length():
    assert RunCommand(command="make").times_itself(SubAgentSettings().timeout_seconds)


async def test_the_watchdog_lets_the_clean_up_after_an_interrupt_finish():
    cleaned = []

    async def work():
        async with Watchdog(0.001).watching():
            try:
                asyncio.current_task().cancel()
                await asyncio.Future()
            finally:
                overdue = time.monotonic() + 0.05
                await until(lambda: time.monotonic() > overdue)
                cleaned.append(True)

    await asyncio.wait([asyncio.create_task(work())])
    assert cleaned
