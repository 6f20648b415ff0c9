import json
import os

import pytest

from bob_tui.core import commands, events
from bob_tui.core.agent.calls import NUDGE
from bob_tui.core.state import TextEntry
from tests.support.model import Reply, call, delta, ending, fails, says
from tests.support.waiting import is_gone, pid_in, until


async def test_a_turn_streams_and_makes_no_other_request(bob, model):
    model.script(says("Hello there, how can I help?", reasoning="A greeting."))
    result = await bob.turn(text="  Fix\nthe   totals ")

    assert (result.ending, result.answer) == ("completed", "Hello there, how can I help?")
    thought, *pieces = (e.text for e in bob.all(events.TextDelta))
    assert (thought, "".join(pieces)) == ("A greeting.", result.answer)
    assert (await bob.snapshot()).status.title == "Fix the totals"
    assert len(model.requests) == 1


async def test_calls_get_one_result_each_in_order_and_a_read_sees_the_edit_before_it(bob, model):
    (bob.workspace / "a").write_text("old")
    model.script(
        says(
            call("read_file", path="a"),
            call("write_file", path="a", content="new"),
            call("read_file", path="a"),
        ),
        says("Done."),
    )
    result = await bob.turn("once")

    assert model.sent("tool") == ["old", "Edited a (+1 -1 lines).", "new"]
    assert result.tool_calls == 3


async def test_reads_run_in_parallel_yet_report_in_order(bob, model, configure):
    configure("[workspace]\nconfirmReads = true")
    for name in "ab":
        (bob.workspace / name).write_text(name)
    model.script(says(call("read_file", path="a"), call("read_file", path="b")), says("Done."))
    await bob.submit()
    waiting = {a.subject: a.id for a in (await bob.approval(), await bob.approval())}
    bob.send(commands.ResolveApproval(waiting["b"], "once"))
    assert (await bob.next(events.ToolProgressed)).entry.subject == "b"
    bob.send(commands.ResolveApproval(waiting["a"], "once"))
    await bob.finish()

    assert model.sent("tool") == [e.output for e in bob.all(events.ToolFinished)] == ["a", "b"]


@pytest.mark.parametrize(
    ("made", "told"),
    [
        (call("cat", path="a"), 'no tool named "cat". The tools are: read_file, list_directory'),
        (call("read_file", raw='{"path": "a'), "not a valid JSON object. read_file takes: path,"),
        (call("read_file", raw="[1]"), "not a valid JSON object"),
        (call("read_file", raw='{"path": NaN}'), "not a valid JSON object"),
        (call("read_file"), "path: Field required"),
        (call("read_file", path="a", start_line="x"), "start_line: Input should be a valid"),
        (call("run_command", command="ls", cwd="/"), "cwd: Extra inputs are not permitted"),
        (call("write_file", path="a", content="\ud83d"), "half of a surrogate pair"),
        (call("read_file", path="missing"), "missing does not exist"),
        (call("read_file", path="a\0"), "NUL"),
        (call("read_file", path="x" * 5000), "too long"),
    ],
)
async def test_a_bad_call_goes_back_to_the_model(bob, model, made, told):
    model.script(says(made), says("Sorry."))
    assert (await bob.turn()).ending == "completed"
    assert told in model.sent("tool")[0]
    assert bob.all(events.ToolFinished)[0].entry.state == "error"


async def test_the_third_identical_call_in_a_row_gets_a_nudge(bob, model):
    (bob.workspace / "a").write_text("text")
    spellings = ['{"path":"a","start_line":1}', '{"start_line": 1, "path": "a"}'] * 2
    model.script(*(says(call("read_file", raw=raw)) for raw in spellings[:3]))
    model.script(says(call("list_directory"), call("read_file", raw=spellings[3])), says("Done."))
    await bob.turn()
    assert model.sent("tool") == ["text", "text", f"text\n\n{NUDGE.format(3)}", "a", "text"]


async def test_the_round_limit_ends_the_turn_and_continue_goes_on(bob, model, configure):
    configure("maxToolRounds = 2")
    model.script(*(says(call("list_directory")) for _ in range(3)), says("Finished."))
    stopped = await bob.turn()

    assert stopped.ending == "limit"
    assert await bob.notices() == ["Stopped after 2 tool rounds, the limit of maxToolRounds."]
    assert len(model.requests) == 2
    bob.send(commands.Continue())
    assert (await bob.finish()).answer == "Finished."
    assert model.sent("user") == ["go"]


@pytest.mark.parametrize("raw", ['{"command": "rm -r build/tm', ""])
async def test_a_call_cut_off_by_the_length_limit_never_runs(bob, model, raw):
    model.script(says(call("run_command", raw=raw), finish="length"), says("Again."))
    await bob.turn()
    assert "cut this call off" in model.sent("tool")[0]


async def test_a_call_in_a_broken_stream_never_runs(bob, model, quick_retries):
    await bob.start(trust=True, auto_approve=True)
    made = {"index": 0, **call("write_file", path="a", content="x")}
    model.script(Reply([delta(content="I will"), delta(tool_calls=[made]), None]), says("Done."))

    assert (await bob.turn()).answer == "Done."
    assert os.listdir(bob.workspace) == []


@pytest.mark.parametrize(("reason", "ended"), [("length", "limit"), ("content_filter", "failed")])
async def test_an_answer_that_was_cut_is_not_called_complete(bob, model, reason, ended):
    model.script(says("Half a", finish=reason))
    assert (await bob.turn()).ending == ended


async def test_an_empty_answer_is_mentioned_and_the_chat_goes_on(bob, model):
    model.script(Reply(ending()), says("Hello."))
    await bob.turn()
    assert await bob.notices() == ["The model ended its turn without an answer."]
    assert (await bob.turn()).answer == "Hello."


async def test_an_interrupted_stream_keeps_its_text(bob, model):
    model.script(says("So far", model.hold()), says("Hi."))
    await bob.submit()
    await bob.next(events.TextDelta)
    assert (await bob.snapshot()).entries[-1] == TextEntry(1, "answer", "So far", streaming=True)
    bob.send(commands.Interrupt())

    assert (await bob.finish()).ending == "interrupted"
    assert (await bob.turn(text="hi")).ending == "completed"
    assert model.sent("assistant") == ["So far"]


async def test_an_interrupt_before_any_reply_doubles_no_user_turn(bob, model):
    model.script(says(model.hold()), says("Hi."))
    await bob.submit("first")
    await until(lambda: model.requests)
    bob.send(commands.Interrupt())
    await bob.finish()
    await bob.turn(text="second")
    assert model.sent("user") == ["first\n\nsecond"]


async def test_an_interrupt_in_the_same_instant_as_the_prompt_ends_the_turn(bob):
    await bob.submit()
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    assert not (await bob.snapshot()).status.busy


async def test_an_interrupt_ends_the_command_and_later_calls_never_run(bob, model):
    await bob.start(trust=True, auto_approve=True)
    stubborn = "trap '' TERM; echo begun; sleep 300 & echo $! > pid; wait"
    model.script(
        says(call("run_command", command=stubborn), call("write_file", path="late", content="x")),
        says("Hi."),
    )
    await bob.submit()
    while "begun" not in (await bob.next(events.ToolProgressed)).entry.tail:
        pass
    child = await until(lambda: pid_in(bob.workspace / "pid"))
    bob.send(commands.Interrupt())
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"

    await until(lambda: is_gone(child))
    assert (await bob.turn(text="hi")).ending == "completed"
    assert model.sent("tool") == [
        "begun\n[The command was interrupted.]",
        "Not run: the turn was interrupted.",
    ]
    assert not (bob.workspace / "late").exists()


async def test_an_interrupt_withdraws_a_pending_approval(bob, model):
    model.script(says(call("write_file", path="a", content="x")))
    await bob.submit()
    approval = await bob.approval()
    assert (await bob.snapshot()).approvals == (approval,)
    bob.send(commands.Interrupt())
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()

    assert (await bob.snapshot()).approvals == ()
    assert os.listdir(bob.workspace) == []


async def test_prompts_sent_during_a_turn_arrive_at_the_next_step_or_after_it(bob, model):
    hold = model.hold()
    model.script(says(hold, call("list_directory")), says("One."), says("Two."))
    await bob.submit("first")
    await until(lambda: model.requests)
    bob.send(commands.SubmitPrompt("afterwards", after_turn=True))
    bob.send(commands.SubmitPrompt("meanwhile"))
    hold.set()

    assert [(await bob.finish()).answer for _ in range(2)] == ["One.", "Two."]
    assert model.sent("user", 1) == ["first", "meanwhile"]
    assert model.sent("user", 2) == ["first", "meanwhile", "afterwards"]


async def test_a_failure_pauses_the_queue_and_loses_nothing(bob, model):
    model.script(fails(400, "no"), says("One."), says("Two."))
    await bob.submit("first")
    bob.send(commands.SubmitPrompt("later", after_turn=True))
    await bob.finish()

    assert [prompt.text for prompt in (await bob.snapshot()).queue] == ["later"]
    bob.send(commands.Continue())
    assert [(await bob.finish()).answer for _ in range(2)] == ["One.", "Two."]


async def test_continue_takes_up_an_interrupted_turn_once(bob, model):
    await bob.submit("first")
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    model.script(says("One."))
    bob.send(commands.Continue())
    assert ((await bob.finish()).answer, model.sent("user")) == ("One.", ["first"])
    bob.send(commands.Continue())
    assert (await bob.notices())[-1] == "There is nothing to continue."


async def test_a_profile_added_after_the_start_is_used_without_a_restart(bob, home, configure):
    (home / "bob/config.toml").unlink()
    assert (await bob.turn(text="hello")).ending == "misconfigured"
    configure()
    bob.model.script(says("Hi."))
    bob.send(commands.Continue())

    assert (await bob.finish()).answer == "Hi."
    assert bob.model.sent("user") == ["hello"]
    assert (await bob.snapshot()).status.profile == "Local"


async def test_context_and_cost_follow_the_servers_counts(bob, model, configure):
    configure("contextWindow = 8000\ninputPrice = 1000\noutputPrice = 2000")
    model.script(says(call("list_directory")), says("Done."))
    await bob.turn()
    status = (await bob.snapshot()).status
    assert (status.context_tokens, status.context_window) == (1230, 8000)
    assert status.cost == pytest.approx(2 * (1.2 + 0.06))


async def test_context_is_estimated_when_the_server_reports_none(bob, model):
    model.script(Reply([delta(content="Hi."), b"data: [DONE]\n\n"]))
    await bob.turn(text="word " * 8000)
    sent = len(json.dumps(model.requests[0])) / 4
    assert (await bob.snapshot()).status.context_tokens == pytest.approx(sent, rel=0.05)


async def test_an_oversized_prompt_is_refused(bob):
    await bob.submit("x" * (2 * 2**20 + 1))
    assert "2 MB" in (await bob.notices())[0]
    assert not (await bob.snapshot()).status.busy
