"""The findings screen in races, refusals and long lists, which a stand-in client can stage."""

from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from bob_tui.core import events
from bob_tui.core import review_queries as queries
from bob_tui.core.commands import StartReview
from bob_tui.core.reviews import Finding, ReviewProgress, ReviewReport, ReviewRequest
from bob_tui.core.state import Approval
from tests.support.headless import burst, play, resize, running, shown
from tests.support.inbox import FINDINGS, STATUS, Desk
from tests.support.waiting import until

MANY = [
    Finding(f"n{n}", "Security", "error", "shop/orders.py", 1, f"Fault {n}.") for n in range(999)
]


class User:
    def __init__(self, app, desk):
        self.app, self.desk = app, desk

    @property
    def text(self):
        return shown(self.app)

    @property
    def chosen(self):
        return self.app.screen.cards.chosen.id

    @property
    def listed(self):
        return [finding.id for finding in self.app.screen.cards.findings]

    async def press(self, *keys):
        await play(self.app, *keys)

    async def burst(self, *keys):
        await burst(self.app, *keys)


@asynccontextmanager
async def opened(desk, size=(80, 24)):
    async with running(desk, "f5", size=size) as app:
        yield User(app, desk)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("bob_tui.screens.findings._RELOAD_SECONDS", 0)
    monkeypatch.setattr("bob_tui.screens.findings._CODE_SECONDS", 0)


async def test_each_filter_has_a_key_and_they_combine():
    async with opened(Desk()) as user:
        assert user.listed == ["q1", "q2", "s1", "a1"]
        await user.press("r")
        assert user.listed == ["q1", "q2"]
        await user.press("s", "s")
        assert user.listed == ["q2"]
        await user.press("t")
        assert "No finding matches these filters." in user.text
        await user.press("t")
        assert "reviewer: Code Quality   s severity: warning   t status: dismissed" in user.text
        assert "Dismissed: Cancelling twice is allowed." in user.text


async def test_dismissing_can_be_cancelled_and_undone_and_moves_no_reviewer():
    async with opened(Desk()) as user:
        await user.burst("d", *"fm", "escape", "d", *"far", "enter")
        assert user.desk.all(queries.MarkFinding) == [
            queries.MarkFinding("main", "q1", "dismissed", "far")
        ]
        assert (user.listed, user.chosen) == (["q2", "s1", "a1"], "q2")
        await user.press("t", "t", "m", "t", "t")
        assert user.listed == ["q1", "q2", "s1", "a1"]


async def test_a_reason_survives_a_refusal_and_goes_to_the_finding_it_was_typed_for():
    async with opened(Desk()) as user:
        user.desk.refused = queries.MarkFinding
        await user.press("end", "d", "x", "enter")
        assert "✗ The database is locked." in user.text
        user.desk.refused = ()
        user.desk.change([replace(FINDINGS[0], status="fixed"), *FINDINGS[1:]])
        await user.press("enter")
        assert user.desk.all(queries.MarkFinding)[-1] == queries.MarkFinding(
            "main", "a1", "dismissed", "x"
        )


async def test_a_typed_sentence_closes_no_finding_and_starts_nothing():
    async with opened(Desk()) as user:
        await user.burst(*"oh my fma")
        assert not user.desk.all(queries.MarkFinding | queries.FixFinding | queries.SizeReview)


async def test_a_list_that_was_asked_for_earlier_does_not_bring_a_closed_card_back():
    async with opened(Desk()) as user:
        desk = user.desk
        desk.held = queries.ListFindings
        desk.change(FINDINGS)
        await until(lambda: len(desk.all(queries.ListFindings)) == 2)
        await user.burst("m")
        desk.release.set()
        desk.release = type(desk.release)()
        await until(lambda: len(desk.all(queries.ListFindings)) == 3)
        shown = user.listed
        desk.release.set()
        assert shown == ["q2", "s1", "a1"]


async def test_news_moves_neither_the_choice_nor_its_row():
    async with opened(Desk(MANY[100:])) as user:
        await user.press("pagedown", "pagedown", "up")
        chosen, before = user.chosen, user.text.splitlines()[3:-2]
        user.desk.change(MANY)
        await user.press()
        assert (user.chosen, user.text.splitlines()[3:-2]) == (chosen, before)
        assert "of 999" in user.text


async def test_held_keys_share_one_query_for_code():
    async with opened(Desk(MANY)) as user:
        desk = user.desk
        desk.asked, desk.held = [], queries.GetFindingCode
        for _ in range(30):
            await user.burst("down")
            await until(lambda: desk.asked and user.app.screen.cards.settled)
        desk.release.set()
        await user.press()
        assert [request.id for request in desk.asked] == ["n1", "n30"]


async def test_a_long_card_is_read_to_its_end_before_the_next():
    words = [f"word{n}" for n in range(400)]
    long = replace(MANY[0], detail=" ".join(words[:300]), suggestion=" ".join(words[300:]))
    async with opened(Desk([long, *MANY[1:20]])) as user:
        seen = set(user.text.split())
        while "PgDn read on" in user.text:
            await user.press("pagedown")
            user.desk.change([*user.desk.findings["main"], MANY[len(seen)]])  # it keeps the place
            await user.press()
            seen |= set(user.text.split())
            assert user.chosen == "n0"
        assert seen >= set(words)
        await user.press("pagedown")
        assert user.chosen != "n0"


async def test_the_code_is_beside_or_under_the_card_and_a_missing_file_is_explained():
    async with opened(Desk([FINDINGS[1], replace(FINDINGS[2], file="gone.py")])) as user:
        assert "\n ▸14      return rows[start" in user.text
        await resize(user.app, 100, 30)
        assert "│ ▸14      return rows[start" in user.text
        await user.press("down", "enter")
        assert user.text.count("The file is no longer there.") == 2


async def test_a_waiting_approval_is_told_here_and_in_the_code():
    async with opened(Desk()) as user:
        approval = Approval(1, "Run", "ls", "execute", ("once", "reject"), command="ls")
        user.desk.events.put_nowait(events.ApprovalRequested(approval))
        await user.press()
        assert "An approval is waiting" in user.text
        await user.press("enter")
        assert "An approval is waiting" in user.text
        assert "open in your editor" in user.text


async def test_a_file_is_reviewed_again_when_idle_and_a_failure_is_told():
    async with opened(Desk()) as user:
        desk, tell = user.desk, user.desk.events.put_nowait
        await user.press("end", "a")
        tell(events.StatusChanged(replace(STATUS, busy=True)))
        tell(events.ReviewProgressed(ReviewProgress("a file", 1, 4, failed_batches=1)))
        await user.press("a")
        assert desk.sent == [StartReview(ReviewRequest("all", ("shop/views.py",)))]
        assert "BOB is busy" in user.text
        assert "Reviewing 25%  ✗ 1 failed" in user.text
        desk.report = ReviewReport("a file", failures=("The server is down.",))
        tell(events.ReviewProgressed(None))
        await user.press()
        assert "The server is down." in user.text


async def test_another_branch_is_neither_fixed_nor_reviewed_again():
    async with opened(Desk((), others={"search": FINDINGS})) as user:
        assert "No findings." in user.text
        await user.press("b", "end", "f", "a")
        assert not (user.desk.sent or user.desk.all(queries.FixFinding))
        await user.press("m", "b")
        assert user.desk.all(queries.MarkFinding) == [queries.MarkFinding("search", "a1", "fixed")]
        assert "No findings." in user.text


@pytest.mark.parametrize("size", [(80, 24), (140, 24)])
async def test_n_and_p_visit_every_finding_of_a_diff_across_files(size):
    titles = [FINDINGS[index].title for index in (2, 1, 4, 0)]
    async with opened(Desk(branch="search"), size) as user:
        await user.press("end", "v")
        for key, nth in zip("nnnnpp", (0, 1, 2, 3, 2, 1), strict=True):
            await user.press(key)
            assert titles[nth] in user.text
            assert f"finding {nth + 1} of 4" in user.text
        await user.press("v")
        assert titles[1] in user.text


async def test_the_diff_of_a_branch_without_findings_opens_and_follows_the_review():
    async with opened(Desk((), branch="search")) as user:
        await user.press("v", "n")
        assert "+ # The shop" in user.text
        user.desk.change([replace(FINDINGS[5], status="open", line=99), replace(MANY[0], file="x")])
        await user.press()
        assert "A password in the notes" in user.text
        assert "Not shown: 1 finding" in user.text


async def test_the_side_panes_cursor_stays_in_view_and_on_its_finding():
    desk = Desk(MANY[:30])
    async with running(desk, size=(100, 24)) as app:
        user = User(app, desk)
        await user.press("f6", "f6", "end")
        assert ("Fault 19." in user.text, "and 10 more" in user.text) == (True, True)
        await user.press("pageup", "pageup", "home", "down", "down")
        assert "Fault 0." in user.text
        desk.change(MANY[1:30])
        await user.press("enter")
        assert user.chosen == "n2"
