from itertools import cycle, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core import commands, events, queries
from bob_tui.core.agent.context.shortening import CUT, byte_size, cut_middle, fair_share
from bob_tui.core.agent.context.summary import digest
from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage
from bob_tui.core.state import ToolEntry
from tests.support.model import call, event, fails, says
from tests.support.window import SUMMARY, Window, is_summary, text_of

KINDS = (UserMessage, AssistantMessage)
REQUEST = "Read all the files, and never touch legacy.py."


@pytest.fixture
def window(model, configure):
    def make(tokens, more="", *, is_told=True, **options):
        configure(f"contextWindow = {tokens}\n" * is_told + more)
        return Window(model, tokens, **options)

    return make


async def steps(bob):
    entries = (await bob.snapshot()).entries
    return [e for e in entries if isinstance(e, ToolEntry) and not e.call_id]


async def compact(bob, keep=""):
    bob.send(commands.Compact(keep))
    return await bob.finish()


@pytest.mark.parametrize("bytes_per_token", [4, 3])
async def test_forty_reads_finish_in_a_small_window(bob, model, window, workspace, bytes_per_token):
    server = window(8192, bytes_per_token=bytes_per_token)
    server.read(workspace, 40)
    await bob.start(trust=True)
    assert (await bob.turn(text=REQUEST)).ending == "completed"
    assert (server.overflows, len(server.steps)) == (0, 0)
    assert len(model.requests) < 75
    summaries = [request for request in model.requests if is_summary(request)]
    assert summaries and not any("tools" in request for request in summaries)
    work = [request for request in model.requests if not is_summary(request)]
    assert all(REQUEST in text_of(request) for request in work)
    for number, request in enumerate(work[1:]):
        assert request["messages"][-1]["content"] == (workspace / f"file{number}-0.txt").read_text()


async def test_requests_only_grow_between_visible_steps(bob, model, window, workspace):
    window(17_000).read(workspace, 60)
    await bob.turn(text=REQUEST)
    await bob.turn(text="And now?")
    work = [request for request in model.requests if not is_summary(request)]
    assert len({str((r["tools"], r["messages"][0])) for r in work}) == 1
    breaks = sum(b["messages"][: len(a["messages"])] != a["messages"] for a, b in pairwise(work))
    shown = await steps(bob)
    assert {step.label for step in shown} == {"Prune", "Compact"}
    assert 0 < breaks <= len(shown) < len(work) / 3


async def test_a_summary_brings_use_well_below_the_threshold(bob, model, window, workspace):
    server = window(16_384, "[contextWindow]\npruneToolResults = false")
    server.read(workspace, 20)
    await bob.turn()
    after = [server.counts[at + 1] for at, r in enumerate(model.requests) if is_summary(r)]
    assert after and max(after) < 16_384 * 0.45
    assert {step.label for step in await steps(bob)} == {"Compact"}


async def test_pruning_spares_the_recent_rounds_and_the_stored_text(bob, model, window, workspace):
    window(128_000).read(workspace, 16, size=20_000)
    await bob.turn()
    pruned = next(at for at, r in enumerate(model.requests) if "pruned" in text_of(r))
    sizes = [len(text) for text in model.sent("tool", pruned)]
    assert sizes[-3:] == [20_000] * 3
    assert 3900 < min(sizes[:-3]) <= max(sizes[:-3]) <= 4000
    first = bob.all(events.ToolFinished)[0].entry
    assert len((await bob.ask(queries.GetToolDetail(first.id))).text) == 20_000


async def test_the_servers_count_moves_the_meter_and_the_summary(bob, model, configure):
    configure("contextWindow = 20000")
    model.script(says("One.", prompt_tokens=15_000), says(SUMMARY), says("Two."))
    await bob.turn(text=REQUEST)
    assert (await bob.snapshot()).status.context_tokens == 15_030
    use = await bob.ask(queries.GetContextUse())
    assert sum(part.tokens for part in use.parts) == pytest.approx(15_030, abs=5)
    assert (use.is_counted, use.summarises_at) == (True, 14_000)
    await bob.start(resume="latest")
    assert (await bob.turn(text="more")).answer == "Two."
    assert SUMMARY in model.sent("user")[0]


async def test_a_server_that_counts_too_little_is_not_believed(bob, model, configure, workspace):
    configure("contextWindow = 8192")
    (workspace / "a").write_text("words\n" * 800)
    model.script(*(says(call("read_file", path="a"), prompt_tokens=9) for _ in range(5)))
    model.script(says("Done."))
    await bob.turn()
    assert "pruned" in model.sent("tool")[0]


@pytest.mark.parametrize("threshold", [0.7, 0])
async def test_an_overflow_compacts_and_retries(bob, model, window, workspace, threshold):
    more = f"[contextWindow]\nautoSummarizeThreshold = {threshold}\npruneToolResults = false"
    server = window(8192, more, is_told=False)
    server.read(workspace, 12)
    assert (await bob.turn(text=REQUEST)).ending == "completed"
    assert server.overflows == 1 if threshold else server.overflows > 1
    assert "too long" in (await steps(bob))[0].subject
    assert REQUEST in model.sent("user")[0]


@pytest.mark.parametrize("is_told", [True, False])
async def test_a_round_larger_than_the_window_is_cut(bob, model, window, workspace, is_told):
    server = window(8192, is_told=is_told)
    server.read(workspace, 1, size=7000, at_once=8)
    assert (await bob.turn()).ending == "completed"
    assert ["to fit the window" in text for text in model.sent("tool")] == [True] * 8
    assert server.overflows == (not is_told)


async def test_the_memory_shrinks_to_a_window_that_an_overflow_names(bob, window, workspace):
    server = window(6000, is_told=False)
    (workspace / ".bob").mkdir()
    for name in ("MEMORY", "TOOLS", "CONVENTIONS"):
        (workspace / f".bob/{name}.md").write_text("A lasting fact.\n" * 500)
    await bob.start(trust=True)
    assert (await bob.turn()).ending == "completed"
    assert server.overflows == 1


async def test_a_learnt_window_outlasts_a_new_chat_and_a_restart(bob, window, workspace):
    window(8192, is_told=False).read(workspace, 6)
    await bob.turn()
    await bob.ask(queries.NewSession())
    status = (await bob.snapshot()).status
    assert (status.context_window, status.window_is_known) == (8192, True)
    status = (await bob.start(resume="latest")).status
    assert (status.context_window, status.window_is_known) == (8192, False)


async def test_the_task_survives_an_interrupt_and_a_go_on(bob, model):
    model.script(says("Hi."), says("Half", model.hold()), says("Rest."), says(SUMMARY), says("Ok."))
    await bob.turn(text="hello")
    await bob.submit(REQUEST)
    await bob.next(events.TextDelta)
    bob.send(commands.Interrupt())
    await bob.finish()
    await bob.turn(text="go on")
    await compact(bob)
    await bob.turn()
    assert all(text in model.sent("user")[0] for text in ("hello", REQUEST, "go on"))


async def test_a_long_request_stays_whole_until_its_work_is_done(bob, model, window, workspace):
    server, request = window(8192), "Mind this. " * 1200
    server.read(workspace, 8, size=2000)
    await bob.turn(text=request)
    assert SUMMARY in model.sent("user")[0] and request in model.sent("user")[0]
    await bob.turn(text="Something else.")
    await compact(bob)
    assert (await bob.snapshot()).status.context_tokens < 8192 / 2


async def test_a_summary_shrinks_for_a_smaller_model(bob, model, configure):
    small = f'name = "Small"\nendpoint = "{model.url}"\nmodel = "small"\ncontextWindow = 8192'
    configure(f"[[models]]\n{small}")
    model.script(says("One."), says(SUMMARY))
    await bob.turn(text="word " * 20_000)
    await compact(bob)
    Window(model, 8192)
    bob.send(commands.PickModel("Small"))
    assert (await bob.turn(text="hi")).ending == "completed"


async def test_a_long_todo_list_keeps_its_open_titles(bob, model, window, workspace):
    done = [{"title": f"Old {n}", "status": "completed", "note": "x" * 500} for n in range(45)]
    window(8192).steps.append([call("manage_todo_list", todos=[*done, {"title": "Round once"}])])
    assert (await bob.turn()).ending == "completed"
    assert "Round once" in model.sent("user")[0] and "Old 1" not in text_of(model.requests[-1])


async def test_pruning_keeps_the_users_note(bob, model, window, workspace):
    server, note = window(8192), "Never do that. " * 40 + "Ever."
    server.steps.append([call("run_command", command="rm -r data")])
    server.read(workspace, 4)
    await bob.submit()
    bob.send(commands.ResolveApproval((await bob.approval()).id, "reject", note))
    await bob.finish()
    assert model.sent("tool")[0].endswith(note) and "pruned" in model.sent("tool")[1]


async def test_reasoning_that_is_not_sent_again_needs_no_room(bob, model, configure):
    configure("contextWindow = 32000")
    replies = [says(call("list_directory")), says(call("list_directory")), says("Done.")]
    for reply in replies:
        reply.parts[-2] = event({"usage": {"prompt_tokens": 2000, "completion_tokens": 21_000}})
    model.script(*replies)
    assert (await bob.turn()).answer == "Done."
    assert await steps(bob) == []


async def test_the_server_decides_on_a_prompt_that_may_just_fit(bob, window):
    window(32_768, bytes_per_token=5)
    assert (await bob.turn(text="word " * 26_000)).ending == "completed"


def test_a_digest_puts_results_in_the_order_of_their_calls():
    calls = AssistantMessage("", (ToolCall("a", "ask", "{}"), ToolCall("b", "ask", "{}")))
    text = digest("", [calls, ToolResult("b", "second"), ToolResult("a", "first")], 1000)
    assert text.index("first") < text.index("second")


async def test_a_low_threshold_holds(bob, model, window, workspace):
    window(100_000, "[contextWindow]\nautoSummarizeThreshold = 0.05").read(workspace, 4)
    await bob.turn()
    assert any(map(is_summary, model.requests))


async def test_a_call_larger_than_the_window_is_summarised(bob, model, window):
    window(8192).steps.append([call("write_file", path="big", content="line\n" * 9000)])
    assert (await bob.turn("once", text=REQUEST)).ending == "completed"
    assert REQUEST in model.sent("user")[0] and SUMMARY in model.sent("user")[0]


@pytest.mark.parametrize("is_told", [True, False])
async def test_it_stops_when_nothing_can_be_freed(bob, model, window, is_told):
    window(8192, is_told=is_told)
    result = await bob.turn(text="word " * 10_000)
    assert result.ending == "failed"
    assert "Nothing more can be freed in the context window of 8,192" in result.problem
    assert len(model.requests) == (not is_told)
    assert (await bob.turn(text="Then just the first line.")).ending == "completed"


async def test_a_server_that_always_overflows_ends_the_turn(bob, model, workspace):
    model.script(says("One."), says(call("list_directory")), says("Two."))
    await bob.turn(text="a")
    await bob.turn(text="b")
    too_long = fails(400, {"error": {"code": "context_length_exceeded"}})
    model.respond = lambda request: says(SUMMARY) if is_summary(request) else too_long
    assert "Nothing more can be freed" in (await bob.turn()).problem
    assert len(model.requests) < 10


@pytest.mark.parametrize(
    "reply", [says(""), says("- The", finish="length"), fails(400, {"error": "no"})]
)
async def test_without_a_summary_an_excerpt_stands_in(bob, model, window, workspace, reply):
    server = window(8192, 'coaching = "off"')
    server.summary = lambda: reply
    server.read(workspace, 16)
    assert (await bob.turn()).ending == "completed"
    assert "Assistant used read_file" in model.sent("user")[0]
    assert any("keeps an excerpt" in notice for notice in await bob.notices())


async def test_compact_on_request_lasts_and_can_be_read(bob, model):
    todos = [{"id": 1, "title": "Round once", "status": "in-progress"}]
    await bob.start(mode="plan")
    model.script(says(call("manage_todo_list", todos=todos)), says("One."), says("Two."))
    await bob.turn(text=REQUEST)
    await bob.turn(text="Use decimals.")
    model.script(says(SUMMARY), says("Three."))
    await compact(bob, "the tax rate")
    assert "the tax rate" in model.sent("user")[0] and "tools" not in model.requests[-1]
    (step,) = await steps(bob)
    assert SUMMARY in (await bob.ask(queries.GetToolDetail(step.id))).text
    assert (await bob.ask(queries.GetContextUse())).summary == SUMMARY
    assert "Two." in str((await bob.start(resume="latest")).entries)
    await bob.turn(text="next")
    (sent,) = model.sent("user")
    assert all(part in sent for part in (REQUEST, "Use decimals.", SUMMARY, "Round once", "next"))
    assert model.sent("assistant") == []


async def test_a_failed_or_interrupted_compact_changes_nothing(bob, model):
    model.script(says("One."), says(""), says("Half", model.hold()), says("Two."))
    await bob.turn()
    assert "wrote no summary" in (await compact(bob)).problem
    bob.send(commands.Compact())
    while (await bob.next(events.StatusChanged)).status.waiting == "":
        pass
    await bob.next(events.StatusChanged)
    bob.send(commands.Interrupt())
    await bob.finish()
    assert [step.state for step in await steps(bob)] == ["error", "interrupted"]
    assert not (await bob.snapshot()).status.can_continue
    await bob.turn()
    assert model.sent("assistant") == ["One."]


async def test_undo_takes_a_summary_back_with_its_turn(bob, model):
    model.script(says("One."), says("Two."), says("It said two."), says("Three."))
    await bob.turn(text="a")
    await bob.turn(text="b")
    await compact(bob)
    await bob.ask(queries.ApplyPreview((await bob.ask(queries.PreviewRewind())).id))
    await bob.turn(text="c")
    assert (model.sent("user"), model.sent("assistant")) == (["a", "c"], ["One."])


async def test_redo_does_not_restore_turns_behind_a_later_summary(bob, model):
    model.script(says("One."), says("Two."), says(SUMMARY))
    await bob.turn(text="a")
    await bob.turn(text="b")
    await bob.ask(queries.ApplyPreview((await bob.ask(queries.PreviewRewind())).id))
    await compact(bob)
    assert (await bob.ask(queries.PreviewRedo())).prompts == 0


async def test_clear_empties_the_history_for_good_and_keeps_the_changes(bob, model):
    await bob.use("write_file", "once", path="a", content="x")
    model.script(says(SUMMARY), says("Hello."), says(SUMMARY), says("Again."))
    await compact(bob)
    bob.send(commands.ClearConversation())
    assert "list of changes" in (await bob.notices())[-1]
    snapshot = await bob.start(resume="latest")
    assert (snapshot.status.context_tokens, len(snapshot.changes)) == (0, 1)
    await bob.turn(text="fresh")
    assert model.sent("user") == ["fresh"]
    await compact(bob)
    await bob.turn()
    assert "original request:\nfresh" in model.sent("user")[0]


@pytest.mark.parametrize("command", [commands.Compact(), commands.ClearConversation()])
async def test_neither_happens_during_a_turn(bob, model, command):
    model.script(says("One", model.hold()))
    await bob.submit()
    await bob.next(events.TextDelta)
    bob.send(command)
    assert "still working" in (await bob.notices())[-1]
    assert (await bob.snapshot()).taken_back == ()


@given(st.text(max_size=300), st.integers(0, 300))
def test_a_cut_is_marked_and_never_longer(text, chars):
    cut = cut_middle(text, chars)
    assert len(cut) <= min(len(text), max(chars, len(CUT) + 2))
    assert cut == text or "characters cut]" in cut


@given(st.lists(st.integers(0, 500), max_size=8), st.integers(-10, 2000))
def test_a_fair_share_is_the_largest_that_fits(lengths, room):
    share = fair_share(["x" * length for length in lengths], room)
    assert sum(min(length, share) for length in lengths) <= max(room, 0)
    assert share == max(lengths, default=0) or sum(min(n, share + 1) for n in lengths) > room


@given(st.lists(st.tuples(st.sampled_from("xé好"), st.integers(0, 9000))), st.integers(1000, 9000))
def test_a_digest_fits_its_room(runs, room):
    messages = [kind(letter * times) for (letter, times), kind in zip(runs, cycle(KINDS))]
    assert byte_size(digest("earlier " * 500, messages, room)) <= room + 300


async def test_a_quoted_request_is_cut_again_when_the_server_counts_more(bob, model, window):
    window(8192, bytes_per_token=3.4)
    assert (await bob.turn(text="word " * 20_000)).ending == "failed"
    assert (await bob.turn(text="Then just the first line.")).ending == "completed"
    assert (await steps(bob))[-1].subject.startswith("earlier requests")
