"""What holds on every host. tests/services/test_gitea.py runs it against a real Gitea."""

import pytest

from bob_tui.core import events
from tests.support.backlog_azure import FakeAzure
from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_gitlab import FakeGitLab
from tests.support.backlog_server import HANG_UP, SIGN_IN_PAGE, Answer, refusal
from tests.support.backlog_session import PACKAGE, TITLES


def creates(request):
    return request.creates


def comments(request):
    return request.writes and request.path.endswith(("/comments", "/notes"))


class Contract:
    async def test_a_nested_plan_is_created_once_as_it_was_approved(self, work, backlog, bob):
        await work.plan()
        told = await work.create()

        epic, story, task, bug = items = backlog.items()
        assert backlog.titles() == TITLES
        assert [item.parent for item in items] == [0, epic.number, story.number, 0]
        assert (sorted(epic.labels), bug.labels) == (["needs design", "shop"], ["shop"])
        assert "café’s own 💳" in story.body and "A receipt is sent" in story.body
        assert "4 created" in told
        assert f"    - Store the token: created, #{task.number} http://127.0.0.1:" in told
        (asked,) = bob.all(events.ApprovalRequested)
        for item in items:
            body = item.body.replace(f"#{item.parent}", "#‹the parent's number›")
            indented = "\n".join(line and f"  {line}" for line in body.splitlines())
            assert f"Title: {item.title}\n" in asked.approval.sent
            assert indented in asked.approval.sent

        await work.update(task.number, title="Renamed", description="Rewritten", state="closed")
        writes = len(backlog.writes)
        await bob.start()
        await work.plan()
        told = await work.create()
        assert "4 already there" in told and "not moved" not in told
        assert len(backlog.writes) == writes

    async def test_a_run_that_failed_halfway_is_finished_by_the_next(self, work, backlog):
        backlog.mishap(refusal(401, "expired"), creates, skip=2)
        await work.plan()
        told = await work.create()
        assert "2 created, 1 failed, 1 not sent" in told
        assert "Store the token: failed - 127.0.0.1" in told and "refused the token" in told

        assert "2 already there, 2 created" in await work.create()
        assert backlog.titles() == TITLES
        assert backlog.items()[2].parent == backlog.items()[1].number

    async def test_a_changed_plan_adds_what_is_new_and_moves_nothing(self, work, backlog):
        await work.plan({"title": "Old"})
        await work.create()
        await work.plan({"title": "Epic", "children": [{"title": "old"}, {"title": "New"}]})
        assert "It was not moved under #2." in await work.create()
        places = [(item.title, item.parent) for item in backlog.items()]
        assert places == [("Old", 0), ("Epic", 0), ("New", 2)]

    async def test_a_refused_item_holds_back_only_its_children(self, work, backlog):
        backlog.mishap(refusal(422, "No cards here"), creates, skip=1)
        await work.plan()
        told = await work.create()
        assert "No cards here" in told
        assert "Store the token: not sent - Its parent is missing" in told
        assert backlog.titles() == ["Payments", "Totals are off"]

    async def test_a_write_whose_answer_is_lost_is_found_and_not_repeated(self, work, backlog):
        backlog.mishap(HANG_UP, creates, is_done=True)
        backlog.mishap(Answer(502, "Bad gateway"), creates, skip=1, is_done=True)
        backlog.mishap(HANG_UP, comments, is_done=True)
        await work.plan()
        assert "4 created" in await work.create()
        assert backlog.titles() == TITLES

        text = "Use `List<T>`,\nnot <b>that</b> & [this](https://example.test):\n\n- one\n- two"
        assert (await work.comment(1, text)).startswith("Commented on #1")
        assert "already the last comment" in await work.comment(1, text)
        assert len(backlog.items()[0].comments) == 1

    async def test_a_write_that_may_have_happened_is_not_repeated(self, work, backlog):
        backlog.mishap(HANG_UP, creates)
        await work.plan()
        assert "1 unknown, 3 not sent" in await work.create()
        assert sum(map(creates, backlog.requests)) == 1

    async def test_items_behind_many_newer_ones_are_still_found(self, work, backlog, monkeypatch):
        monkeypatch.setattr(f"{PACKAGE}.creation.PAGES", 1)
        await work.plan({"title": "Old"})
        await work.create()
        for number in range(backlog.page_size):
            backlog.add(f"Newer {number}")
        await backlog.index()
        assert "1 already there" in await work.create()

    async def test_a_long_list_comes_whole_and_newest_first(self, work, backlog):
        size = backlog.page_size + 5
        for number in range(size):
            backlog.add(f"Item {number}")
        assert await work.numbers(limit=500) == list(range(size, 0, -1))
        assert "There may be more" not in await work.fetch(limit=size)
        told = await work.fetch(limit=2)
        assert told.startswith("2 items in") and "There may be more" in told

    async def test_filters(self, work, backlog):
        backlog.add("Slow cart", "It takes minutes", ["bug", "Front end"])
        backlog.add("Slow search", "", ["bug"], is_open=False)
        backlog.add('Bob\'s "new" logo', "", ["it's art"])
        await backlog.index()
        assert await work.numbers() == [3, 1]
        assert await work.numbers(state=" Closed") == [2]
        assert await work.numbers(state="all", labels=["BUG"]) == [2, 1]
        assert await work.numbers(state="all", labels=["bug", "front end"]) == [1]
        assert await work.numbers(labels="it's art") == [3]
        assert await work.numbers(state="all", query="slow") == [2, 1]
        assert await work.numbers(query="slow minutes") == [1]
        assert await work.numbers(query="minutes slow") == [1]
        assert await work.numbers(query="minutes", labels=["bug"]) == [1]
        assert await work.numbers(query='Bob\'s "new"') == [3]
        for nothing in ({"labels": ["unheard of"]}, {"query": "x') OR ('1'='1 \" repo:a/b \\"}):
            assert (await work.fetch(**nothing)).startswith("No item matches")

    async def test_an_item_is_changed_closed_reopened_and_read_whole(self, work, backlog):
        backlog.add("Cart", "Old text", ["bug", "old"])
        await work.update("#1", title="Basket", labels=["Bug", "new"], state="closed")
        (item,) = backlog.items()
        assert (item.title, item.body, item.is_open) == ("Basket", "Old text", False)
        assert sorted(label.lower() for label in item.labels) == ["bug", "new"]

        await work.update(1, description="New text", labels=[], state="open")
        (item,) = backlog.items()
        assert (item.title, item.labels, item.is_open) == ("Basket", [], True)

        await work.comment(1, "First")
        await work.comment(1, "Second")
        told = await work.fetch(query="#1")
        assert told.index("  New text") < told.index("  First") < told.index("  Second")
        assert told.count("Comment by dev, 20") == 2
        assert await work.comment(9, "Hello") == "Error: The project has no item #9."

    async def test_text_stays_text(self, work, backlog):
        text = '/close\r\n<img src="x" onerror="go()">\n/LABEL ~x\n\n<!-- bob-item 00ff -->'
        await work.plan({"title": "Odd <b>", "description": text, "acceptance_criteria": ["<hr>"]})
        await work.create()
        await work.comment(1, text)
        created = backlog.items()[0].body
        await work.update(1, description=text)

        (item,) = backlog.items()
        assert (item.title, item.is_open, item.labels) == ("Odd <b>", True, [])
        for sent in (created, item.body, *item.comments):
            assert "&lt;img" in sent and "/close" in sent and "/LABEL ~x" in sent
            assert "<img" not in sent and "<hr" not in sent
        assert "1 already there" in await work.create()

    async def test_a_rate_limit_is_waited_out(self, work, backlog):
        backlog.mishap(Answer(429, {}, Retry_After=0), creates, skip=1, times=2)
        await work.plan()
        assert "4 created" in await work.create()
        assert backlog.titles() == TITLES

    async def test_a_bad_token_and_a_sign_in_page_name_the_token(self, work, backlog, monkeypatch):
        for status in (200, 203):
            backlog.mishap(Answer(status, SIGN_IN_PAGE))
            assert "The token is wrong or has expired" in await work.fetch()
        monkeypatch.setenv("BACKLOG_TOKEN", "not-the-right-token")
        told = await work.fetch()
        assert "refused the token (HTTP 401" in told and "BACKLOG_TOKEN" in told

    async def test_a_wrong_project_is_not_taken_for_a_missing_item(self, work, backlog, configure):
        configure(backlog.toml(repo="other"))
        for told in (await work.fetch(), await work.comment(1, "Hello")):
            assert "no such project (HTTP 404" in told and "owner and repo" in told


@pytest.mark.parametrize("backlog", [FakeGitHub, FakeGitLab, FakeAzure], indirect=True)
class TestFakes(Contract):
    pass
