"""What a later review must not lose."""

import pytest

from bob_tui.core.review_queries import MarkFinding
from tests.support.model import says
from tests.support.repository import commit, git, write
from tests.support.reviewing import ONE_REVIEWER, finds_faults, reports, run_review

BAD = "run(query)  # FAULT SQL built from input\n"
REST = "".join(f"value_{n} = {n}\n" for n in range(20))


@pytest.fixture
async def finding(bob, workspace, model, configure):
    configure(ONE_REVIEWER)
    model.respond = finds_faults
    commit(workspace, files={"a.py": BAD + REST})
    return (await run_review(bob))[1].findings[0]


def told(report):
    return [(each.id, each.file, each.status) for each in report.findings]


async def test_a_finding_follows_a_rename(bob, workspace, finding):
    git(workspace, "mv", "a.py", "c.py")
    assert told((await run_review(bob, "git"))[1]) == [(finding.id, "c.py", "open")]


async def test_a_path_with_a_folder_too_many_is_understood(bob, workspace, model, finding):
    write(workspace, {"a.py": f"{BAD}{REST}more = 1\n"})
    model.respond = lambda _: reports({"file": "shop/a.py", "line": 1, "title": finding.title})
    _, report = await run_review(bob)
    assert (told(report), report.dropped) == ([(finding.id, "a.py", "open")], 0)


async def test_an_answer_that_cannot_be_placed_fixes_nothing_and_is_not_kept(
    bob, workspace, model, finding
):
    write(workspace, {"a.py": f"{BAD}{REST}more = 1\n"})
    model.respond = lambda _: reports({"file": "ghost.py", "line": 1, "title": finding.title})
    for _ in range(2):
        _, report = await run_review(bob)
        assert (told(report), report.dropped) == ([(finding.id, "a.py", "open")], 1)


async def test_an_empty_list_beside_an_error_is_not_clean(bob, workspace, model, finding):
    write(workspace, {"a.py": REST})
    model.respond = lambda _: says('{"findings": [], "error": "could not read the files"}')
    result, report = await run_review(bob)
    assert (result.ending, report.fixed) == ("failed", 0)


async def test_a_dismissal_outlasts_a_line_that_is_both_moved_and_edited(bob, workspace, finding):
    await bob.ask(MarkFinding("main", finding.id, "dismissed"))
    moved = REST.replace("value_3 ", BAD.replace("query", "query, 1") + "value_3 ")
    write(workspace, {"a.py": moved})
    assert told((await run_review(bob))[1]) == [(finding.id, "a.py", "dismissed")]
