"""A review from command to report, against a scripted reviewer."""

import threading

import pytest

from bob_tui.core import commands, events, queries
from bob_tui.core.errors import STILL_WORKING, BobError, UsageError
from bob_tui.core.review.batches import MOST_FILES
from bob_tui.core.review.tally import NOT_REACHED
from bob_tui.core.review_queries import FixFinding, GetReviewReport, ListFindings, SizeReview
from bob_tui.core.reviews import ReviewRequest, Skipped
from bob_tui.core.sources.selection import Selection
from bob_tui.core.state import ToolEntry
from tests.support.model import fails, says
from tests.support.repository import commit, git, write
from tests.support.reviewing import (
    ONE_REVIEWER,
    files_in,
    finds_faults,
    question_in,
    reports,
    run_review,
)
from tests.support.waiting import until

BAD = "total = 1\nrun(query)  # FAULT SQL built from input\n"
GOOD = "total = 1\nrun(query, values)\n"
ONE_AT_A_TIME = "maxParallelRequests = 1\n"


@pytest.fixture(autouse=True)
def reviewer(model, configure):
    configure(ONE_REVIEWER)
    model.respond = finds_faults


def write_many(workspace, number, text=GOOD):
    for index in range(number):
        (workspace / f"f{index:03}.py").write_text(text)


def long_file(lines, **special):
    return "".join(f"{special.get(f'at{n}', f'value_{n} = {n}')}\n" for n in range(1, lines + 1))


def opened(report):
    return sorted((f.file, f.line) for f in report.findings if f.status == "open")


async def step(bob):
    entry = [e for e in (await bob.snapshot()).entries if isinstance(e, ToolEntry)][-1]
    return entry, (await bob.ask(queries.GetToolDetail(entry.id))).text


async def test_every_reviewer_sees_the_files_and_the_transcript_tells(
    bob, workspace, model, configure, home
):
    configure("inputPrice = 1\noutputPrice = 0\n")
    (workspace / "orders.py").write_text(BAD)
    (workspace / "fine.py").write_text(GOOD)
    (workspace / ".env").write_text("TOKEN=hunter2\n")
    await bob.start(mode="ask")
    result, report = await run_review(bob)
    assert result.ending == "completed"
    assert {f.agent for f in report.findings} == {"Code Quality", "Security", "Architecture"}
    assert (opened(report), report.new) == ([("orders.py", 2)] * 3, 3)
    assert report.reviewed == ("fine.py", "orders.py")
    assert "hunter2" not in str(model.requests)
    entry, detail = await step(bob)
    assert (entry.label, entry.summary) == ("Review", "2 files, 1 skipped, 3 findings")
    assert "Skipped 1 file: may hold credentials\n  .env" in detail
    assert "Reviewed 2 files\n  fine.py\n  orders.py" in detail
    assert (await bob.notices())[-1] == "Open: 3 errors (3 new). /findings opens them."
    now = await bob.snapshot()
    assert now.status.cost == report.cost == pytest.approx(3 * 1200 / 1e6)
    assert (now.findings.errors, now.review, now.status.busy) == (3, None, False)
    *_, last, end = [event.review for event in bob.all(events.ReviewProgressed)]
    assert (last.done, last.total, last.found, end) == (6, 6, 3, None)
    await bob.close()
    assert not list(home.glob("bob/**/sessions/*/*/*"))


async def test_only_what_has_changed_is_paid_for_again(bob, workspace, model, configure):
    (workspace / "orders.py").write_text(BAD)
    (workspace / "fine.py").write_text(GOOD)
    _, first = await run_review(bob)
    await bob.start()
    _, second = await run_review(bob)
    assert len(model.requests) == 1
    assert (second.findings, second.unchanged, second.new) == (first.findings, 2, 0)

    (workspace / "orders.py").write_text(GOOD)
    _, third = await run_review(bob)
    assert list(files_in(model.requests[-1])) == ["orders.py"]
    assert "!| error: SQL built from input" in question_in(model.requests[-1])
    assert ([f.status for f in third.findings], third.fixed) == (["fixed"], 1)

    configure(
        f'{ONE_REVIEWER}[[controlAgents.profiles]]\nname = "Code Quality"\nsystemPrompt = "x"'
    )
    await bob.start()
    assert (await run_review(bob))[1].unchanged == 0


async def test_git_mode_marks_changes_and_leaves_out_what_is_far_from_them(bob, workspace, model):
    (workspace / "big.py").write_text(long_file(1000))
    (workspace / "old.py").write_text(GOOD)
    commit(workspace)
    git(workspace, "switch", "-c", "topic")
    (workspace / "big.py").write_text(long_file(1000, at500="# FAULT off by one"))
    (workspace / "old.py").unlink()
    git(workspace, "commit", "-am", "Count from zero")
    git(workspace, "switch", "main")
    _, report = await run_review(bob, "git", base="main", head="topic")
    sent = files_in(model.requests[0])
    assert "499| value_499 = 499\n-| value_500 = 500\n+500| # FAULT off by one\n" in sent["big.py"]
    assert "value_460 " in sent["big.py"]
    assert "value_459 " not in sent["big.py"]
    assert "Count from zero" in sent["commit messages"]
    assert sent["deleted files"] == "old.py"
    assert (report.branch, opened(report)) == ("topic", [("big.py", 500)])
    assert report.skipped == (Skipped("old.py", "deleted"),)


async def test_a_reverted_fault_is_fixed_though_git_shows_no_change(bob, workspace):
    (workspace / "orders.py").write_text(GOOD)
    (workspace / "other.py").write_text(GOOD)
    commit(workspace)
    (workspace / "orders.py").write_text(BAD)
    await run_review(bob, "git")
    git(workspace, "restore", "orders.py")
    assert (await run_review(bob, "git", paths=("other.py",)))[1].findings == ()
    _, report = await run_review(bob, "git")
    assert ([f.status for f in report.findings], report.reviewed) == (["fixed"], ("orders.py",))


async def test_a_committed_fix_is_seen_far_from_the_changes_of_its_file(bob, workspace, model):
    (workspace / "big.py").write_text(long_file(1000, at10="# FAULT leak"))
    commit(workspace)
    await run_review(bob)
    (workspace / "big.py").write_text(long_file(1000))
    commit(workspace)
    (workspace / "big.py").write_text(long_file(1000, at900="pass"))
    assert (await run_review(bob, "git"))[1].fixed == 1
    assert (await run_review(bob, "git"))[1].unchanged == 1


@pytest.mark.parametrize("says_window", [True, False])
async def test_batches_are_repacked_for_a_window_that_turns_out_small(
    bob, workspace, model, says_window
):
    faults = {f"at{n}": f"# FAULT number {n}" for n in range(1, 1500, 97)}
    (workspace / "big.py").write_text(long_file(1500, **faults))
    complaint = "maximum context length is 4000 tokens" if says_window else "prompt is too long"
    model.respond = lambda request: (
        fails(400, complaint) if len(question_in(request)) > 6000 else finds_faults(request)
    )
    result, report = await run_review(bob)
    assert (result.ending, report.reviewed) == ("completed", ("big.py",))
    assert opened(report) == [("big.py", n) for n in range(1, 1500, 97)]


async def test_a_server_that_finds_everything_too_long_is_not_asked_for_ever(bob, workspace, model):
    write_many(workspace, 20, long_file(400))
    model.respond = lambda _: fails(400, "prompt is too long")
    result, report = await run_review(bob)
    assert (result.ending, report.reviewed, len(report.skipped)) == ("failed", (), 20)
    assert len(model.requests) < 30


async def test_a_failed_batch_is_not_clean_and_is_sent_again(bob, workspace, model):
    write_many(workspace, MOST_FILES)
    (workspace / "orders.py").write_text(BAD)
    await run_review(bob, paths=("orders.py",))
    (workspace / "orders.py").write_text(GOOD)
    model.respond = lambda r: says("Fine!") if "orders.py" in files_in(r) else finds_faults(r)
    result, report = await run_review(bob)
    assert (result.ending, len(report.reviewed)) == ("failed", MOST_FILES)
    assert [each.path for each in report.skipped] == [".bob/", "orders.py"]
    assert [f.status for f in report.findings] == ["open"]
    assert "Code Quality: It was asked twice" in result.problem
    entry, _ = await step(bob)
    assert (entry.state, entry.summary) == ("error", "25 files, 2 skipped, 1 finding, incomplete")
    model.respond = finds_faults
    _, report = await run_review(bob)
    assert (report.unchanged, report.fixed) == (MOST_FILES, 1)


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (400, 3)])
async def test_a_model_that_is_down_gets_no_more_batches(
    bob, workspace, model, configure, status, requests
):
    configure(ONE_AT_A_TIME + ONE_REVIEWER)
    write_many(workspace, 6 * MOST_FILES)
    model.respond = lambda _: fails(status, "no")
    result, report = await run_review(bob)
    assert (result.ending, len(model.requests)) == ("failed", requests)
    assert (report.reviewed, len(report.skipped), len(report.failures)) == ((), 150, 1)


async def test_one_reviewer_failing_keeps_the_findings_of_the_others(
    bob, workspace, model, configure
):
    configure()
    (workspace / "orders.py").write_text(BAD)
    model.respond = lambda r: fails(400, "no") if "attacker" in str(r) else finds_faults(r)
    _, report = await run_review(bob)
    assert (len(report.findings), report.reviewed) == (2, ())
    assert report.skipped[0].reason.startswith("Security failed: ")


async def test_findings_show_as_they_come_and_an_interrupt_keeps_them(
    bob, workspace, model, configure
):
    configure(ONE_AT_A_TIME + ONE_REVIEWER)
    write_many(workspace, 3 * MOST_FILES)
    (workspace / "f000.py").write_text(BAD)
    hold = model.hold()
    model.respond = lambda r: finds_faults(r) if "f000.py" in files_in(r) else says(hold)
    await bob.start()
    bob.send(commands.StartReview())
    while not (await bob.next(events.FindingsChanged)).findings.errors:
        pass
    bob.send(commands.StartReview())
    assert (await bob.notices())[-1] == STILL_WORKING
    assert (await bob.snapshot()).review.total == 75
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    report = await bob.ask(GetReviewReport())
    assert (report.was_interrupted, opened(report)) == (True, [("f000.py", 2)])
    assert len(report.reviewed) == MOST_FILES
    assert [each.reason for each in report.skipped] == [NOT_REACHED] * 50
    model.respond = finds_faults
    assert (await run_review(bob))[1].unchanged == MOST_FILES


async def test_a_switch_of_branch_stops_the_review_and_fixes_nothing(
    bob, workspace, model, configure
):
    configure(ONE_AT_A_TIME + ONE_REVIEWER)
    write_many(workspace, 10 * MOST_FILES)
    commit(workspace, files={"last.py": GOOD})
    git(workspace, "switch", "-c", "topic")
    commit(workspace, files={"last.py": BAD})
    await run_review(bob, paths=("last.py",))

    def respond(request):
        git(workspace, "switch", "main")
        return reports()

    model.respond = respond
    result, report = await run_review(bob)
    assert (result.ending, report.fixed) == ("failed", 0)
    assert "topic is no longer checked out" in result.problem
    git(workspace, "switch", "topic")
    assert [each.status for each in (await bob.ask(ListFindings())).findings] == ["open"]


async def test_an_interrupt_at_once_leaves_no_older_report(bob, workspace):
    (workspace / "orders.py").write_text(BAD)
    await run_review(bob)
    bob.send(commands.StartReview())
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    report = await bob.ask(GetReviewReport())
    assert (report.was_interrupted, report.reviewed) == (True, ())
    assert (await bob.snapshot()).review is None


async def test_batches_run_side_by_side_and_prompts_wait(bob, workspace, model):
    write_many(workspace, 4 * MOST_FILES)
    together = threading.Barrier(4, timeout=30)

    def respond(request):
        if not files_in(request):
            return says("Hello.")
        together.wait()
        return reports()

    model.respond = respond
    await bob.start()
    bob.send(commands.StartReview())
    bob.send(commands.SubmitPrompt("Hi"))
    assert (await bob.finish()).ending == "completed"
    assert (await bob.finish()).answer == "Hello."
    assert (await step(bob))[0].summary == "100 files, no findings"


async def test_findings_reach_files_whose_names_cannot_be_printed(bob, workspace):
    names = sorted(("a\nb.py", "a b.py", "a\udcfc.py", "a\udcfd.py", " a.py", "a.py", "100%25.py"))
    write(workspace, dict.fromkeys(names, BAD))
    assert opened((await run_review(bob))[1]) == [(name, 2) for name in names]


async def test_findings_are_checked_against_the_files(bob, workspace, model):
    write_many(workspace, MOST_FILES)
    (workspace / "later.py").write_text(GOOD)
    (workspace / ".env").write_text("A=1\n")
    named = [("./f001.py", 99), ("later.py", 2), ("ghost.py", 1), (".env", 1)]
    answer = reports(*({"file": file, "line": line, "title": "Leak"} for file, line in named))
    model.respond = lambda request: answer if "f001.py" in files_in(request) else reports()
    _, report = await run_review(bob)
    assert opened(report) == [("f001.py", None), ("later.py", 2)]
    assert len((await bob.ask(ListFindings())).findings) == 2
    assert "Dropped 2 findings" in (await bob.notices())[-1]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("enabled = false", "No reviewer is enabled"),
        ('modelProfileName = "Gone"', 'model profile "Gone"'),
    ],
)
async def test_wrong_settings_send_nothing(bob, workspace, model, configure, more, cause):
    configure(f'{ONE_REVIEWER}[[controlAgents.profiles]]\nname = "Code Quality"\n{more}\n')
    (workspace / "orders.py").write_text(BAD)
    await bob.start()
    bob.send(commands.StartReview())
    result = await bob.finish()
    assert (result.ending, model.requests) == ("misconfigured", [])
    assert cause in result.problem
    for query in (GetReviewReport(), SizeReview("")):
        with pytest.raises(UsageError):
            await bob.ask(query)


async def test_the_size_is_that_of_the_run_and_saves_it_a_pass(
    bob, workspace, model, configure, monkeypatch
):
    configure("inputPrice = 2\noutputPrice = 2\n")
    write_many(workspace, 9 * MOST_FILES)
    passes, documents = [], Selection.documents
    monkeypatch.setattr(Selection, "documents", lambda it: passes.append(it) or documents(it))
    await bob.start()
    size = await bob.ask(SizeReview("all"))
    assert (size.files, size.requests, size.is_large, model.requests) == (225, 27, True, [])
    assert size.cost == pytest.approx(size.tokens * 2 / 1e6)
    bob.send(commands.StartReview(size.request))
    await bob.finish()
    assert (len(model.requests), len(passes)) == (27, 2)
    size = await bob.ask(SizeReview(ReviewRequest("all")))
    assert (size.unchanged, size.requests, size.is_large) == (225, 0, False)


async def test_a_fix_is_a_turn_of_the_agent(bob, workspace, model):
    (workspace / "orders.py").write_text(BAD)
    _, report = await run_review(bob)
    fix = FixFinding(report.branch, report.findings[0].id)
    model.respond = lambda _: says("Done.")
    bob.send(commands.SetMode("plan"))
    with pytest.raises(BobError, match="agent mode"):
        await bob.ask(fix)
    bob.send(commands.SetMode("agent"))
    await bob.ask(fix)
    await until(lambda: len(model.requests) > 1)
    assert "SQL built from input" in model.sent("user", 1)[-1]
